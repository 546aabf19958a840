//go:build unix

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var buildProvider sync.Mutex

// ProviderBinary returns the path of the terraform-provider-kubecred under test, which lies beside [Binary].
// If [Main] built that one, the first call builds this one.
func ProviderBinary(t testing.TB) string {
	t.Helper()
	buildProvider.Lock()
	defer buildProvider.Unlock()
	const name = "terraform-provider-kubecred"
	path := filepath.Join(filepath.Dir(Binary()), name)
	if _, err := os.Stat(path); err != nil {
		build := exec.CommandContext(t.Context(), "go", "build", "-o", path, "github.com/kube-cred/kube-cred/cmd/"+name)
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("building %s: %v\n%s", name, err, output)
		}
	}
	return path
}
