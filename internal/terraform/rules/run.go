package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// Run is a use of the run command, which offers one kubeconfig to every provider block that lacks a value at plan.
type Run struct {
	// Call has the cloud, and the flags that were given.
	access.Call
	Cluster string
	Absent  bool
	// Getenv reads the variables that the lookup saw.
	Getenv func(name string) string
}

// Verdict is what run makes of a configuration.
type Verdict struct {
	// Refusal is set only where the result would be wrong. Hint goes with it.
	Refusal, Hint string
	Warnings      []string
}

const useLookups = "use recipe B, a lookup for each cluster, which " + FixCommand + " writes; or pass --force if they all mean this cluster"

// Judge says whether the configuration may run with the one kubeconfig, and what that will not cure.
func (r Run) Judge(c *access.Configuration) Verdict {
	if usesClusterBackend(c) {
		return Verdict{Refusal: "the configuration keeps or reads state in a kubernetes backend, which would be sent to this cluster too", Hint: useLookups}
	}
	if conflict := r.conflict(c); conflict != "" {
		return Verdict{Refusal: conflict, Hint: useLookups}
	}
	var verdict Verdict
	for _, conn := range c.Connections {
		if mismatch := r.mismatch(conn); mismatch != "" && r.Absent && !r.Flags.Has("expect-account") {
			return Verdict{
				Refusal: "cluster " + r.Cluster + " was not found, but " + mismatch + ", so it may have looked in the wrong account. Helm would then drop its releases from the state",
				Hint:    "repeat that setting as flags of run, or pass --force if the cluster really does not exist yet",
			}
		} else if mismatch != "" && !slices.Contains(verdict.Warnings, mismatch) {
			verdict.Warnings = append(verdict.Warnings, mismatch)
		}
		for _, warning := range r.warnings(conn) {
			verdict.Warnings = append(verdict.Warnings, label(conn)+" "+warning)
		}
	}
	return verdict
}

func label(c *access.Connection) string { return "provider " + c.Name() + " (" + c.Position() + ")" }

func usesClusterBackend(c *access.Configuration) bool {
	if backends := c.Root.Module.Settings("backend", "cloud"); len(backends) > 0 && slices.Equal(backends[len(backends)-1].Labels, []string{"kubernetes"}) {
		return true
	}
	for _, scope := range c.Scopes {
		for _, block := range scope.Module.Blocks("data") {
			if data := (trace.Object{Scope: scope, Block: block}); data.Is("data", "terraform_remote_state") {
				if backend, _ := data.Arg("backend").Text(); backend == "kubernetes" {
					return true
				}
			}
		}
	}
	return false
}

// ignoring returns the setting that makes a block ignore run's kubeconfig, or "".
func ignoring(c *access.Connection) string {
	source, _, _ := c.Scope.Module.Requirement(c.Block.Name())
	switch own := c.Given("config_path", "config_paths", "kubeconfig_path", "kubeconfig_raw"); {
	case own != "":
		return own
	case c.Settings.Arg("load_config_file").Is(false):
		return "load_config_file = false"
	case c.Type == "kubectl" && c.Exec != nil && !strings.Contains(source, "alekc"):
		return "exec"
	}
	return ""
}

// fallsBack reports whether a plan may take the block's host from the kubeconfig.
func fallsBack(c *access.Connection) bool {
	if c.Type == "argocd" || ignoring(c) != "" {
		return false
	}
	return !c.Host.IsSet() || c.IsExposed() || c.Host.Untraced != nil
}

// target returns what stands for a block's cluster: the cluster, or the unknown module or resource that gives its host.
func target(c *access.Connection) (trace.Object, bool) {
	if len(c.Host.Apply) > 0 {
		return c.Host.Apply[0].Identity().Object, true
	}
	if c.Host.Untraced != nil && c.Host.Untraced.Object.Block != nil {
		return c.Host.Untraced.Object, true
	}
	return trace.Object{}, false
}

func (r Run) conflict(c *access.Configuration) string {
	for i, a := range c.Connections {
		if !fallsBack(a) || !c.Spend(len(c.Connections)) {
			continue
		}
		if a.Block.Attr("for_each") != nil {
			return fmt.Sprintf("%s is configured more than once, by for_each, and each would fall back to this one cluster", label(a))
		}
		ours, known := target(a)
		for j, b := range c.Connections {
			theirs, alsoKnown := target(b)
			switch same := known && alsoKnown && (ours == theirs || sameName(ours, theirs)); {
			case i == j, same:
			case known && alsoKnown && (fallsBack(b) || r.isOther(ours) || (r.is(theirs) && !r.is(ours))):
				return fmt.Sprintf("%s is for %s and %s for %s, and the first would fall back to cluster %s whichever that is",
					label(a), ours, label(b), theirs, r.Cluster)
			case a.Type == b.Type && fallsBack(b):
				return fmt.Sprintf("the %s provider is configured more than once, at %s and %s, and each would fall back to this one cluster",
					a.Type, a.Position(), b.Position())
			}
		}
	}
	return ""
}

// sameName is true for two data sources that read one cluster in the same way.
func sameName(a, b trace.Object) bool {
	ours, _ := trace.ProviderOf(a)
	theirs, _ := trace.ProviderOf(b)
	return a.Block.Type == "data" && b.Block.Type == "data" && ours == theirs && !slices.ContainsFunc(
		slices.Concat(a.Block.Body().Attrs(), b.Block.Body().Attrs()),
		func(attr *config.Attr) bool {
			return attr.Name != "depends_on" && !trace.Same(a.Arg(attr.Name), b.Arg(attr.Name))
		})
}

func (r Run) is(cluster trace.Object) bool {
	name, known := cluster.Arg("name").Text()
	return known && name == r.Cluster
}

func (r Run) isOther(cluster trace.Object) bool {
	name, known := cluster.Arg("name").Text()
	return known && name != r.Cluster && cluster.Block.Type != "module"
}

func (r Run) mismatch(c *access.Connection) string {
	cluster, _ := c.Cluster()
	provider, found := access.CloudProvider(r.Cloud, cluster, c.Scope)
	if !found || !fallsBack(c) || ((r.Lacks(provider) == "" || r.hasVariableFor(provider)) && !r.missesRole(provider)) {
		return ""
	}
	return fmt.Sprintf("provider %s (%s) sets %s, and run was given no such identity", provider.Name, provider.Position(), access.Chosen(provider))
}

// missesRole reports whether the provider assumes a role, and the lookup had none or one in another account.
func (r Run) missesRole(provider trace.Provider) bool {
	if access.Chosen(provider) != "assume_role" {
		return false
	}
	ours := r.Flags["lookup-role-arn"]
	if ours == "" && !r.Flags.Has("lookup-as-caller") {
		ours = r.Flags["role-arn"]
	}
	theirs := ""
	roles, _ := provider.Section().Sections("assume_role")
	for _, role := range roles {
		theirs, _ = role.Arg("role_arn").Text()
	}
	account := func(arn string) string {
		before, _, _ := strings.Cut(arn, ":role/")
		return before
	}
	return ours == "" || (theirs != "" && account(theirs) != account(ours))
}

// hasVariableFor reports whether the environment may well repeat the provider's setting.
func (r Run) hasVariableFor(provider trace.Provider) bool {
	setting := r.Lacks(provider)
	want, constant := provider.Arg(setting).Text()
	variables := map[string][]string{
		"profile": {"AWS_PROFILE"}, "access_key": {"AWS_ACCESS_KEY_ID"}, "credentials": {"GOOGLE_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS"},
		"impersonate_service_account": {"GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"},
	}[setting]
	if r.Cloud == access.AKS {
		variables = []string{"ARM_" + strings.ToUpper(setting)}
	}
	return slices.ContainsFunc(variables, func(name string) bool { return r.Getenv(name) != "" && (!constant || r.Getenv(name) == want) })
}

func (r Run) warnings(c *access.Connection) []string {
	var warnings []string
	cured := c.Host.Lookup != nil || c.Host.Remembered
	switch setting := ignoring(c); {
	case setting != "" && !cured && (c.IsExposed() || c.Host.Untraced != nil):
		warnings = append(warnings, fmt.Sprintf("ignores run's kubeconfig because it has %s, so a plan that changes the cluster may still dial localhost: run %s", setting, FixCommand))
	case setting != "" && !cured:
		warnings = append(warnings, fmt.Sprintf("ignores run's kubeconfig because it has %s: remove that if it is to use this cluster, or see %s", setting, "kube-cred terraform check"))
	case setting == "" && c.Host.IsSet() && !c.CA.IsSet() && !c.IsExposed():
		warnings = append(warnings, "has a host and no CA, so it takes this cluster's CA from run's kubeconfig. If its host is another, that is an x509 error: "+
			"give it a cluster_ca_certificate or a config_path of its own")
	}
	if cluster, known := target(c); known && fallsBack(c) && r.isOther(cluster) {
		warnings = append(warnings, fmt.Sprintf("is for %s, which has another name than %s. That is right only while renaming it", cluster, r.Cluster))
	}
	for _, finding := range OfConnection(c) {
		if finding.Rule == ExpiringToken {
			warnings = append(warnings, "is not cured of an old token by run: "+finding.Message+". To cure it, run "+FixCommand)
		}
	}
	return warnings
}
