package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

const (
	impersonateFlag = "impersonate-service-account"
	// A provider's access_token may come from a data source on another provider, and so on, but not for long.
	maxImpersonations = 4
)

func (c *cure) googleIdentity(provider trace.Provider, depth int) identity {
	var who identity
	section := provider.Section()
	token, credentials := section.Arg("access_token"), section.Arg("credentials")
	if source, ok := soleOrigin(token); ok && access.IsCloudToken(source.Object) && depth < maxImpersonations {
		if c.mayBeEmpty(token) {
			c.leave("set impersonate_service_account in its place, which may be null, and run fix again",
				"provider %s takes its access_token from %s only under a condition", provider.Name, source.Object)
		}
		who = c.googleToken(source.Object, depth+1)
	} else if isGiven(token) {
		c.inEnv(&who, section, "access_token", "GOOGLE_OAUTH_ACCESS_TOKEN")
	} else if path := keyFile(credentials); path.IsSet() {
		who.flags = args{flag("credentials-file", c.text(path, "credentials-file"))}
	} else {
		// It may be a path or the key itself, and the variable takes both.
		c.inEnv(&who, section, "credentials", "GOOGLE_CREDENTIALS", "GOOGLE_OAUTH_ACCESS_TOKEN")
	}
	if isGiven(token) && isGiven(credentials) {
		c.leave("remove one of them, and run fix again", "provider %s sets both access_token and credentials", provider.Name)
	}
	if external, complete := section.Sections("external_credentials"); len(external) > 0 || !complete {
		c.leave("put the same federation in a credentials file that GOOGLE_APPLICATION_CREDENTIALS names instead, and run fix again",
			"provider %s has external_credentials, which no flag repeats", provider.Name)
	}
	c.impersonate(&who, section.Arg("impersonate_service_account_delegates"), section.Arg("impersonate_service_account"))
	c.warnOfSettings(provider, "GOOGLE_CONTAINER_CUSTOM_ENDPOINT", "container_custom_endpoint")
	return who
}

// googleToken returns the identity whose token a data source or ephemeral resource gives.
func (c *cure) googleToken(source trace.Object, depth int) identity {
	who := c.googleIdentity(c.providerOf(source), depth)
	c.impersonate(&who, source.Arg("delegates"), source.Arg("target_service_account"))
	return who
}

// warnOfScopes knows that a cluster sees a service account as a number unless its token has the email scope, as get-token's always does.
func (c *cure) warnOfScopes(source trace.Object) {
	scopes := source.Arg("scopes")
	if !scopes.IsSet() {
		scopes = c.providerOf(source).Arg("scopes")
	}
	if scopes.IsSet() && !strings.Contains(c.Apply.Definition(scopes).Source(), "email") {
		c.warn("its token may lack the userinfo.email scope, so RBAC that names a service account by number must now name it by email")
	}
}

// impersonate adds an account to the end of the identity's chain.
func (c *cure) impersonate(who *identity, delegates, account trace.Expr) {
	if !isGiven(account) {
		return
	}
	earlier := slices.IndexFunc(who.flags, func(a arg) bool { return a.flag == impersonateFlag })
	if earlier < 0 && !delegates.IsSet() {
		who.flags = append(who.flags, c.setting(impersonateFlag, account)...)
		return
	}
	var chain []string
	if earlier >= 0 {
		if who.flags[earlier].list != "" {
			c.leave(byHand, "it impersonates one account through another that is optional")
			return
		}
		chain = append(chain, "["+who.flags[earlier].words[1]+"]")
		who.flags = slices.Delete(who.flags, earlier, earlier+1)
	}
	if delegates.IsSet() {
		chain = append(chain, "[for delegate in "+c.orEmpty(delegates, "delegates", "[]")+" : basename(delegate)]")
	}
	last := c.text(account, impersonateFlag)
	joined := flag(impersonateFlag, fmt.Sprintf(`join(",", concat(%s, [%s]))`, strings.Join(chain, ", "), last))
	if isOptional(account) {
		joined = when(isPresent(last), args{joined})
		joined.flag = impersonateFlag
	}
	who.flags = append(who.flags, joined)
}

// keyFile returns the path in a provider's credentials, if they surely are one or are read from one.
func keyFile(credentials trace.Expr) trace.Expr {
	if !isGiven(credentials) {
		return trace.Expr{}
	}
	defined := credentials.In.Scope.Tree.Apply.Definition(credentials)
	switch node := defined.Node.(type) {
	case *hclsyntax.FunctionCallExpr:
		if node.Name == "file" && len(node.Args) == 1 {
			return defined.With(node.Args[0])
		}
	case *hclsyntax.TemplateExpr:
		if strings.HasSuffix(defined.Source(), `.json"`) {
			return credentials
		}
	}
	return trace.Expr{}
}

func (c *cure) googleProject(cluster access.Cluster, provider trace.Provider) string {
	own, inherited := cluster.Arg("project"), provider.Arg("project")
	switch {
	case isGiven(own) && (!isOptional(own) || !isGiven(inherited)):
		return c.field(cluster, "project", "project")
	case isGiven(own):
		return "coalesce(" + c.text(own, "cluster-project") + ", " + c.text(inherited, "project") + ")"
	case isGiven(inherited) && !isOptional(inherited):
		return c.text(inherited, "project")
	}
	// That data source puts an access token in the state, so it is used only where there is one already.
	for _, scope := range []*trace.Scope{c.scope, provider.Scope} {
		if slices.ContainsFunc(scope.Module.Blocks("data"), func(data *config.Block) bool { return data.Labels[0] == "google_client_config" }) {
			return c.providerData(provider, "google_client_config", "project")
		}
	}
	c.leave("set project on the cluster or in its provider block, and run fix again", "nothing in the configuration names the project of %s", cluster)
	return "null"
}

func (c *cure) googleLocation(cluster access.Cluster) string {
	for _, name := range []string{"location", "zone", "region"} {
		if isGiven(cluster.Arg(name)) {
			return c.field(cluster, name, "location")
		}
	}
	// Whether the provider's zone or its region applies depends on its version, and on the environment.
	c.leave("set location on the cluster to where it is, and run fix again", "%s has no location of its own", cluster)
	return "null"
}

// gkeEndpoint returns --endpoint's value for an attribute, which is "" for the cluster's default.
func gkeEndpoint(r access.Reading) (kind string, known bool) {
	switch {
	case r.Path == "endpoint":
		return "", true
	case strings.HasSuffix(r.Path, "dns_endpoint_config.endpoint"):
		return "dns", true
	}
	kind, _, _ = strings.Cut(r.Field(), "_endpoint")
	return kind, r.Field() == "private_endpoint" || r.Field() == "public_endpoint"
}

// issuesCertificate reports whether a GKE cluster may have a client certificate. It has none unless it asks for one.
func issuesCertificate(cluster access.Cluster) bool {
	if !cluster.IsManaged() || cluster.Scope.Module.IsSummary {
		return true
	}
	auths, complete := cluster.Section().Sections("master_auth")
	return !complete || slices.ContainsFunc(auths, func(auth trace.Section) bool {
		settings, complete := auth.Sections("client_certificate_config")
		return !complete || slices.ContainsFunc(settings, func(s trace.Section) bool { return !s.Arg("issue_client_certificate").Is(false) })
	})
}
