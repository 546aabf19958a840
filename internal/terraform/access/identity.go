package access

import (
	"slices"

	"github.com/kube-cred/kube-cred/internal/cloud"
	"github.com/kube-cred/kube-cred/internal/cloud/all"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// CloudProvider returns the configuration that manages or reads a cluster. For a zero cluster it is the scope's default one for the cloud.
func CloudProvider(cloudName string, cluster Cluster, scope *trace.Scope) (trace.Provider, bool) {
	if cluster.Cloud == cloudName {
		return trace.ProviderOf(cluster.Object)
	}
	return scope.Provider(map[string]string{EKS: "aws", GKE: "google", AKS: "azurerm"}[cloudName])
}

// Chosen returns the setting with which a cloud's provider block chooses an identity, or "". No plugin sees such a setting.
func Chosen(provider trace.Provider) string {
	section := provider.Section()
	for _, name := range []string{"assume_role", "assume_role_with_web_identity"} {
		roles, complete := section.Sections(name)
		if !complete || slices.ContainsFunc(roles, func(role trace.Section) bool { return role.Arg("role_arn").IsSet() }) {
			return name
		}
	}
	if external, complete := section.Sections("external_credentials"); len(external) > 0 || !complete {
		return "external_credentials"
	}
	for _, name := range []string{
		"access_key", "profile", "shared_credentials_file", "shared_credentials_files", "shared_config_files",
		"impersonate_service_account", "access_token", "credentials",
		"client_id", "client_id_file_path", "client_secret", "client_secret_file_path", "client_certificate", "client_certificate_path",
		"use_msi", "use_oidc", "use_aks_workload_identity",
	} {
		value := section.Arg(name)
		if text, constant := value.Text(); value.IsSet() && (!constant || (text != "" && text != "false")) && (name != "profile" || text != "default") {
			return name
		}
	}
	return ""
}

// choosesIdentity reports whether a flag, by our name for it, says who we are rather than where the cluster is or what it is shown.
func choosesIdentity(row cloud.Flag) bool {
	return row.Is(cloud.Identity|cloud.Secret) && !slices.Contains([]string{"subscription", "tenant-id", "credential"}, row.Name) || row.Name == "lookup-role-arn"
}

// Lacks returns the provider's setting that a call has no counterpart for, or "".
func (c Call) Lacks(provider trace.Provider) string {
	setting := Chosen(provider)
	if c.Partial {
		return ""
	}
	for _, row := range FlagTable(c.Cloud) {
		// The provider's own profile is only what it assumes its role from.
		isBase := setting == "assume_role" && row.Name == "profile" && c.SameValue(c.Flags[row.Name], provider.Arg("profile"))
		if c.Flags.Has(row.Name) && choosesIdentity(row) && !isBase && (row.Default == "" || c.Flags[row.Name] != row.Default) {
			return ""
		}
	}
	return setting
}

// Mismatch returns the cloud's provider block and its setting, if that chooses an identity and the connection's exec has none.
func (c *Connection) Mismatch() (trace.Provider, string) {
	if c.Exec == nil || c.Exec.Cloud == "" {
		return trace.Provider{}, ""
	}
	env, complete := c.Exec.Env()
	variables := all.Named(c.Exec.Cloud).Info().Variables
	known := slices.Concat(variables.Names, variables.Paths, variables.Files, variables.Credentials, variables.AsFlags,
		[]string{"ARM_USE_MSI", "ARM_USE_OIDC", "ARM_USE_AKS_WORKLOAD_IDENTITY"})
	cluster, _ := c.Cluster()
	provider, found := CloudProvider(c.Exec.Cloud, cluster, c.Scope)
	if !found || !complete || slices.ContainsFunc(known, func(name string) bool { return env.Attr(name) != nil }) {
		return trace.Provider{}, ""
	}
	return provider, c.Exec.Lacks(provider)
}

// CallOf returns the flags of one of our own invocations, without the values of secret ones.
func CallOf(invocation *cloud.Invocation) Call {
	call := Call{Command: &Command{}, Cloud: invocation.Cloud.Info().Name, Flags: Flags{}}
	for _, row := range invocation.Flags() {
		if words := row.Value.Words(); len(words) > 0 && row.Is(cloud.Secret) {
			call.Flags[row.Name] = ""
		} else if len(words) > 0 {
			call.Flags[row.Name] = words[0]
		}
	}
	return call
}
