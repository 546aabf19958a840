package access

import (
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// The clouds, by their names on kube-cred's command line.
const (
	EKS = "eks"
	GKE = "gke"
	AKS = "aks"
)

// Cluster is a resource that manages a cluster, or a data source that reads one.
type Cluster struct {
	trace.Object
	Cloud string
}

// Exposure says when a plan lacks the right value.
type Exposure int

// The exposures, from none to the worst.
const (
	Known Exposure = iota
	// Stale is a data source that is read at plan, and so keeps the old address through an apply that replaces the cluster.
	Stale
	OnReplacement
	OnAnyChange
)

// Reading is an attribute of a cluster that a value comes from.
type Reading struct {
	trace.Origin
	Cluster  Cluster
	Exposure Exposure
	// Managed is the resource that is surely the same cluster, if there is one.
	Managed Cluster
}

// ClusterOf recognises a cluster. An azapi action that lists a cluster's credentials stands for that cluster.
func ClusterOf(o trace.Object) (Cluster, bool) {
	if IsCredentialAction(o) {
		for _, origin := range o.Scope.Tree.Apply.Origins(o.Arg("resource_id")) {
			if cloud := cloudOf(origin.Object); cloud == AKS {
				return Cluster{origin.Object, cloud}, true
			}
		}
	}
	cloud := cloudOf(o)
	return Cluster{o, cloud}, cloud != ""
}

// IsCredentialAction reports whether a block is an azapi action such as listClusterAdminCredential.
func IsCredentialAction(o trace.Object) bool {
	if o.Block == nil || o.Block.Labels[0] != "azapi_resource_action" {
		return false
	}
	action, _ := o.Arg("action").Text()
	return strings.HasPrefix(action, "listCluster")
}

func cloudOf(o trace.Object) string {
	if o.Block == nil || len(o.Block.Labels) != 2 {
		return ""
	}
	switch o.Block.Labels[0] {
	case "aws_eks_cluster":
		return EKS
	case "google_container_cluster":
		return GKE
	case "azurerm_kubernetes_cluster":
		return AKS
	case "azapi_resource":
		if kind := o.Arg("type"); kind.IsSet() && strings.Contains(strings.ToLower(o.Scope.Tree.Apply.Definition(kind).Source()), "/managedclusters@") {
			return AKS
		}
	}
	return ""
}

// IsManaged reports whether the cluster is a resource.
func (c Cluster) IsManaged() bool { return c.Block != nil && c.Block.Type == "resource" }

// IsConfigured reports whether an attribute is one that names or places a cluster, and that the configuration gives.
// A plan knows it even when it replaces the cluster.
func (c Cluster) IsConfigured(path string) bool {
	return slices.Contains([]string{"name", "location", "region", "project", "resource_group_name", "parent_id"}, path) && c.Arg(path).IsSet()
}

// Readings returns the origins that are attributes of clusters.
func (c *Configuration) Readings(origins []trace.Origin) []Reading {
	var readings []Reading
	for _, origin := range origins {
		if cluster, ok := ClusterOf(origin.Object); ok {
			reading := c.exposureOf(cluster)
			reading.Origin = origin
			if cluster.IsManaged() && cluster.IsConfigured(origin.Path) {
				reading.Exposure = Known
			}
			readings = append(readings, reading)
		}
	}
	return readings
}

// Identity returns what two readings have in common if they are surely of one cluster.
func (r Reading) Identity() Cluster {
	if r.Managed.Block != nil {
		return r.Managed
	}
	return r.Cluster
}

func (c *Configuration) exposureOf(cluster Cluster) Reading {
	reading := Reading{Cluster: cluster}
	if cluster.IsManaged() {
		reading.Exposure, reading.Managed = OnReplacement, cluster
		return reading
	}
	names := c.Plan.Origins(cluster.Arg("name"))
	for _, origin := range names {
		if managed, ok := ClusterOf(origin.Object); ok && managed.IsManaged() {
			reading.Exposure = max(reading.Exposure, Stale)
			if origin.Path != "name" {
				reading.Exposure = OnReplacement
			}
			if len(Objects(names)) == 1 && (!origin.Altered || origin.Path == "id") && c.samePlace(cluster, managed) {
				reading.Managed = managed
			}
		}
	}
	if reading.Exposure == Known {
		for _, managed := range c.managedClusters(cluster.Cloud) {
			if c.Spend(1) && trace.Same(cluster.Arg("name"), managed.Arg("name")) && c.samePlace(cluster, managed) && !exclusive(cluster, managed) {
				reading.Exposure, reading.Managed = Stale, managed
				break
			}
		}
	}
	if Dependency(cluster.Object) != "" || (reading.Exposure != Known && DirectResource(cluster.Object) != "") {
		reading.Exposure = OnAnyChange
	}
	return reading
}

// exclusive reports whether either block may be switched off, as when a module makes a cluster or else reads one.
func exclusive(data, managed Cluster) bool {
	for o := managed.Object; o.Block != nil; o = o.Scope.Call {
		if o.Block.Attr("count") != nil || o.Block.Attr("for_each") != nil {
			return true
		}
	}
	return data.Key.Text != ""
}

// samePlace reports whether a data source surely looks where the resource is.
func (c *Configuration) samePlace(data, managed Cluster) bool {
	ours, _ := trace.ProviderOf(data.Object)
	theirs, _ := trace.ProviderOf(managed.Object)
	oneProvider := ours == theirs
	agree := func(name string) bool {
		given := data.Arg(name)
		if origins := c.Plan.Origins(given); len(origins) == 1 && origins[0].Object == managed.Object && origins[0].Path == name {
			return true
		}
		return trace.Same(given, managed.Arg(name)) || (oneProvider && !given.IsSet() && !managed.Arg(name).IsSet()) ||
			(!given.IsSet() && trace.Same(ours.Arg(name), managed.Arg(name)))
	}
	switch data.Cloud {
	case EKS:
		return oneProvider && agree("region")
	case GKE:
		return agree("project") && agree("location")
	}
	return oneProvider && agree("resource_group_name")
}

func (c *Configuration) managedClusters(cloud string) []Cluster {
	if c.managed != nil {
		return c.managed[cloud]
	}
	c.managed = map[string][]Cluster{}
	collect := func(scope *trace.Scope) {
		c.Spend(len(scope.Module.Blocks("resource")) / 16)
		for _, block := range scope.Module.Blocks("resource") {
			if cluster, ok := ClusterOf(trace.Object{Scope: scope, Block: block}); ok {
				c.managed[cluster.Cloud] = append(c.managed[cluster.Cloud], cluster)
			}
		}
	}
	for _, scope := range c.Scopes {
		if !c.Spend(1 + len(scope.Module.Blocks("module"))) {
			break
		}
		collect(scope)
		for _, call := range scope.Module.Blocks("module") {
			if callees := trace.Callees(trace.Object{Scope: scope, Block: call}); len(callees) > 0 && callees[0].Module.IsSummary {
				collect(callees[0])
			}
		}
	}
	return c.managed[cloud]
}

// Objects returns the origins that are blocks, and so leaves out a fallback such as the "" in try(x, "").
func Objects(origins []trace.Origin) []trace.Origin {
	return slices.DeleteFunc(slices.Clone(origins), func(origin trace.Origin) bool { return origin.Object.Block == nil })
}

// Dependency returns a resource or module that a data source, or a module around it, names in depends_on.
// Terraform puts off the read until apply whenever that has a change pending.
func Dependency(data trace.Object) string {
	for o := data; o.Block != nil; o = o.Scope.Call {
		if list := o.Expr(o.Block.Attr("depends_on")); list.IsSet() {
			for _, reference := range list.References() {
				if block := BlockOf(reference); block.Block != nil && (block.Block.Type == "resource" || block.Block.Type == "module") {
					return block.String()
				}
			}
		}
	}
	return ""
}

// DirectResource returns a resource that a data source's arguments name directly, which acts as depends_on does.
func DirectResource(data trace.Object) string {
	for _, attr := range data.Block.Body().Attrs() {
		for _, reference := range data.Expr(attr).References() {
			if block := BlockOf(reference); block.Block != nil && block.Block.Type == "resource" {
				return block.String()
			}
		}
	}
	return ""
}

// BlockOf returns the block that one of [trace.Expr.References] names. Its Block is nil if there is none.
func BlockOf(reference trace.Expr) trace.Object {
	return reference.In.Scope.Object(reference.Address())
}
