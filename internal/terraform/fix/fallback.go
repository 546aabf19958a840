package fix

import (
	"slices"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

func kubeconfigSettings() []string {
	return []string{"config_path", "config_paths", "config_context", "config_context_auth_info", "config_context_cluster"}
}

// namesKubeconfig reports whether a block asks for a kubeconfig.
func namesKubeconfig(conn *access.Connection) bool {
	load := conn.Settings.Arg("load_config_file")
	return !load.Is(false) && (load.IsSet() || conn.Given(kubeconfigSettings()...) != "")
}

// loadsKubeconfig knows too that the kubectl providers load ~/.kube/config unless told not to.
func loadsKubeconfig(conn *access.Connection) bool {
	return namesKubeconfig(conn) || (conn.Type == "kubectl" && !conn.Settings.Arg("load_config_file").Is(false))
}

// checkFallback leaves a block that has a second way in, which it takes while its host or credential is empty.
// A cure holds for every value of a variable, so it would give that way another cluster or identity.
func (c *cure) checkFallback(conn *access.Connection) {
	const next = "keep one way to connect in the block, and run fix again"
	for _, name := range []string{"host", "token", "client_certificate"} {
		value := conn.Settings.Arg(name)
		switch origins := c.Apply.Origins(value); {
		case conn.Given(name) == "":
		case c.mayBeEmpty(value) && namesKubeconfig(conn):
			c.leave(next, "it falls back to a kubeconfig while its %s is empty, which may be another cluster or identity", name)
		case name != "host" && conn.Exec != nil && (c.mayBeEmpty(value) || isOptional(value)):
			c.leave(next, "it falls back to its exec while its %s is empty, which may be another identity", name)
		case slices.ContainsFunc(origins, c.isOptOut) && (slices.ContainsFunc(origins, alwaysExists) || c.alwaysConnects(conn)):
			c.leave(next, "its %s is used only under a condition, and a cure would apply always", name)
		}
	}
}

// mayBeEmpty reports whether the user can turn a value off. Unlike [isOptional], it passes over a try whose fallback is never taken.
func (c *cure) mayBeEmpty(e trace.Expr) bool {
	return slices.ContainsFunc(c.Apply.Origins(e), func(origin trace.Origin) bool {
		return c.isOptOut(origin) || isOptionalVariable(origin) || (isCounted(origin) && !needsInstance(c.Apply.Definition(e)))
	})
}

// isOptOut recognises the empty side of the user's own conditional. One that asks the cluster only guards against a missing attribute.
func (c *cure) isOptOut(origin trace.Origin) bool {
	return origin.IsEmpty() && origin.Expr.In.Scope.Editable() && slices.ContainsFunc(origin.When, func(when trace.Condition) bool {
		return len(c.Readings(c.Apply.Origins(when.Expr))) == 0
	})
}

// isCounted reports whether the user's own count can switch an origin off.
func isCounted(origin trace.Origin) bool {
	for o := origin.Object; o.Block != nil; o = o.Scope.Call {
		if o.Scope.Editable() && o.Block.Attr("count") != nil {
			return true
		}
	}
	return false
}

// alwaysExists reports whether an origin is a cluster or a token that nothing switches off. A registry module may have a switch of its own.
func alwaysExists(origin trace.Origin) bool {
	_, isCluster := access.ClusterOf(origin.Object)
	return (isCluster || access.IsCloudToken(origin.Object)) && origin.Object.Scope.Editable() && !isCounted(origin)
}

// alwaysConnects reports whether the block has a host whatever is switched off.
func (c *cure) alwaysConnects(conn *access.Connection) bool {
	return conn.Host.IsSet() && !c.mayBeEmpty(conn.Host.Expr) &&
		!slices.ContainsFunc(c.Apply.Origins(conn.Host.Expr), func(origin trace.Origin) bool { return !origin.Expr.In.Scope.Editable() })
}

// dropKubeconfig keeps a kubeconfig's user from turning exec off.
func (c *cure) dropKubeconfig(conn *access.Connection, found *login) {
	settings := conn.Settings
	lacksCA := !conn.CA.IsSet() && !settings.Arg("insecure").Is(true)
	if !conn.Host.IsSet() || (lacksCA && conn.Given(kubeconfigSettings()...) != "") {
		// The block's own credential beats that file's, where exec yields to it.
		if loadsKubeconfig(conn) && len(found.drops) > 0 {
			c.leave("give the block its own host and cluster_ca_certificate, and run fix again",
				"it needs a kubeconfig to reach the cluster, and a credential in that file would turn exec off")
		}
		return
	}
	if name := conn.Given(kubeconfigSettings()...); name != "" {
		c.warn("removed %s: the block names its own cluster, and a credential in that kubeconfig would turn exec off", name)
	}
	for _, name := range kubeconfigSettings() {
		c.remove(settings, name)
	}
	if load := settings.Arg("load_config_file"); (load.IsSet() && !load.Is(false)) || (!load.IsSet() && conn.Type == "kubectl" && conn.CA.IsSet()) {
		c.set(settings, "load_config_file", "false")
	}
}
