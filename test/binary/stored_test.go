//go:build unix

package binary

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kube-cred/kube-cred/test/fakecloud"
	"github.com/kube-cred/kube-cred/test/sandbox"
)

// testdata/v1 is what users of format version 1 have on disk. It never changes: a new format gets a folder of its own.

func TestAVersionOneLoginStillRenews(t *testing.T) {
	b := sandbox.New(t)
	paths, err := filepath.Glob("testdata/v1/kube-cred-logins/*.json")
	b.Must(err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		b.Must(err)
		b.Write(filepath.Join(b.CacheDir(), "kube-cred-logins", filepath.Base(path)), string(text))
	}
	b.Cloud.AddRefreshToken("c4naryYHRXQKVIMC6CRGJV7O3U2HCAGK", "alice@example.com")
	b.WantUser("alice@example.com", deviceCode()...)
}

func TestVersionOneEntriesStillGiveTheirIdentities(t *testing.T) {
	b := sandbox.New(t)
	text, err := os.ReadFile("testdata/v1/kubeconfig")
	b.Must(err)
	cluster := b.Cloud.ServeCluster(fakecloud.Cluster{Name: sandbox.Cluster})
	usernames := map[string]string{"aks-admin": "masterclient"}
	for _, provider := range fakecloud.Providers() {
		usernames[provider.Name] = b.Become(provider, "alice").Username
	}
	for context, username := range usernames {
		config := b.ClientConfig(b.Write("kubeconfig", string(text)), context)
		config.Host, config.CAData = cluster.Server, []byte(cluster.CA)
		sandbox.WantEqual(t, "the user of "+context, b.WhoAmI(config), username)
	}
}
