package eks

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/kube-cred/kube-cred/pkg/cred"
)

func TestTokensAreTheAWSCLIsByteForByte(t *testing.T) {
	data, err := os.ReadFile("testdata/vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Vectors []struct {
			Name, Region, Cluster, Token string
			SigningTime                  time.Time `json:"signing_time"`
			Env                          map[string]string
		}
	}
	if err := json.Unmarshal(data, &file); err != nil || len(file.Vectors) != 3 {
		t.Fatalf("read %d vectors: %v", len(file.Vectors), err)
	}
	for _, vector := range file.Vectors {
		t.Run(vector.Name, func(t *testing.T) {
			variables := []string{"HOME=" + t.TempDir(), "USERPROFILE=" + t.TempDir()}
			for name, value := range vector.Env {
				variables = append(variables, name+"="+value)
			}
			source, err := NewSource(Options{ClusterName: vector.Cluster, Region: vector.Region}, cred.Runtime{Env: cred.NewEnv(variables)})
			if err != nil {
				t.Fatal(err)
			}
			source.now = func() time.Time { return vector.SigningTime }
			got, err := source.Credential(t.Context())
			if err != nil || got.Token != vector.Token {
				t.Errorf("got %s, %v\nwant %s", got.Token, err, vector.Token)
			}
			if want := vector.SigningTime.Add(15 * time.Minute); !got.Expiry.Equal(want) {
				t.Errorf("the expiry is %v, want %v", got.Expiry, want)
			}
		})
	}
}
