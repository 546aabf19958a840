package rules

import (
	"slices"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
)

const wrongAbsence = "A cluster that it cannot see is taken for absent, and Helm then drops its releases from the state"

// OfLookup returns the findings on a describe lookup that no comment silences.
func OfLookup(c *access.Configuration, l *access.Lookup) []Finding {
	var findings []Finding
	program := l.Block.Attr("program")
	if reason := c.Deferral(l); reason != "" {
		findings = append(findings, *at(DeferredLookup, l.Block, program).
			says("%s is read only at apply when the cluster changes, since %s. The plan then has no host, and dials localhost", l.Object, reason).
			cure("remove depends_on, and give it only values that a plan knows, through a local"))
	}
	if provider, found := l.Provider(); found && l.Lacks(provider) != "" {
		findings = append(findings, *at(IdentityMismatch, l.Block, program).
			says("provider %s (%s) sets %s, and %s looks as whoever the runner is. %s", provider.Name, provider.Position(), l.Lacks(provider), l.Object, wrongAbsence).
			cure("repeat %s as flags of describe", l.Lacks(provider)))
	}
	if l.HasWord("--if-exists") && !l.Partial && !l.IsPinned() {
		flag := map[string]string{access.EKS: "--expect-account", access.GKE: "--project", access.AKS: "--subscription"}[l.Cloud]
		findings = append(findings, *at(UnpinnedLookup, l.Block, program).
			says("%s has --if-exists and no %s, so it looks wherever the runner's settings point. %s", l.Object, flag, wrongAbsence).
			cure("add %s", flag))
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return Silenced(l.Block, f.Rule) })
}
