package fix

import (
	"slices"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// providerOf returns the configuration that a cluster or a token is read with.
func (c *cure) providerOf(o trace.Object) trace.Provider {
	provider, found := trace.ProviderOf(o)
	if !found {
		c.leave(byHand, "the provider configuration of %s is under for_each, or is not defined", o)
	}
	return provider
}

// identityOf returns how to be who a provider configuration is.
func (c *cure) identityOf(cloud string, provider trace.Provider) identity {
	switch cloud {
	case access.EKS:
		return c.awsIdentity(provider)
	case access.GKE:
		return c.googleIdentity(provider, 0)
	}
	return c.azureIdentity(provider)
}

// placeOf returns the flags that name a cluster.
func (c *cure) placeOf(cluster access.Cluster) args {
	name := flag("cluster-name", c.field(cluster, "name", "cluster-name"))
	provider := c.providerOf(cluster.Object)
	switch cluster.Cloud {
	case access.EKS:
		return args{name, flag("region", c.awsRegion(cluster.Object, provider))}
	case access.GKE:
		return args{name, flag("project", c.googleProject(cluster, provider)), flag("location", c.googleLocation(cluster))}
	}
	return append(args{name}, c.azurePlace(cluster, provider)...)
}

// lookupIdentity is identityOf for describe, which data "external" can give no variables.
func (c *cure) lookupIdentity(cloud string, provider trace.Provider) args {
	who := c.identityOf(cloud, provider)
	if who.needsEnv != "" {
		c.leave("set it in the runner's environment instead, and run fix again",
			`provider %s sets %s, which a lookup could get only through its environment, and data "external" sets none`, provider.Name, who.needsEnv)
	}
	return who.flags
}

// warnOfSettings names the provider's settings that kube-cred takes only from the environment.
func (c *cure) warnOfSettings(provider trace.Provider, instead string, names ...string) {
	section := provider.Section()
	if i := slices.IndexFunc(names, func(name string) bool { return section.Arg(name).IsSet() || len(section.Blocks(name)) > 0 }); i >= 0 {
		c.warn("provider %s sets %s, which kube-cred does not see: set %s on the runner", provider.Name, names[i], instead)
	}
}
