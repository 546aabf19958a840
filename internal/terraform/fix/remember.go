package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/cloud"
	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

const (
	// In full, since OpenTofu would look for a short one in its own registry.
	providerSource  = "registry.terraform.io/kube-cred/kubecred"
	rememberComment = "# Remembers the cluster, so that a plan reaches it as it was last applied.\n"
)

// remember moves the block's host and CA into a kubecred_cluster, and returns exec's arguments.
// Only the flags that name the cluster are remembered, so that a plan logs in as whoever runs it today.
func (c *cure) remember(conn *access.Connection, found *login) args {
	cluster, _ := conn.Cluster()
	if !conn.Host.IsSet() {
		c.leave("give the block a host, and run fix again", "it has a CA from the cluster, and no host")
		return nil
	}
	if isEphemeral(conn.Host.Expr) || isEphemeral(conn.CA.Expr) {
		c.leave(byHand, "its host or CA is ephemeral, and cannot be remembered")
	}
	var place, who args
	switch {
	case found != nil:
		place, who = found.split()
	case cluster.Block == nil:
		c.leave(byHand, "neither its host nor its credential shows which cloud it is for")
	case cluster.Cloud == access.EKS:
		// kubecred_cluster needs arguments even where the block keeps a credential of its own.
		place = append(args{verbs(cluster.Cloud, cloud.GetTokenName)}, c.placeOf(cluster)...)
	default:
		place = args{verbs(cluster.Cloud, cloud.GetTokenName)}
	}
	if found == nil && conn.Exec != nil {
		c.warn("its exec is kept, so a plan that renames the cluster asks for a token under the new name")
	}

	guard := func(value string) string { return value }
	if c.outlivesCluster(conn, cluster) {
		// kubecred_cluster takes "" for a cluster that is switched off, but not null.
		guard = func(value string) string {
			if slices.Contains(c.guarded, value) {
				return value
			}
			return `try(coalesce(` + value + `), "")`
		}
	}
	body := "host = " + guard(c.applied(conn.Host, "host")) + "\n"
	if conn.CA.IsSet() {
		body += "cluster_ca_certificate = " + guard(c.applied(conn.CA, "ca")) + "\n"
	}
	for i, a := range place {
		if len(a.words) == 2 && a.flag != "" && !strings.HasPrefix(a.words[1], `"`) && !strings.HasPrefix(a.words[1], "var.") {
			place[i] = flag(a.flag, guard(a.words[1]))
		}
	}
	c.checkStored(place, "kubecred_cluster's args")
	body += "args = " + place.String() + "\n"
	source := cluster.Object
	if source.Block == nil && conn.Host.Untraced != nil {
		source = conn.Host.Untraced.Object
	}
	local := c.declareCluster(source, body)

	c.replace(conn.Settings, "host", local+".host")
	if conn.CA.IsSet() {
		c.replace(conn.Settings, "cluster_ca_certificate", local+".cluster_ca_certificate")
	}
	c.replaced = conn.Host.Lookup
	c.did("a plan takes the cluster from a kubecred_cluster")
	c.require("kubecred", providerSource)
	return append(args{{list: local + ".args"}}, who...)
}

// outlivesCluster reports whether the block is written to get by while count has switched its cluster off.
func (c *cure) outlivesCluster(conn *access.Connection, cluster access.Cluster) bool {
	if cluster.Block == nil || !mayBeOff(cluster.Object, c.Root) {
		return false
	}
	if !conn.CA.IsSet() {
		return true
	}
	// A bare base64decode fails on null already.
	decoded, bare := strings.CutPrefix(c.applySide(conn.CA.Expr).Source(), "base64decode(")
	return !bare || !isReference(strings.TrimSuffix(squeeze(decoded), ")"))
}

func (c *cure) declareCluster(source trace.Object, body string) (local string) {
	if local := c.existingCluster(body); local != "" {
		return local
	}
	base := c.nameOf(source)
	suffix := "_cluster"
	if strings.HasSuffix(base, "cluster") {
		suffix = ""
	}
	name := c.declare(c.scope, base, []string{"kubecred_cluster.%s", "local.%s" + suffix}, func(name string) string {
		return fmt.Sprintf("%sresource \"kubecred_cluster\" %q {\n%s}\n\nlocals {\n%s = %s\n}", rememberComment, name, body, name+suffix, byPhase(name))
	})
	return "local." + name + suffix
}

func byPhase(name string) string {
	return fmt.Sprintf("terraform.applying ? kubecred_cluster.%s.after : kubecred_cluster.%[1]s.before", name)
}

// existingCluster finds what an earlier fix wrote for the same cluster, which already remembers it.
func (c *cure) existingCluster(body string) (local string) {
	for _, block := range c.scope.Module.Blocks("resource") {
		if block.Labels[0] != "kubecred_cluster" || squeeze(block.File.Source(block.Body().Range)) != squeeze("{"+body+"}") {
			continue
		}
		for _, name := range []string{block.Name(), block.Name() + "_cluster"} {
			if attr := c.scope.Module.Local(name); attr != nil && attr.File.Source(attr.Expr.Range()) == byPhase(block.Name()) {
				return "local." + name
			}
		}
	}
	return ""
}

// plugin returns the path of the provider's own executable. Its block takes no arguments, or a plan might not open it.
func (c *cure) plugin() string {
	c.require("kubecred", providerSource)
	for _, block := range c.scope.Module.Blocks("ephemeral") {
		if block.Labels[0] == "kubecred_plugin" && isEmpty(block.Body()) {
			return block.Address() + ".command"
		}
	}
	return "ephemeral.kubecred_plugin." + c.declare(c.scope, "this", []string{"ephemeral.kubecred_plugin.%s"}, func(name string) string {
		return fmt.Sprintf(`ephemeral "kubecred_plugin" %q {}`, name)
	}) + ".command"
}

func isEmpty(body *config.Body) bool { return len(body.Attrs())+len(body.Nested) == 0 }
