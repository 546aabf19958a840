// Package access works out how each Kubernetes provider block reaches its cluster: which cluster, from where its
// address comes, and with which credential. It states facts, and leaves judging them to package rules.
package access

import (
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// Configuration is a root module's connections and lookups, with those of the modules that it calls.
type Configuration struct {
	*trace.Tree
	Connections []*Connection
	Lookups     []*Lookup

	managed map[string][]Cluster
}

// Connection is a provider block that talks to a cluster.
type Connection struct {
	trace.Object
	// Type is the provider's, whatever its local name.
	Type string
	// Settings holds host and the like: the block itself, or the kubernetes block or object inside it.
	Settings trace.Section
	// Opaque is set if the settings are generated, and so cannot be read.
	Opaque bool

	Host, CA Setting
	// Exec is nil if there is none.
	Exec *Exec
}

// Setting is a host or a CA.
type Setting struct {
	trace.Expr
	// Plan and Apply are the clusters that it may be read from, in each phase.
	Plan, Apply []Reading
	// Lookup is the describe that gives the plan its value, if one does.
	Lookup *Lookup
	// Remembered is set if a kubecred_cluster does.
	Remembered bool
	// Untraced is where following it stopped short, if it did.
	Untraced *trace.Origin
}

// Read finds a tree's connections and lookups. The caller must check [trace.Tree.Err] when it is done with them.
func Read(tree *trace.Tree) *Configuration {
	c := &Configuration{Tree: tree}
	for _, scope := range tree.Scopes {
		if !tree.Spend(len(scope.Module.Blocks("data")) / 16) {
			return c
		}
		for _, block := range scope.Module.Blocks("data") {
			if lookup := readLookup(trace.Object{Scope: scope, Block: block}); lookup != nil {
				c.Lookups = append(c.Lookups, lookup)
			}
		}
	}
	for _, scope := range tree.Scopes {
		for _, block := range scope.Module.Blocks("provider") {
			object, kind := trace.Object{Scope: scope, Block: block}, scope.Module.ProviderType(block.Name())
			if !tree.Spend(1) {
				return c
			}
			if slices.Contains([]string{"kubernetes", "helm", "kubectl", "flux", "argocd", "kustomization"}, kind) && !trace.IsProxy(object) {
				c.Connections = append(c.Connections, c.readConnection(object, kind))
			}
		}
	}
	return c
}

func (c *Configuration) readConnection(block trace.Object, kind string) *Connection {
	// Judging and curing a block costs about as much as this many steps of tracing.
	const weight = 400
	c.Spend(weight)
	conn := &Connection{Object: block, Type: kind, Settings: block.Section()}
	if kind == "helm" || kind == "flux" || kind == "argocd" {
		sections, complete := conn.Settings.Sections("kubernetes")
		conn.Settings, conn.Opaque = trace.Object{Scope: block.Scope}.Section(), !complete
		if len(sections) > 0 {
			conn.Settings = sections[0]
		}
	}
	conn.Host, conn.CA = c.readSetting(conn.Settings.Arg("host")), c.readSetting(conn.Settings.Arg("cluster_ca_certificate"))
	conn.Exec = readExec(conn)
	if lookup := conn.Host.Lookup; lookup != nil && len(conn.Host.Apply) > 0 {
		lookup.Cluster = conn.Host.Apply[0].Cluster
	}
	return conn
}

func (c *Configuration) readSetting(e trace.Expr) Setting {
	s := Setting{Expr: e, Plan: c.Readings(c.Plan.Origins(e)), Apply: c.Readings(c.Apply.Origins(e))}
	for _, origin := range c.Plan.Origins(e) {
		if i := slices.IndexFunc(c.Lookups, func(l *Lookup) bool { return l.Block == origin.Object.Block && l.Scope == origin.Object.Scope }); i >= 0 {
			s.Lookup = c.Lookups[i]
		} else if origin.Object.Is("resource", "kubecred_cluster") {
			s.Remembered = true
		} else if untraced, found := c.untraced(origin); found {
			s.Untraced = &untraced
		}
	}
	return s
}

// untraced returns the unknown module, unknown resource or undefined name behind an origin.
func (c *Configuration) untraced(origin trace.Origin) (trace.Origin, bool) {
	if cluster, ok := ClusterOf(origin.Object); ok {
		if cluster.IsManaged() || c.exposureOf(cluster).Exposure != Known {
			return origin, false
		}
		for _, name := range c.Plan.Origins(cluster.Arg("name")) {
			if name.Object.Block != nil && name.Object.Block.Type == "module" {
				return name, true
			}
		}
		return origin, false
	}
	if block := origin.Object.Block; block != nil {
		return origin, block.Type == "module" || block.Type == "resource"
	}
	return origin, slices.ContainsFunc(origin.Expr.References(), func(reference trace.Expr) bool {
		root, _, _ := strings.Cut(reference.Source(), ".")
		return !slices.Contains([]string{"path", "terraform", "tofu", "each", "count"}, root)
	})
}

// Exposed returns the reading that a plan is least sure to know, if there is one that it may not know.
func (s Setting) Exposed() (worst Reading, exposed bool) {
	for _, reading := range s.Plan {
		if reading.Exposure > worst.Exposure {
			worst = reading
		}
	}
	return worst, worst.Exposure != Known
}

// IsExposed reports whether a plan may not know the host or the CA.
func (c *Connection) IsExposed() bool {
	_, host := c.Host.Exposed()
	_, ca := c.CA.Exposed()
	return host || ca
}

// Cluster returns the first cluster that the host or the CA is read from at apply.
func (c *Connection) Cluster() (Cluster, bool) {
	if readings := slices.Concat(c.Host.Apply, c.CA.Apply); len(readings) > 0 {
		return readings[0].Cluster, true
	}
	return Cluster{}, false
}

// Name returns the configuration as resources refer to it, such as helm.prod, after its module's address.
func (c *Connection) Name() string {
	name := strings.TrimPrefix(c.Block.Address(), "provider.")
	if c.Scope.Parent() != nil {
		return c.Scope.Call.String() + "." + name
	}
	return name
}

// Given returns the first of the named settings that has a value, or "". Providers take an empty string for none.
func (c *Connection) Given(names ...string) string {
	for _, name := range names {
		value := c.Settings.Arg(name)
		if text, constant := value.Text(); value.IsSet() && (!constant || text != "") {
			return name
		}
	}
	return ""
}

// ExpiringToken returns the data source or ephemeral resource that the block's token comes from.
// Other data sources, such as a secret store's, hold tokens that may well last.
func (c *Connection) ExpiringToken() (trace.Object, bool) {
	for _, origin := range c.Scope.Tree.Apply.Origins(c.Settings.Arg("token")) {
		source := origin.Object
		if IsCloudToken(source) || source.Is("data", "external") || (source.Block != nil && source.Block.Type == "ephemeral") {
			return source, true
		}
	}
	return trace.Object{}, false
}

// IsCloudToken reports whether a block gives the kind of token that get-token does.
func IsCloudToken(source trace.Object) bool {
	kinds := []string{"aws_eks_cluster_auth", "google_client_config", "google_service_account_access_token"}
	return source.Is("data", kinds...) || source.Is("ephemeral", kinds...)
}
