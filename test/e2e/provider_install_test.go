//go:build e2e && linux

package e2e

import (
	"os"
	"testing"

	"github.com/kube-cred/kube-cred/test/sandbox"
)

// Other tests install for the user in the usual place.
func TestInitFindsTheInstalledProviderWithNoRegistry(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"terraform", "tofu"} {
		newMachine := func(t *testing.T) *runner {
			r := &runner{Box: sandbox.New(t), program: program}
			r.Install(program)
			r.copyIn("testdata/provider/alone")
			return r
		}
		t.Run(program+" in the module", func(t *testing.T) {
			r := newMachine(t)
			r.in(sandbox.ProviderBinary(t), "install", "--into", ".").OK("Commit both")
			lock := r.Read(r.inRoot(".terraform.lock.hcl"))
			r.terraform("init", "-lockfile=readonly").OK()
			r.settle("1 added")
			sandbox.WantEqual(t, "the lock file", r.Read(r.inRoot(".terraform.lock.hcl")), lock)
			sandbox.WantEqual(t, "the count of the user's own mirrors", len(r.Glob(".terraform.d/plugins")), 0)
		})
		t.Run(program+" for a user whose OpenTofu settings are in XDG_CONFIG_HOME", func(t *testing.T) {
			r := newMachine(t)
			r.Set("XDG_CONFIG_HOME", r.Path(".config"))
			r.Must(os.MkdirAll(r.Path(".config/opentofu"), 0o700))
			r.in(sandbox.ProviderBinary(t), "install").OK()
			sandbox.WantEqual(t, "the count of folders that would hide those settings", len(r.Glob(".terraform.d")), 0)
			r.terraform("init").OK()
			r.terraform("validate").OK()
		})
	}
}
