// Package rules judges how a configuration reaches its clusters. A finding is a plain value; rules neither print nor edit.
package rules

import (
	"cmp"
	"slices"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
)

// Severity is "error" or "note".
type Severity string

// Only an error fails a check.
const (
	Error Severity = "error"
	Note  Severity = "note"
)

// Rule is a rule's name, as output and silencing comments give it.
type Rule string

// The rules. [All] describes them.
const (
	UnknownHost           Rule = "unknown-host"
	ExpiringToken         Rule = "expiring-token"
	ExecDisabled          Rule = "exec-disabled"
	IdentityMismatch      Rule = "identity-mismatch"
	DeferredLookup        Rule = "deferred-lookup"
	UnpinnedLookup        Rule = "unpinned-lookup"
	VendorPlugin          Rule = "vendor-plugin"
	ManifestBeforeCluster Rule = "manifest-before-cluster"
	NotFollowed           Rule = "not-followed"
)

// Description is what is the same for all of a rule's findings.
type Description struct {
	Rule     Rule
	Severity Severity
	Summary  string
}

// All returns every rule.
func All() []Description {
	return []Description{
		{UnknownHost, Error, "The host or CA comes from a cluster that this configuration manages, so a plan that changes it dials localhost."},
		{ExpiringToken, Error, "The token is read once, and can expire before a saved plan or a long apply is done."},
		{ExecDisabled, Error, "A token or client certificate stands beside exec, and turns it off."},
		{IdentityMismatch, Error, "The cloud's provider block chooses an identity, and exec or the lookup has none."},
		{DeferredLookup, Error, "A describe lookup can be put off until apply, which leaves the plan without a host."},
		{UnpinnedLookup, Error, "A describe lookup has --if-exists, and nothing pins the account that it looks in."},
		{VendorPlugin, Note, "Every runner needs the vendor's plugin."},
		{ManifestBeforeCluster, Note, "kubernetes_manifest cannot be planned before its cluster exists."},
		{NotFollowed, Note, "Something could not be traced, so it was not checked."},
	}
}

// Severity returns that of the rule's findings.
func (r Rule) Severity() Severity {
	rules := All()
	return rules[slices.IndexFunc(rules, func(d Description) bool { return d.Rule == r })].Severity
}

// Finding is one fault or remark.
type Finding struct {
	Rule Rule
	// Source and Line are where it is. Source is nil for a file that is not Terraform's.
	Source *config.File
	File   string
	Line   int
	// Provider names the provider configuration, if it is about one.
	Provider string
	// Message says what will happen and when, and Cure what to do.
	Message, Cure string
	// Fixable is set if fix, with no options, cures it.
	Fixable bool
	// Left is the reason why it does not, if there is one to give.
	Left string
}

// Sorted puts findings in the order of their files and lines, and drops the repeats that a shared module gives.
func Sorted(findings []Finding) []Finding {
	compare := func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Message, b.Message))
	}
	slices.SortStableFunc(findings, compare)
	return slices.CompactFunc(findings, func(a, b Finding) bool { return compare(a, b) == 0 })
}

// HasError reports whether any finding is an error.
func HasError(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule.Severity() == Error })
}
