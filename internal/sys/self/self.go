// Package self says how other programs can find this one.
package self

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const name = "kube-cred"

// Is reports whether path is the running binary.
func Is(path string) bool {
	running, err := os.Executable()
	if err != nil {
		return false
	}
	ours, ourErr := os.Stat(running)
	theirs, theirErr := os.Stat(path)
	return ourErr == nil && theirErr == nil && os.SameFile(ours, theirs)
}

// Commands chooses the command for kubeconfig entries.
type Commands struct {
	chosen string
	// usual is our bare name if that finds us, since it outlives a move. Absolute is always a whole path.
	usual, absolute string
}

// NewCommands takes the user's choice, or "".
func NewCommands(chosen string) Commands {
	// The path on PATH is often a link that outlives an upgrade, where its target does not.
	if path, err := exec.LookPath(name); err == nil && Is(path) {
		return Commands{chosen: chosen, usual: name, absolute: path}
	}
	running, _ := os.Executable()
	running = cmp.Or(running, name)
	return Commands{chosen: chosen, usual: running, absolute: running}
}

// Replacing returns the command for an entry whose old one is given, or "".
// A path stays a path: whoever wrote it may run clients, such as desktop apps, that have a bare PATH.
func (c Commands) Replacing(old string) string {
	switch {
	case c.chosen != "":
		return c.chosen
	case !strings.ContainsAny(old, `/\`):
		return c.usual
	case filepath.IsAbs(old) && Is(old):
		return old
	}
	return c.absolute
}
