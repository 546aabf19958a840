package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// FixCommand is the cure for most findings.
const FixCommand = "kube-cred terraform fix"

// OfConnection returns the findings on a provider block that no comment silences.
func OfConnection(c *access.Connection) []Finding {
	var findings []Finding
	for _, check := range []func(*access.Connection) *Finding{unknownHost, expiringToken, execDisabled, execMismatch, vendorPlugin, notFollowed} {
		if finding := check(c); finding != nil && !Silenced(c.Block, finding.Rule) {
			finding.Provider = c.Name()
			findings = append(findings, *finding)
		}
	}
	return findings
}

// at starts a finding on an argument, or on its block if that is nil.
func at(rule Rule, block *config.Block, attr *config.Attr) *Finding {
	file, start := block.File, block.Range.Start
	if attr != nil {
		file, start = attr.File, attr.Range.Start
	}
	return &Finding{Rule: rule, Source: file, File: file.Path, Line: file.Line(start)}
}

func (f *Finding) says(format string, args ...any) *Finding {
	f.Message = fmt.Sprintf(format, args...)
	return f
}

func (f *Finding) cure(format string, args ...any) *Finding {
	f.Cure = fmt.Sprintf(format, args...)
	return f
}

func unknownHost(c *access.Connection) *Finding {
	name, outcome := "host", "the provider dials localhost"
	reading, exposed := c.Host.Exposed()
	if !exposed {
		name, outcome = "cluster_ca_certificate", "the provider cannot verify the cluster"
		if reading, exposed = c.CA.Exposed(); !exposed {
			return nil
		}
	}
	if c.Type == "helm" {
		outcome += ", and Helm takes its releases for gone"
	}
	finding := at(UnknownHost, c.Block, c.Settings.Attr(name)).cure("run: %s", FixCommand)
	switch reading.Exposure {
	case access.OnAnyChange:
		return finding.says("%s comes from %s, which waits for %s. On any change to that, the plan does not know it and %s",
			name, reading.Cluster, cmp.Or(access.Dependency(reading.Cluster.Object), access.DirectResource(reading.Cluster.Object)), outcome)
	case access.Stale:
		return finding.says("%s comes from %s, which reads a cluster that this configuration manages. On replacement the apply still gets the old one, "+
			"and on creation there is none to read", name, reading.Cluster)
	default:
		return finding.says("%s comes from %s. On replacement of the cluster, the plan does not know it and %s", name, reading.Cluster, outcome)
	}
}

func expiringToken(c *access.Connection) *Finding {
	source, expires := c.ExpiringToken()
	if !expires {
		return nil
	}
	finding := at(ExpiringToken, c.Block, c.Settings.Attr("token")).cure("run: %s", FixCommand)
	lifetime := "an hour"
	switch {
	case !access.IsCloudToken(source):
		return finding.says("token comes from %s and is not renewed. If it expires before the apply ends, the cluster answers Unauthorized", source)
	case source.Block.Labels[0] == "aws_eks_cluster_auth":
		lifetime = "15 minutes"
	}
	if source.Block.Type == "ephemeral" {
		return finding.says("token comes from %s and lasts %s. An apply that takes longer gets Unauthorized", source, lifetime)
	}
	return finding.says("token comes from %s and lasts %s. A saved plan that is applied later, or a long apply, gets Unauthorized", source, lifetime)
}

func execDisabled(c *access.Connection) *Finding {
	name := c.Given("token", "client_certificate")
	if c.Exec == nil || c.Exec.Opaque || name == "" || mayBeEmpty(c.Settings.Arg(name)) {
		return nil
	}
	return at(ExecDisabled, c.Block, c.Settings.Attr(name)).
		says("%s stands beside exec. The client takes it, and never runs the plugin", name).cure("remove %s, or else exec", name)
}

// mayBeEmpty recognises a block that chooses between a token and exec.
func mayBeEmpty(e trace.Expr) bool {
	return slices.ContainsFunc(e.In.Scope.Tree.Apply.Origins(e), func(origin trace.Origin) bool {
		return origin.Object.Block == nil && len(origin.When) > 0 && origin.IsEmpty()
	})
}

func execMismatch(c *access.Connection) *Finding {
	provider, setting := c.Mismatch()
	if setting == "" || execDisabled(c) != nil {
		return nil
	}
	return at(IdentityMismatch, c.Block, cmp.Or(c.Exec.Section.Attr("args"), c.Exec.Section.Attr("command"))).
		says("provider %s (%s) sets %s, which exec does not see. The cluster is shown whoever the runner is, who may have no access to it",
			provider.Name, provider.Position(), setting).
		cure("repeat %s in exec's args or env; or, if the runner's own identity is meant, add to the block: %s", setting, IgnoreComment(IdentityMismatch))
}

func vendorPlugin(c *access.Connection) *Finding {
	if c.Exec == nil || c.Exec.Plugin == "" {
		return nil
	}
	return at(VendorPlugin, c.Block, c.Exec.Section.Attr("command")).
		says("every runner needs %s on its PATH", c.Exec.Plugin).cure("install it there, or call kube-cred %s get-token in its place", c.Exec.Cloud)
}

func notFollowed(c *access.Connection) *Finding {
	const byHand = "if it leads to a cluster that this configuration manages, follow a recipe in docs/terraform.md"
	if c.Opaque {
		return at(NotFollowed, c.Block, c.Block.Attr("kubernetes")).says("the kubernetes settings are generated, and were not checked").cure(byHand)
	}
	if c.IsExposed() {
		return nil
	}
	for _, name := range []string{"host", "cluster_ca_certificate"} {
		origin := map[string]*trace.Origin{"host": c.Host.Untraced, "cluster_ca_certificate": c.CA.Untraced}[name]
		if origin == nil {
			continue
		}
		finding := at(NotFollowed, c.Block, c.Settings.Attr(name)).cure(byHand)
		switch block := origin.Object.Block; {
		case block == nil:
			return finding.says("%s comes from %s, which is not defined here", name, origin.Expr.References()[0].Address())
		case block.Type != "module":
			return finding.says("%s comes from %s, which is no EKS, GKE or AKS cluster. A plan that replaces it may dial localhost", name, origin.Object)
		case len(trace.Callees(origin.Object)) == 0 && !config.IsLocalSource(block.Source):
			return finding.says("%s comes from %s, which is not downloaded and is not a module that kube-cred knows", name, origin.Object).
				cure("run terraform init, then check again")
		default:
			return finding.says("%s comes from an output of %s that could not be followed", name, origin.Object)
		}
	}
	for _, name := range []string{"config_path", "config_paths", "kubeconfig_path", "kubeconfig_raw"} {
		for _, origin := range access.Objects(c.Scope.Tree.Plan.Origins(c.Settings.Arg(name))) {
			if kind := origin.Object.Block.Type; !c.Host.IsSet() && (kind == "resource" || kind == "module") {
				return at(NotFollowed, c.Block, c.Settings.Attr(name)).
					says("the kubeconfig comes from %s, and was not checked", origin.Object).cure(byHand)
			}
		}
	}
	return nil
}
