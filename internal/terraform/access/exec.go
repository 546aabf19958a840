package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/cloud"
	"github.com/kube-cred/kube-cred/internal/cloud/all"
	"github.com/kube-cred/kube-cred/internal/kubeconfig"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// Call is a run of kube-cred or of a vendor's plugin.
type Call struct {
	*Command
	// Cloud is "" for a program that we do not know.
	Cloud string
	Flags Flags
}

// Exec is a provider block's exec.
type Exec struct {
	Call
	Section trace.Section
	// Plugin is the vendor's program, if it is one.
	Plugin string
	// IsOurs is set for kube-cred, and for the kubecred provider's executable.
	IsOurs bool
	// Opaque is set if the block is generated, and so cannot be read.
	Opaque bool
}

// Lookup is a data "external" that runs describe.
type Lookup struct {
	trace.Object
	Call
	// Cluster is the one that an apply uses in its place. Its Block is nil if none is known.
	Cluster Cluster
}

func readExec(conn *Connection) *Exec {
	sections, complete := conn.Settings.Sections("exec")
	if !complete {
		return &Exec{Call: Call{Command: &Command{Partial: true}}, Section: trace.Object{Scope: conn.Scope}.Section(), Opaque: true}
	}
	if len(sections) == 0 {
		return nil
	}
	tracer := conn.Scope.Tree.Apply
	exec := &Exec{Section: sections[0]}
	args, command := exec.Section.Arg("args"), exec.Section.Arg("command")
	if remembered := tracer.Remembered(args); remembered.IsSet() {
		args = remembered
	}
	exec.Command = ReadCommand(args)

	path, _ := command.Text()
	program := kubeconfig.Program(path)
	if vendor := all.Replacing(program); vendor != nil && !slices.ContainsFunc(exec.Words, func(word string) bool { return strings.HasPrefix(word, "--oidc-") }) {
		exec.Cloud, exec.Plugin = vendor.Info().Name, program
	} else if name := exec.cloudBefore(cloud.GetTokenName); name != "" && exec.Words[0] == name && isOurs(command, conn.Host.Lookup) {
		exec.Cloud, exec.IsOurs = name, true
	}
	if exec.Cloud != "" {
		exec.Flags = exec.flags(exec.Cloud, exec.Plugin)
	}
	return exec
}

// isOurs goes by name, since the AWS CLI under another path takes the same arguments.
func isOurs(command trace.Expr, lookup *Lookup) bool {
	if !command.IsSet() {
		return false
	}
	text := command.Source() + command.In.Scope.Tree.Apply.Definition(command).Source()
	return strings.Contains(strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(text)), "kubecred") ||
		(lookup != nil && lookup.SameValue(lookup.Words[0], command))
}

func readLookup(data trace.Object) *Lookup {
	if !data.Is("data", "external") {
		return nil
	}
	command := ReadCommand(data.Arg("program"))
	name := command.cloudBefore("describe")
	if name == "" {
		return nil
	}
	return &Lookup{Object: data, Call: Call{Command: command, Cloud: name, Flags: command.flags(name, "")}}
}

// Env returns the exec's variables. complete is false if it may set others.
func (e *Exec) Env() (env trace.Section, complete bool) {
	sections, complete := e.Section.Sections("env")
	if len(sections) == 0 {
		return trace.Object{Scope: e.Section.In.Scope}.Section(), complete
	}
	return sections[0], complete
}

// Provider returns the cloud's provider configuration that the lookup should agree with.
func (l *Lookup) Provider() (trace.Provider, bool) { return CloudProvider(l.Cloud, l.Cluster, l.Scope) }

// Deferral says why a plan may put off the lookup until apply, or returns "".
func (c *Configuration) Deferral(l *Lookup) string {
	if dependency := Dependency(l.Object); dependency != "" {
		return "it depends on " + dependency
	}
	if resource := DirectResource(l.Object); resource != "" {
		return "it names " + resource + " directly"
	}
	for _, value := range l.Values() {
		if reading, unknown := c.Unknown(value); unknown {
			return "it takes a value from " + reading.Cluster.String() + " that only an apply gives"
		}
	}
	return ""
}

// Unknown returns a reading that e depends on and that a plan may not have.
func (c *Configuration) Unknown(e trace.Expr) (Reading, bool) {
	for _, reading := range c.Readings(c.Plan.Origins(e)) {
		if reading.Exposure > Stale {
			return reading, true
		}
	}
	return Reading{}, false
}

// IsPinned reports whether the lookup's flags fix the account in which a cluster is found absent.
func (l *Lookup) IsPinned() bool {
	provider, _ := l.Provider()
	switch l.Cloud {
	case GKE:
		return l.Flags.Has("project")
	case AKS:
		return l.Flags.Has("subscription")
	}
	return l.Flags.Has("expect-account", "lookup-role-arn") || (l.Flags.Has("role-arn") && !l.Flags.Has("lookup-as-caller")) ||
		l.SameValue(l.Flags["profile"], provider.Arg("profile"))
}

// HasWord reports whether a flag is given that is not in the cloud's table.
func (c *Command) HasWord(flag string) bool {
	return slices.ContainsFunc(c.Words, func(word string) bool { return word == flag || strings.HasPrefix(word, flag+"=") })
}

// Waiting returns a data source that e depends on, and what it waits for: while that has a change pending, a plan does not know e.
func (c *Configuration) Waiting(e trace.Expr) (data trace.Object, awaited string) {
	seen := map[trace.Object]bool{}
	for queue := []trace.Expr{e}; len(queue) > 0 && awaited == ""; queue = queue[1:] {
		c.Plan.Walk(queue[0], func(o trace.Origin) bool {
			switch block := o.Object.Block; {
			case block == nil, awaited != "":
			case block.Type == "resource" && c.Spend(1):
				// A plan knows an attribute that the configuration gives as soon as it knows that argument.
				queue = append(queue, o.Object.Arg(o.Path))
			case block.Type == "data" && !seen[o.Object]:
				seen[o.Object] = true
				data, awaited = o.Object, cmp.Or(Dependency(o.Object), DirectResource(o.Object))
				for _, attr := range block.Body().Attrs() {
					queue = append(queue, o.Object.Expr(attr))
				}
			}
			return awaited == ""
		})
	}
	return data, awaited
}
