// Package terraform finds and cures what sends a Terraform plan to localhost. It reads files and nothing else.
//
// The work runs one way through the packages below it: config loads, trace follows references, access says how each provider
// block reaches its cluster, rules judges that, fix plans cures, edit makes them, and report lays out the results.
package terraform

import (
	"slices"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/edit"
	"github.com/kube-cred/kube-cred/internal/terraform/fix"
	"github.com/kube-cred/kube-cred/internal/terraform/rules"
)

// Options say which roots are meant, and which cure.
type Options struct {
	// Dirs are root modules, or with Recursive the folders to find them in.
	Dirs      []string
	Recursive bool
	// DataDir is TF_DATA_DIR.
	DataDir string
	// Use and Command are as in [fix.Options]. Use defaults to describe.
	Use     fix.Use
	Command string
}

// Outcome is what was found in some roots, and what fix would do to them.
type Outcome struct {
	fix.Result
	// Roots counts those that were read.
	Roots int
	// Failures are those of roots that could not be read. The others are not held up by them.
	Failures []error
}

// Check returns the findings of the roots.
func Check(options Options) Outcome { return check(options, nil) }

func check(options Options, overlay map[string][]byte) Outcome {
	all := newSurvey(options, overlay)
	outcome := all.plan(config.OpenTofu)
	if all.keepTwins() {
		second := all.plan(config.Terraform)
		outcome.Findings, outcome.Failures = append(outcome.Findings, second.Findings...), append(outcome.Failures, second.Failures...)
	}
	return Outcome{Result: fix.Result{Findings: rules.Sorted(outcome.Findings)}, Roots: outcome.Roots, Failures: outcome.Failures}
}

// Fix returns the changes that cure the roots, and the findings that would remain. It writes nothing.
func Fix(options Options) Outcome {
	overlay := map[string][]byte{}
	all := newSurvey(options, overlay)
	outcome := all.plan(config.OpenTofu)
	for _, change := range outcome.Changes {
		overlay[change.Real] = change.After
	}
	if all.keepTwins() {
		second := all.plan(config.Terraform)
		for _, change := range second.Changes {
			overlay[change.Real] = change.After
		}
		outcome.add(second.Result)
		outcome.Failures = append(outcome.Failures, second.Failures...)
	}
	for i, change := range outcome.Changes {
		outcome.Changes[i].After = overlay[change.Real]
	}
	if len(outcome.Changes) > 0 {
		outcome.Findings = check(options, overlay).Findings
	}
	outcome.Findings = rules.Sorted(outcome.Findings)
	return outcome
}

// add takes a shared file's change, and a line about it, only once.
func (o *Outcome) add(result fix.Result) {
	for _, change := range result.Changes {
		if !slices.ContainsFunc(o.Changes, func(other edit.Change) bool { return other.Real == change.Real }) {
			o.Changes = append(o.Changes, change)
		}
	}
	o.Findings = append(o.Findings, result.Findings...)
	o.Done, o.Warnings = distinct(append(o.Done, result.Done...)), distinct(append(o.Warnings, result.Warnings...))
	o.NeedsInit, o.NeedsApply = o.NeedsInit || result.NeedsInit, o.NeedsApply || result.NeedsApply
}

func distinct(lines []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(lines, func(line string) bool {
		repeated := seen[line]
		seen[line] = true
		return repeated
	})
}
