package rules

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// unreadModule gives one note to a root that has no provider block for a cluster, if a module that could not be read may have one.
func unreadModule(c *access.Configuration) []Finding {
	if slices.ContainsFunc(c.Connections, func(conn *access.Connection) bool { return conn.Scope == c.Root }) {
		return nil
	}
	for _, scope := range c.Scopes {
		for _, block := range scope.Module.Blocks("module") {
			call := trace.Object{Scope: scope, Block: block}
			if c.Spend(1) && !config.IsLocalSource(block.Source) && mayReachCluster(block) &&
				len(trace.Callees(call)) == 0 && mayHaveProviders(call) && !Silenced(block, NotFollowed) {
				return []Finding{*at(NotFollowed, block, nil).
					says("%s is not downloaded and is not a module that kube-cred knows, so any provider block in it was not checked", call).
					cure("run terraform init, then check again")}
			}
		}
	}
	return nil
}

// mayHaveProviders knows that Terraform refuses these arguments on a module with a provider block at any depth.
func mayHaveProviders(call trace.Object) bool {
	for ; call.Block != nil; call = call.Scope.Call {
		if call.Block.Attr("count") != nil || call.Block.Attr("for_each") != nil || call.Block.Attr("depends_on") != nil {
			return false
		}
	}
	return true
}

// mayReachCluster goes by a module's publisher and names. One that they say nothing about may hold anything.
func mayReachCluster(call *config.Block) bool {
	address := config.SourceAddress(call.Source)
	words := strings.FieldsFunc(address+" "+strings.ToLower(call.Name()), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	mentions := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
	}
	forKubernetes := mentions("eks gke aks k8s kubernetes kube helm argocd flux")
	forOtherThings := mentions("vpc vnet network networking subnet subnets dns route53 acm iam irsa identity role kms s3 bucket storage rds sql database label naming")
	publisher, _, _ := strings.Cut(strings.TrimPrefix(address, "github.com/"), "/")
	if slices.Contains([]string{"terraform-aws-modules", "terraform-google-modules", "googlecloudplatform", "cloudposse", "azure", "aws-ia", "hashicorp"}, publisher) {
		return forKubernetes && !forOtherThings
	}
	return forKubernetes || !forOtherThings
}
