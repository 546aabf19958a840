//go:build !windows

package eks

import (
	"strings"

	"github.com/kube-cred/kube-cred/internal/sys/environ"
)

// looksLikeEC2 reads the firmware's marks: the first is on Nitro instances, the second on Xen ones.
func looksLikeEC2(env environ.Env) bool {
	vendor, _ := env.ReadText("/sys/class/dmi/id/sys_vendor")
	bios, _ := env.ReadText("/sys/class/dmi/id/bios_version")
	return strings.HasPrefix(vendor, "Amazon EC2") || strings.Contains(bios, "amazon")
}
