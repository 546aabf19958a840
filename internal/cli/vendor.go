package cli

import (
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/cloud"
	"github.com/kube-cred/kube-cred/internal/cloud/all"
)

// withSwitchesBound writes a cloud's switches as --name=true where they come before the verb, as the
// AWS CLI allows. Until it has found the verb, cobra takes the next word for a switch's value.
func withSwitchesBound(args []string) []string {
	// A nil list would make cobra read os.Args.
	bound := append([]string{}, args...)
	for i, arg := range args {
		if slices.Contains([]string{"--", getTokenVerb, runVerb}, arg) {
			break
		}
		if name, isFlag := strings.CutPrefix(arg, "--"); isFlag && isCloudSwitch(name) {
			bound[i] = arg + "=true"
		}
	}
	return bound
}

func isCloudSwitch(name string) bool {
	return slices.ContainsFunc(all.Clouds(), func(c cloud.Cloud) bool {
		flag, found := c.Flags(&cloud.Settings{}).Find(name)
		return found && flag.Value.IsSwitch()
	})
}

// counterpartOf returns our command for one of the vendors', or "".
func counterpartOf(word string) string {
	switch word {
	case "convert-kubeconfig":
		return "kube-cred convert"
	case "remove-tokens", "remove-cache-dir":
		return "kube-cred cache clear --logins"
	case "token":
		return "kube-cred eks get-token --cluster-name NAME"
	case getTokenVerb:
		return "kube-cred eks|gke|aks get-token"
	case "get-credentials":
		return "kube-cred gke|aks kubeconfig"
	case "describe-cluster":
		return "kube-cred eks describe"
	}
	return ""
}
