package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

func (c *cure) awsIdentity(provider trace.Provider) identity {
	var who identity
	section := provider.Section()
	keys := section.Arg("access_key")
	if isGiven(keys) {
		if isGiven(section.Arg("token")) && !isOptional(section.Arg("token")) {
			c.inEnv(&who, section, "access_key", "AWS_ACCESS_KEY_ID")
		} else {
			c.inEnv(&who, section, "access_key", "AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN")
		}
		c.inEnv(&who, section, "secret_key", "AWS_SECRET_ACCESS_KEY")
		c.inEnv(&who, section, "token", "AWS_SESSION_TOKEN")
	}
	switch profile := section.Arg("profile"); {
	case !isGiven(keys):
		who.flags = c.setting("profile", profile)
	case isOptional(keys) && isGiven(profile):
		// The provider's keys beat its profile, where --profile would beat the keys.
		who.flags = args{when("!("+isPresent(c.text(keys, "AWS_ACCESS_KEY_ID"))+")", c.setting("profile", profile))}
	}
	who.flags = slices.Concat(who.flags,
		c.settings("config-file", section.Arg("shared_config_files")),
		c.settings("credentials-file", section.Arg("shared_credentials_files")),
		c.setting("credentials-file", section.Arg("shared_credentials_file")),
		c.awsRoles(provider),
		c.setting("ca-bundle", section.Arg("custom_ca_bundle")))

	if web, complete := section.Sections("assume_role_with_web_identity"); len(web) > 0 || !complete {
		c.leave("set AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE on the runner instead, and run fix again",
			"provider %s has assume_role_with_web_identity, which no flag repeats", provider.Name)
	}
	c.warnOfSettings(provider, "AWS_ENDPOINT_URL_EKS and AWS_ENDPOINT_URL_STS", "endpoints")
	if fips := section.Arg("use_fips_endpoint"); !fips.Is(false) {
		c.warnOfSettings(provider, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint")
	}
	c.warnOfSettings(provider, "HTTPS_PROXY", "https_proxy", "http_proxy")
	return who
}

func (c *cure) awsRoles(provider trace.Provider) args {
	roles, complete := provider.Section().Sections("assume_role")
	roles = slices.DeleteFunc(roles, func(role trace.Section) bool { return !isGiven(role.Arg("role_arn")) })
	if dynamic := provider.Section().Dynamic("assume_role"); len(dynamic) == 1 && len(roles) == 0 {
		return c.awsDynamicRole(provider, dynamic[0])
	}
	if !complete {
		c.leave(byHand, "the assume_role blocks of provider %s are generated", provider.Name)
	}
	var flags args
	for i, role := range roles {
		if len(roles) > 1 && isOptional(role.Arg("role_arn")) {
			c.leave(byHand, "provider %s has a chain of roles in which one is optional", provider.Name)
		}
		if i == len(roles)-1 {
			return append(flags, c.awsRole(provider, role)...)
		}
		for _, attr := range role.Attrs() {
			if attr.Name != "role_arn" && attr.Name != "duration" && attr.Name != "session_name" && role.Arg(attr.Name).IsSet() {
				c.leave(byHand, "provider %s sets %s on a role in the middle of a chain, and --via-role-arn takes no options", provider.Name, attr.Name)
			}
		}
		if role.Arg("session_name").IsSet() {
			c.warn("the session_name of a role in the middle of provider %s's chain is not repeated", provider.Name)
		}
		flags = append(flags, flag("via-role-arn", c.text(role.Arg("role_arn"), "via-role-arn")))
	}
	return flags
}

func (c *cure) awsRole(provider trace.Provider, role trace.Section) args {
	if !isGiven(role.Arg("role_arn")) {
		c.leave("give it one or remove it, and run fix again", "an assume_role block of provider %s has no role_arn", provider.Name)
		return nil
	}
	arn := c.text(role.Arg("role_arn"), "role-arn")
	session := role.Arg("session_name")
	if varies(session) {
		session = trace.Expr{}
		c.warn("the session_name of provider %s's role changes with each run, and is not repeated", provider.Name)
	}
	flags := slices.Concat(args{flag("role-arn", arn)},
		c.setting("role-session-name", session), c.setting("external-id", role.Arg("external_id")),
		c.setting("source-identity", role.Arg("source_identity")), c.setting("role-duration", role.Arg("duration")))
	if seconds := role.Arg("duration_seconds"); seconds.IsSet() {
		flags = append(flags, flag("role-duration", `format("%ds", `+c.text(seconds, "role-duration")+")"))
	}
	if tags := role.Arg("tags"); tags.IsSet() {
		flags = append(flags, arg{list: fmt.Sprintf(`[for key, value in %s : "--session-tag=${key}=${value}"]`, c.orEmpty(tags, "session-tags", "{}"))})
	}
	for _, name := range []string{"policy", "policy_arns", "transitive_tag_keys"} {
		if role.Arg(name).IsSet() {
			c.warn("the %s of provider %s's role is not repeated; the cluster sees the same role without it", name, provider.Name)
		}
	}
	if isOptional(role.Arg("role_arn")) {
		return args{when(isPresent(arn), flags)}
	}
	return flags
}

// awsDynamicRole takes the usual way to make a role optional: for_each = CONDITION ? [ITEM] : [].
func (c *cure) awsDynamicRole(provider trace.Provider, dynamic *config.Nested) args {
	each, content := provider.Expr(dynamic.Attr("for_each")), dynamic.Blocks("content")
	choice, isChoice := each.Node.(*hclsyntax.ConditionalExpr)
	size := func(node hclsyntax.Expression) int {
		if list, ok := node.(*hclsyntax.TupleConsExpr); ok {
			return len(list.Exprs)
		}
		return -2
	}
	if !isChoice || size(choice.TrueResult)+size(choice.FalseResult) != 1 || min(size(choice.TrueResult), size(choice.FalseResult)) < 0 ||
		len(content) != 1 || dynamic.Attr("iterator") != nil {
		c.leave(byHand, "the assume_role blocks of provider %s are generated", provider.Name)
		return nil
	}
	condition, item := operand(c.text(each.With(choice.Condition), "role-condition")), choice.TrueResult
	if size(item) == 0 {
		condition, item = "!"+condition, choice.FalseResult
	}
	// The content is read again with the item in the iterator's place.
	object := "{\n"
	for _, attr := range content[0].Attrs() {
		object += attr.Name + " = " + provider.Expr(attr).Source() + "\n"
	}
	object = strings.ReplaceAll(object+"}", "assume_role.value", operand(each.With(item.(*hclsyntax.TupleConsExpr).Exprs[0]).Source()))
	role := provider.Scope.Parse(object)
	body, parses := role.Node.(*hclsyntax.ObjectConsExpr)
	if !parses || strings.Contains(object, "assume_role.key") {
		c.leave(byHand, "the assume_role blocks of provider %s are generated", provider.Name)
		return nil
	}
	return args{when(condition, c.awsRole(provider, trace.Section{Body: config.ObjectBody(role.File, body), In: role.In}))}
}

// awsRegion returns the region of a cluster or of a token's data source: its own, or else its provider's.
func (c *cure) awsRegion(o trace.Object, provider trace.Provider) string {
	own, inherited := o.Arg("region"), provider.Arg("region")
	if isGiven(own) && !isOptional(own) {
		return c.known(own, "region", "region")
	}
	var region string
	if isGiven(inherited) && !isOptional(inherited) {
		region = c.text(inherited, "region")
	} else {
		// Version 6 renamed the attribute, and warns of the old name.
		attribute := "name"
		if _, constraint, _ := c.Root.Module.Requirement("aws"); !config.Admits(constraint, "0", "6") {
			attribute = "region"
		}
		region = c.providerData(provider, "aws_region", attribute)
	}
	if isGiven(own) {
		return "coalesce(" + c.text(own, "cluster-region") + ", " + region + ")"
	}
	return region
}
