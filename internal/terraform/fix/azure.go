package fix

import (
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// azureIdentity uses the ARM_* variables where no flag means just what a setting does, since kube-cred reads them as azurerm does.
func (c *cure) azureIdentity(provider trace.Provider) identity {
	var who identity
	section := provider.Section()
	for _, name := range []string{
		"client_secret", "client_secret_file_path", "client_certificate", "client_certificate_password", "client_id_file_path",
		"oidc_token", "oidc_token_file_path", "oidc_request_url", "oidc_request_token", "ado_pipeline_service_connection_id", "msi_endpoint",
	} {
		c.inEnv(&who, section, name, "ARM_"+strings.ToUpper(name))
	}
	for _, name := range []string{"use_oidc", "use_aks_workload_identity", "use_msi"} {
		switch on := section.Arg(name); {
		case !on.IsSet(), on.Is(false):
		case name == "use_msi" && on.Is(true) && who.needsEnv == "" && !section.Arg("client_certificate_path").IsSet():
			who.flags = append(who.flags, flag("login", config.Quote("msi")), verbs("--use-azurerm-env-vars"))
		default:
			c.inEnv(&who, section, name, "ARM_"+strings.ToUpper(name))
		}
	}
	c.inEnv(&who, section, "metadata_host", "ARM_METADATA_HOSTNAME")
	who.flags = slices.Concat(who.flags,
		c.setting("tenant-id", section.Arg("tenant_id")), c.setting("client-id", section.Arg("client_id")),
		c.setting("client-certificate", section.Arg("client_certificate_path")), c.setting("environment", section.Arg("environment")))
	return who
}

func (c *cure) azurePlace(cluster access.Cluster, provider trace.Provider) args {
	if cluster.Block.Labels[0] == "azapi_resource" {
		// The parent's ID is /subscriptions/ID/resourceGroups/NAME.
		parts := `split("/", ` + c.field(cluster, "parent_id", "resource-group-id") + ")"
		return args{flag("resource-group", parts+"[4]"), flag("subscription", parts+"[2]")}
	}
	return args{flag("resource-group", c.field(cluster, "resource_group_name", "resource-group")), flag("subscription", c.azureSubscription(provider))}
}

func (c *cure) azureSubscription(provider trace.Provider) string {
	if id := provider.Arg("subscription_id"); isGiven(id) && !isOptional(id) {
		return c.text(id, "subscription")
	}
	return c.providerData(provider, "azurerm_client_config", "subscription_id")
}

// aksEndpoint returns the flags that make describe give the same name as an attribute.
func (c *cure) aksEndpoint(r access.Reading) (flags args, known bool) {
	switch {
	case r.Field() == "host", r.Field() == "server", r.Path == "private_fqdn":
		return nil, true
	case r.Path != "fqdn" || !r.Identity().IsManaged() || r.Identity().Scope.Module.IsSummary:
		return nil, false
	}
	switch private := r.Identity().Arg("private_cluster_enabled"); {
	case !private.IsSet(), private.Is(false):
		return nil, true
	case private.Is(true):
		return args{verbs("--public-fqdn")}, true
	default:
		return args{when(operand(c.text(private, "private-cluster"))+" == true", args{verbs("--public-fqdn")})}, true
	}
}

// aksCredential returns --credential's value for an attribute that holds one of a cluster's own credentials, or "".
func aksCredential(r access.Reading) string {
	if r.Cluster.Cloud != access.AKS || r.Altered {
		return ""
	}
	source := r.Path
	if access.IsCredentialAction(r.Object) {
		source, _ = r.Object.Arg("action").Text()
	}
	switch source = strings.ToLower(source); {
	case strings.HasPrefix(source, "kube_admin_config"), source == "listclusteradmincredential":
		return "admin"
	case strings.HasPrefix(source, "kube_config"), source == "listclusterusercredential":
		return "user"
	}
	return ""
}

// aksChoice is one of a cluster's own credentials, or a choice between the two.
type aksChoice struct {
	access.Reading
	// kind is --credential's value. If condition is set, that is while it holds, and otherwise it is the other one.
	kind      string
	condition trace.Expr
}

func (c *cure) aksChoiceOf(e trace.Expr) (aksChoice, bool) {
	if r, ok := c.soleReading(e); ok {
		return aksChoice{Reading: r, kind: aksCredential(r)}, aksCredential(r) != ""
	}
	origins := c.Apply.Origins(e)
	readings := c.Readings(origins)
	if len(origins) != 2 || len(readings) != 2 ||
		slices.ContainsFunc(readings, func(r access.Reading) bool { return r.Unclear || len(r.When) != 1 || aksCredential(r) == "" }) {
		return aksChoice{}, false
	}
	yes, no := readings[0], readings[1]
	condition := yes.When[0].Expr
	_, unknown := c.Unknown(condition)
	_, awaited := c.Waiting(condition)
	unknown = unknown || awaited != "" || slices.ContainsFunc(access.Objects(c.Plan.Origins(condition)), func(o trace.Origin) bool {
		return o.Object.Block.Type == "resource"
	})
	return aksChoice{yes, aksCredential(yes), condition}, !unknown && yes.When[0].Want && no.When[0] == trace.Condition{Expr: condition} &&
		yes.Object.Scope == no.Object.Scope && c.providerOf(yes.Object) == c.providerOf(no.Object) &&
		yes.Identity() == no.Identity() && aksCredential(yes) != aksCredential(no)
}

func (c *cure) aksLogin(conn *access.Connection) *login {
	choice, ok := c.aksChoiceOf(conn.Settings.Arg("client_certificate"))
	if !ok {
		return nil
	}
	entra, sure := usesEntra(choice.Identity())
	switch mayBeUser := choice.kind == "user" || choice.condition.IsSet(); {
	case mayBeUser && entra && !choice.condition.IsSet():
		return nil
	case mayBeUser && conn.Exec != nil && (entra || !sure):
		c.leave("remove the one that is not meant, and run fix again", "it has both exec and a certificate, which is empty if the cluster uses Entra ID")
	}
	kind := config.Quote(choice.kind)
	if choice.condition.IsSet() {
		other := map[string]string{"admin": "user", "user": "admin"}[choice.kind]
		kind = operand(c.text(choice.condition, "credential-condition")) + " ? " + kind + " : " + config.Quote(other)
	}
	found := &login{cloud: access.AKS, identity: c.azureIdentity(c.providerOf(choice.Object))}
	found.flags = slices.Concat(args{flag("credential", kind)}, c.placeOf(choice.Identity()), found.flags)
	for _, name := range []string{"client_certificate", "client_key", "username", "password", "token"} {
		if c.isPartOf(conn.Settings.Arg(name), choice) {
			found.drops = append(found.drops, name)
		} else if conn.Given(name) != "" {
			c.leave("remove the one that is not meant, and run fix again", "it has a %s beside the cluster's own certificate", name)
		}
	}
	return found
}

// isPartOf reports whether a setting comes from the same cluster as a certificate, and is chosen in the same way.
func (c *cure) isPartOf(e trace.Expr, certificate aksChoice) bool {
	if r, ok := c.soleReading(e); ok {
		return r.Identity() == certificate.Identity()
	}
	other, ok := c.aksChoiceOf(e)
	return ok && other.Identity() == certificate.Identity() && other.kind == certificate.kind && trace.Same(other.condition, certificate.condition)
}

// usesEntra reports whether a cluster takes Entra ID's tokens, and so has no user certificate.
func usesEntra(cluster access.Cluster) (uses, sure bool) {
	if !cluster.Is("resource", "azurerm_kubernetes_cluster") || cluster.Scope.Module.IsSummary {
		return false, false
	}
	settings, complete := cluster.Section().Sections("azure_active_directory_role_based_access_control")
	// azurerm 2 has the same settings one level down.
	outer, outerComplete := cluster.Section().Sections("role_based_access_control")
	for _, control := range outer {
		inner, innerComplete := control.Sections("azure_active_directory")
		settings, complete = append(settings, inner...), complete && innerComplete
	}
	return len(settings) > 0, complete && outerComplete
}

// aksObstacle says why a setting that holds one of a cluster's own credentials did not become --credential, or returns nil.
func aksObstacle(setting string, r access.Reading) *Obstacle {
	switch entra, _ := usesEntra(r.Identity()); {
	case aksCredential(r) == "":
	case setting == "client_certificate" && len(r.When) > 0:
		return &Obstacle{
			"its client_certificate is chosen in a way that a plan may not know, or that --credential cannot repeat",
			"choose between kube_admin_config and kube_config by one condition on a variable, and run fix again",
		}
	case aksCredential(r) == "user" && entra:
		return &Obstacle{
			"its " + setting + " comes from kube_config, which has no credential since " + r.Identity().String() + " uses Entra ID",
			"give the block an exec, or take the certificate from kube_admin_config, and run fix again",
		}
	case setting == "token" || setting == "password" || setting == "username":
		return &Obstacle{
			"it logs in with the cluster's local password, and --credential " + aksCredential(r) + " shows the certificate too, which the cluster may know as another user",
			"if that user will do, give the block the same account's client_certificate and client_key, and run fix again",
		}
	}
	return nil
}
