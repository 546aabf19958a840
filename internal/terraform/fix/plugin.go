package fix

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/cloud"
	"github.com/kube-cred/kube-cred/internal/cloud/all"
	"github.com/kube-cred/kube-cred/internal/kubeconfig"
	"github.com/kube-cred/kube-cred/internal/sys/environ"
	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
	"github.com/kube-cred/kube-cred/pkg/cred"
)

// vendorLogin translates a vendor's plugin as convert does. One that cannot be translated exactly is kept.
func (c *cure) vendorLogin(conn *access.Connection) *login {
	exec := conn.Exec
	env, complete := exec.Env()
	if exec.Conditional || exec.Partial || (!complete && exec.Plugin != "aws") {
		c.warn("its exec still runs %s, since its arguments could not be read", exec.Plugin)
		return nil
	}
	// Placeholders are added to a copy, as this may be one of several attempts.
	command := *exec.Command
	command.Words = nil
	entry := kubeconfig.Exec{Command: exec.Plugin, Args: exec.Words}
	for _, attr := range env.Attrs() {
		entry.Env = append(entry.Env, kubeconfig.Variable{Name: attr.Name, Value: command.Word(env.In.Expr(attr))})
	}
	// The runner's environment is not this one.
	translation, err := all.Translate(kubeconfig.User{Exec: &entry}, environ.Of(cred.Runtime{Env: cred.NewEnv(nil)}), nil)
	if err != nil {
		c.warn("its exec still runs %s, since %s", exec.Plugin, strings.ReplaceAll(err.Error(), "then convert", "then run fix"))
		return nil
	}
	for _, warning := range translation.Warnings {
		c.warn("%s", warning)
	}
	found := &login{cloud: exec.Cloud, keepsEnv: true}
	for _, v := range translation.Env[len(entry.Env):] {
		found.env = append(found.env, variable{name: v.Name, value: c.word(&command, v.Value, v.Name)})
	}
	found.flags = c.flagsOf(&command, translation.EntryArgs(nil)[2:], exec.Cloud)
	if cluster, known := conn.Cluster(); known && exec.Cloud == access.EKS && cluster.Cloud == access.EKS && !found.flags.has("region") {
		found.flags = append(found.flags, flag("region", c.awsRegion(cluster.Object, c.providerOf(cluster.Object))))
	}
	return found
}

// ownLogin reads an exec that already calls kube-cred. Parts of its list that are not written out are kept as they are.
func (c *cure) ownLogin(exec *access.Exec) *login {
	list := c.Apply.Definition(exec.Section.Arg("args"))
	parts := []hclsyntax.Expression{list.Node}
	if call, ok := list.Node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "concat" && !call.ExpandFinal {
		parts = call.Args
	}
	found := &login{cloud: exec.Cloud, keepsEnv: true}
	for i, part := range parts {
		switch command := access.ReadCommand(list.With(part)); {
		case (command.Conditional || command.Partial) && i > 0:
			found.flags = append(found.flags, arg{list: c.text(list.With(part), "arguments")})
		case i > 0:
			found.flags = append(found.flags, c.flagsOf(command, command.Words, exec.Cloud)...)
		case command.Conditional || command.Partial || len(command.Words) < 2:
			return nil
		default:
			found.flags = c.flagsOf(command, command.Words[2:], exec.Cloud)
		}
	}
	return found
}

// flagsOf turns words in our own spelling back into HCL.
func (c *cure) flagsOf(command *access.Command, words []string, cloudName string) args {
	table := access.FlagTable(cloudName)
	var flags args
	for i := 0; i < len(words); i++ {
		name, _, attached := strings.Cut(strings.TrimPrefix(words[i], "--"), "=")
		row, known := table.Find(name)
		takesValue := !attached && i+1 < len(words) && ((known && !row.Value.IsSwitch()) || (!known && !strings.HasPrefix(words[i+1], "-")))
		if !strings.HasPrefix(words[i], "--") || !takesValue {
			flags = append(flags, arg{flag: row.Name, words: []string{c.word(command, words[i], "argument")}})
			continue
		}
		i++
		if known {
			name = row.Name
		}
		// A vendor's plugin takes an empty role or profile for none.
		if pieces := command.Pieces(words[i]); row.Is(cloud.Identity) && len(pieces) == 1 && pieces[0].Expr.IsSet() && isOptional(pieces[0].Expr) {
			flags = append(flags, c.setting(name, pieces[0].Expr)...)
		} else {
			flags = append(flags, flag(name, c.word(command, words[i], name)))
		}
	}
	return flags
}

func (c *cure) word(command *access.Command, word, what string) string {
	field := map[string]string{"cluster-name": "name", "resource-group": "resource_group_name", "region": "region"}[what]
	var parts []string
	for _, piece := range command.Pieces(word) {
		switch _, unknown := c.Unknown(piece.Expr); {
		case !piece.Expr.IsSet():
			parts = append(parts, config.Quote(piece.Text))
		case field != "":
			parts = append(parts, c.known(piece.Expr, field, what))
		case unknown:
			c.leave("give it from a variable or a local, and run fix again", "exec's %s comes from the cluster, and a plan may not know it", what)
		default:
			parts = append(parts, c.text(piece.Expr, what))
		}
	}
	switch len(parts) {
	case 0:
		return `""`
	case 1:
		return parts[0]
	}
	return `join("", [` + strings.Join(parts, ", ") + "])"
}

// checkKept makes sure that what stays in a block does not leave its configuration unknown all the same.
func (c *cure) checkKept(conn *access.Connection, found *login) {
	var kept []trace.Expr
	var names []string
	keep := func(section trace.Section, except ...string) {
		for _, attr := range section.Attrs() {
			if !slices.Contains(except, attr.Name) {
				kept, names = append(kept, section.In.Expr(attr)), append(names, attr.Name)
			}
		}
	}
	except := []string{"host", "cluster_ca_certificate", "exec"}
	if found != nil {
		except = slices.Concat(except, found.drops, kubeconfigSettings())
	}
	keep(conn.Settings, except...)
	if conn.Exec != nil && found == nil {
		keep(conn.Exec.Section)
	} else if conn.Exec != nil && found.keepsEnv {
		keep(conn.Exec.Section, "args", "command")
	}
	for i, e := range kept {
		if r, unknown := c.Unknown(e); unknown {
			if obstacle := aksObstacle(names[i], r); obstacle != nil {
				c.leave(obstacle.Next, "%s", obstacle.Reason)
			}
			c.leave("give the block an exec, or the token of the cloud's data source, in its place, and run fix again",
				"its %s comes from %s too, and kube-cred has no counterpart for it", names[i], r.Cluster)
		}
	}
}
