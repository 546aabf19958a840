// Package fix plans the edits that cure a configuration's findings. It keeps the cluster, the endpoint and the identity,
// and where it cannot be sure of them it leaves the block and says why. It writes no file.
package fix

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/edit"
	"github.com/kube-cred/kube-cred/internal/terraform/rules"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// Use is where a plan is to get its host from.
type Use string

const (
	// Describe looks the cluster up with kube-cred describe.
	Describe Use = "describe"
	// Provider remembers it in a kubecred_cluster.
	Provider Use = "provider"
)

// Options say which cure to write.
type Options struct {
	Use Use
	// Command is kube-cred's name or path on the runner, if it is not just kube-cred.
	Command string
	// Shared holds the files that must stay as they are because other roots use them, by real path.
	Shared map[string]Obstacle
}

// Obstacle says why a block is left, and what to do.
type Obstacle struct{ Reason, Next string }

// Result is what fix would do to one root.
type Result struct {
	Changes []edit.Change
	// Findings are those of the provider blocks and lookups, each marked as fixable or given the reason why not.
	Findings []rules.Finding
	// Done says what the changes do, and Warnings what the user must know of them.
	Done, Warnings []string
	// NeedsInit is set if a provider was added, and NeedsApply if a kubecred_cluster was.
	NeedsInit, NeedsApply bool
	// EditsCalls is set if a module gains a variable, which each of its callers must then give.
	EditsCalls bool
}

// planner is one attempt at a root.
type planner struct {
	*access.Configuration
	options  Options
	declared map[declarationKey]string
	// left holds the blocks whose callers need different edits.
	left map[*config.Block]bool
}

// Plan works out the changes to a root.
func Plan(c *access.Configuration, options Options) (Result, error) {
	left := map[*config.Block]bool{}
	for {
		p := &planner{Configuration: c, options: options, declared: map[declarationKey]string{}, left: left}
		cures, findings := p.cureAll()
		if err := c.Err(); err != nil {
			return Result{}, err
		}
		if disputed := p.disputed(cures); len(disputed) > 0 {
			maps.Copy(left, disputed)
			continue
		}
		result, err := p.render(cures)
		result.Findings = findings
		return result, err
	}
}

func (p *planner) cureAll() (cures []*cure, findings []rules.Finding) {
	for _, conn := range p.Connections {
		if p.Err() != nil {
			return nil, nil
		}
		found := rules.OfConnection(conn)
		treat := func(c *cure) { c.cureConnection(conn, found) }
		c := p.attempt(conn.Object, p.options.Use, treat)
		if c.obstacle != nil && p.options.Use == Describe {
			if other := p.attempt(conn.Object, Provider, treat); other.obstacle == nil {
				c.obstacle.Next = "run: " + rules.FixCommand + " --use provider"
				other.undo()
			} else if partial := p.cureTokenAlone(conn, found, c); partial != nil {
				c = partial
			}
		}
		cures, findings = append(cures, c), append(findings, c.annotate(found)...)
	}
	for _, lookup := range p.Lookups {
		found := rules.OfLookup(p.Configuration, lookup)
		c := p.attempt(lookup.Object, p.options.Use, func(c *cure) {
			if !replaces(cures, lookup) {
				c.repairLookup(lookup, found)
			}
		})
		cures, findings = append(cures, c), append(findings, c.annotate(found)...)
	}
	return cures, findings
}

// cureTokenAlone writes exec in a block whose host cannot be cured on its version of Terraform. It returns nil if that is not safe.
func (p *planner) cureTokenAlone(conn *access.Connection, found []rules.Finding, failed *cure) *cure {
	if !has(found, rules.UnknownHost) || !has(found, rules.ExpiringToken) || failed.pin() == nil {
		return nil
	}
	// While the host is unknown, a plan may rely on a kubeconfig, which a new exec would take out of the block.
	if loadsKubeconfig(conn) {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(found), func(f rules.Finding) bool { return f.Rule == rules.UnknownHost })
	c := p.attempt(conn.Object, Describe, func(c *cure) { c.cureConnection(conn, others) })
	if c.obstacle != nil {
		return nil
	}
	c.hostLeft = failed.obstacle
	return c
}

func replaces(cures []*cure, lookup *access.Lookup) bool {
	return slices.ContainsFunc(cures, func(c *cure) bool { return c.obstacle == nil && c.replaced == lookup })
}

// disputed returns the blocks that are reached through several module calls, and would need another edit for each.
func (p *planner) disputed(cures []*cure) map[*config.Block]bool {
	first, disputed := map[*config.Block]*cure{}, map[*config.Block]bool{}
	for _, c := range cures {
		if other, seen := first[c.block]; !seen {
			first[c.block] = c
		} else if !slices.Equal(c.edits, other.edits) {
			disputed[c.block] = true
		}
	}
	return disputed
}

// cure is the edits for one block. Its first obstacle ends it, and later steps may then do what they like.
type cure struct {
	*planner
	scope *trace.Scope
	block *config.Block
	use   Use

	// edits are those inside the block, and additions those elsewhere.
	edits, additions []edit.Edit
	cured            []rules.Rule
	// dropped are expressions that the edits take out, whose sources may then be unused.
	dropped        []trace.Expr
	done, warnings []string
	obstacle       *Obstacle
	// unfixed explains findings that stay although the rest is cured.
	unfixed *Obstacle
	// hostLeft does so for the host.
	hostLeft *Obstacle

	// needsCluster is set if the block fails as it is once its cluster is switched off. Otherwise guarded holds the values that are "" then.
	needsCluster bool
	guarded      []string
	// sources holds the expression behind each text that is written.
	sources map[string]trace.Expr

	newKeys  []declarationKey
	replaced *access.Lookup
	// remembers is set while arguments are bound for a kubecred_cluster, so that a plan need not know them.
	remembers                bool
	addsProvider, editsCalls bool
}

func (p *planner) attempt(block trace.Object, use Use, treat func(*cure)) *cure {
	c := &cure{planner: p, scope: block.Scope, block: block.Block, use: use}
	treat(c)
	if len(c.edits) > 0 || c.obstacle != nil {
		c.checkFiles()
	}
	if c.obstacle != nil {
		c.undo()
	}
	return c
}

// checkFiles overrules any other obstacle, since curing that one would not help.
func (c *cure) checkFiles() {
	files := []*config.File{c.block.File}
	for _, e := range slices.Concat(c.edits, c.additions) {
		files = append(files, e.File)
	}
	for _, file := range files {
		switch shared, isShared := c.options.Shared[file.Real]; {
		case !c.scope.Editable(), config.Downloaded(file.Real):
			c.obstacle = &Obstacle{"it is in a downloaded module, where an edit would be lost", "run fix on that module's own source, from a root that calls it"}
		case file.IsJSON():
			c.obstacle = &Obstacle{file.Path + " is JSON, which a program usually writes", byHand}
		case isShared:
			c.obstacle = &shared
		case c.left[c.block]:
			c.obstacle = &Obstacle{"its module is called more than once, and the calls need different edits", moveToRoot}
		}
	}
}

const (
	byHand     = "follow a recipe in docs/terraform.md by hand"
	moveToRoot = "move the provider block to the root, pass it with providers = {…}, and run fix again"
)

func (c *cure) undo() {
	for _, key := range c.newKeys {
		delete(c.declared, key)
	}
	*c = cure{planner: c.planner, scope: c.scope, block: c.block, use: c.use, obstacle: c.obstacle}
}

// leave gives up on the block.
func (c *cure) leave(next, format string, args ...any) {
	if c.obstacle == nil {
		c.obstacle = &Obstacle{fmt.Sprintf(format, args...), next}
	}
}

func (c *cure) warn(format string, args ...any) {
	c.warnings = append(c.warnings, c.position()+": "+fmt.Sprintf(format, args...))
}

func (c *cure) did(format string, args ...any) {
	c.done = append(c.done, c.position()+": "+fmt.Sprintf(format, args...))
}

func (c *cure) position() string { return c.block.File.Path + ": " + c.block.Address() }

func (c *cure) annotate(findings []rules.Finding) []rules.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		obstacle := c.obstacle
		if obstacle == nil && f.Rule == rules.ExpiringToken {
			obstacle = c.unfixed
		} else if obstacle == nil && f.Rule == rules.UnknownHost {
			obstacle = c.hostLeft
		}
		switch {
		case slices.Contains(c.cured, f.Rule):
			findings[i].Fixable, findings[i].Cure = true, "run: "+rules.FixCommand
		case obstacle != nil && f.Rule.Severity() == rules.Error && (f.Rule != rules.IdentityMismatch || f.Provider == ""):
			findings[i].Left, findings[i].Cure = obstacle.Reason, obstacle.Next
		}
	}
	return findings
}

func has(findings []rules.Finding, wanted ...rules.Rule) bool {
	return slices.ContainsFunc(findings, func(f rules.Finding) bool { return slices.Contains(wanted, f.Rule) })
}
