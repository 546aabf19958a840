//go:build unix

package binary

import (
	"path/filepath"
	"testing"

	"github.com/kube-cred/kube-cred/test/sandbox"
)

func TestTheExamplesPassCheck(t *testing.T) {
	b := sandbox.New(t)
	examples, err := filepath.Abs("../../examples")
	b.Must(err)
	b.Run("terraform", "check", "--recursive", examples).OK("0 errors and 0 notes in 4 root modules")
}
