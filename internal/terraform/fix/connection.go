package fix

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/cloud"
	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/edit"
	"github.com/kube-cred/kube-cred/internal/terraform/rules"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// Every release of the providers takes this version, and older ones do not take v1.
const execAPIVersion = "client.authentication.k8s.io/v1beta1"

func (c *cure) cureConnection(conn *access.Connection, findings []rules.Finding) {
	curesHost := has(findings, rules.UnknownHost) || (c.use == Provider && c.suitsProvider(conn, findings))
	if !curesHost && !has(findings, rules.ExpiringToken, rules.ExecDisabled) {
		return
	}
	c.checkShape(conn)
	c.checkFallback(conn)
	if c.obstacle != nil {
		return
	}
	c.needsCluster = conn.Host.IsSet() && needsInstance(c.Apply.Definition(conn.Host.Expr))
	c.remembers = curesHost && c.use == Provider
	var found *login
	if !rules.Silenced(c.block, rules.ExpiringToken) || conn.Given("token") == "" {
		found = c.chooseLogin(conn)
	}
	if found == nil && !curesHost {
		c.obstacle = c.unfixed
		return
	}
	if curesHost {
		c.checkKept(conn, found)
		c.cured = append(c.cured, rules.UnknownHost)
	}

	var line args
	if found != nil {
		line = append(args{verbs(found.cloud, cloud.GetTokenName)}, found.flags...)
	}
	switch {
	case c.remembers:
		line = c.remember(conn, found)
	case curesHost:
		c.lookUp(conn)
	}
	if found != nil {
		c.writeExec(conn, found, line)
		c.cured = append(c.cured, rules.ExpiringToken, rules.ExecDisabled, rules.VendorPlugin)
	}
}

// suitsProvider reports whether a block with no unknown-host is still one for the provider: it has the describe form,
// or its host is the output of an unknown module, which the provider need not know.
func (c *cure) suitsProvider(conn *access.Connection, findings []rules.Finding) bool {
	if lookup := conn.Host.Lookup; lookup != nil {
		return !slices.ContainsFunc(c.Apply.Origins(conn.Host.Expr), func(o trace.Origin) bool { return o.Object == lookup.Object })
	}
	untraced := conn.Host.Untraced
	if !has(findings, rules.NotFollowed) || untraced == nil || untraced.Object.Block == nil || untraced.Object.Block.Type != "module" {
		return false
	}
	source, _ := conn.ExpiringToken()
	return access.IsCloudToken(source) || (conn.Given("token", "client_certificate") == "" && conn.Exec != nil && conn.Exec.Cloud != "")
}

func (c *cure) checkShape(conn *access.Connection) {
	switch {
	case c.block.Attr("for_each") != nil:
		c.leave(byHand, "the block is under for_each, so each of its clusters needs a cure of its own")
	case !c.isInside(conn.Settings.Body):
		c.leave("write them in the provider block, and run fix again", "its kubernetes settings are defined outside the block, where other things may use them")
	case conn.Exec != nil && conn.Exec.Opaque:
		c.leave("write it as a plain block, and run fix again", "its exec is generated")
	}
}

// isInside reports whether a body is written in the block being cured.
func (c *cure) isInside(body *config.Body) bool {
	return slices.ContainsFunc(append([]*config.Block{c.block}, c.block.Overrides...), func(block *config.Block) bool {
		return body.File == block.File && block.Range.ContainsOffset(body.Range.Start.Byte)
	})
}

func (c *cure) replace(section trace.Section, name, value string) {
	attr := section.Attr(name)
	if old := section.In.Expr(attr); squeeze(old.Source()) != squeeze(value) {
		c.edits, c.dropped = append(c.edits, edit.Replace(attr, layOut(value))...), append(c.dropped, old)
	}
}

// set replaces an argument, or adds it.
func (c *cure) set(section trace.Section, name, value string) {
	if section.Attr(name) != nil {
		c.replace(section, name, value)
	} else {
		c.edits = append(c.edits, edit.Append(section.Body, edit.Format(name+" = "+value))...)
	}
}

// remove takes an argument out of the block and out of its overrides.
func (c *cure) remove(section trace.Section, name string) {
	for attr := section.Attr(name); attr != nil; attr = attr.Overridden {
		c.edits, c.dropped = append(c.edits, edit.Remove(attr.File, attr.Range)), append(c.dropped, section.In.Expr(attr))
	}
}

// layOut indents a value that has several lines.
func layOut(value string) string {
	return strings.TrimSuffix(strings.TrimPrefix(edit.Format("x = "+value), "x = "), "\n")
}

func (c *cure) writeExec(conn *access.Connection, found *login, line args) {
	for _, name := range found.drops {
		c.remove(conn.Settings, name)
	}
	// A new exec stands where the kubeconfig's user could turn it off.
	if conn.Exec == nil || !conn.Exec.IsOurs || len(found.drops) > 0 {
		c.dropKubeconfig(conn, found)
	}
	command, env := c.command(conn.Exec), ""
	if conn.Exec != nil && found.keepsEnv && conn.Exec.Section.Arg("env").IsSet() {
		env = c.text(conn.Exec.Section.Arg("env"), "env")
	}
	if len(found.env) > 0 {
		env = envText(env, found.env)
	}
	if conn.Exec == nil || !conn.Exec.IsOurs {
		c.did("logs in with %s %s, which renews the credential", found.cloud, cloud.GetTokenName)
	}

	if conn.Exec != nil && c.isInside(conn.Exec.Section.Body) {
		exec := conn.Exec.Section
		if version, constant := exec.Arg("api_version").Text(); constant && strings.Contains(version, "alpha") {
			c.set(exec, "api_version", config.Quote(execAPIVersion))
		}
		c.set(exec, "command", command)
		if _, unknown := c.Unknown(exec.Arg("args")); !conn.Exec.IsOurs || c.remembers || unknown || !found.keepsEnv {
			c.set(exec, "args", line.String())
		}
		if env != "" {
			c.set(exec, "env", env)
		} else if !found.keepsEnv {
			c.remove(exec, "env")
		}
		return
	}
	body := "{\napi_version = " + config.Quote(execAPIVersion) + "\ncommand = " + command + "\nargs = " + line.String() + "\n"
	if env != "" {
		body += "env = " + env + "\n"
	}
	if conn.Settings.IsObject || conn.Settings.Attr("exec") != nil {
		c.set(conn.Settings, "exec", body+"}")
	} else {
		c.edits = append(c.edits, edit.Append(conn.Settings.Body, edit.Format("exec "+body+"}"))...)
	}
}

// command returns exec's command as HCL.
func (c *cure) command(exec *access.Exec) string {
	if c.use == Provider {
		return c.plugin()
	}
	return c.program(exec)
}

// program returns kube-cred's path as HCL: --command, or else what the block already calls.
func (c *cure) program(exec *access.Exec) string {
	given := c.options.Command
	switch slashed := filepath.ToSlash(given); {
	case given == "" && exec != nil && exec.IsOurs && !isEphemeral(exec.Section.Arg("command")):
		return c.text(exec.Section.Arg("command"), "command")
	case given == "":
		return config.Quote(cloud.ProgramName)
	case strings.Contains(slashed, "/") && !path.IsAbs(slashed) && !strings.Contains(slashed, ":/"):
		// Newer clients clean ./kube-cred into a bare name, and look for that on PATH.
		return `abspath("${path.root}/` + config.Quote(path.Clean(slashed))[1:] + ")"
	}
	return config.Quote(given)
}

// applySide returns what a host or a CA is at apply, without any choice between the phases.
func (c *cure) applySide(e trace.Expr) trace.Expr {
	for at := e; at.IsSet() && c.Spend(1); at = trace.Referent(at) {
		for parenthesized, ok := at.Node.(*hclsyntax.ParenthesesExpr); ok; parenthesized, ok = at.Node.(*hclsyntax.ParenthesesExpr) {
			at = at.With(parenthesized.Expression)
		}
		planned, _ := c.Plan.Branch(at)
		if applied, _ := c.Apply.Branch(at); applied != planned {
			return applied
		}
		if at.Address() != at.Source() {
			break
		}
	}
	if planned, applied := c.Plan.Definition(e), c.Apply.Definition(e); planned != applied {
		return applied
	}
	return e
}

// applied returns a host or a CA as the apply is to have it.
// A data source that is read at plan would give the old cluster's, so the resource takes its place.
func (c *cure) applied(s access.Setting, what string) string {
	e := c.applySide(s.Expr)
	if !slices.EqualFunc(c.Plan.Origins(e), c.Apply.Origins(e), func(a, b trace.Origin) bool { return a.Object == b.Object && a.Path == b.Path }) {
		c.leave("write it as terraform.applying ? A : B, and run fix again", "its %s chooses between plan and apply in a way that cannot be taken apart", what)
	}
	r, sole := c.soleReading(e)
	if !sole || r.Exposure != access.Stale {
		return c.text(e, what)
	}
	if r.Managed.Block != nil && r.Managed.Block.Labels[0] == r.Cluster.Block.Labels[0] && !strings.Contains(r.Path, "_raw") && len(r.When) == 0 {
		above := c.meeting(r.Managed.Scope)
		if text, ok := c.attribute(r.Managed.Object, r.Path, above, true); ok {
			switch text = c.lower(c.guard(text, r.Managed.Object, above), above, "cluster-"+what); {
			case what != "host":
				return "base64decode(" + text + ")"
			case r.Converted:
				return `"https://${` + text + `}"`
			}
			return text
		}
	}
	c.warn("%s is read at plan, so an apply that replaces the cluster still gets the old one: give it depends_on on the cluster", r.Cluster)
	return c.text(e, what)
}
