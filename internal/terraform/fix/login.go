package fix

import (
	"slices"

	"github.com/kube-cred/kube-cred/internal/cloud"
	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/edit"
	"github.com/kube-cred/kube-cred/internal/terraform/rules"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

// login is the get-token that is to give a block the credential that it has.
type login struct {
	cloud string
	identity
	// drops are the block's settings that it replaces.
	drops []string
	// keepsEnv is set if it comes from the block's exec, whose env then still counts.
	keepsEnv bool
}

// soleOrigin returns the one attribute that e is, unaltered, whenever it is not empty.
func soleOrigin(e trace.Expr) (trace.Origin, bool) {
	if !e.IsSet() {
		return trace.Origin{}, false
	}
	origins := slices.DeleteFunc(slices.Clone(e.In.Scope.Tree.Apply.Origins(e)), trace.Origin.IsEmpty)
	if len(origins) != 1 || origins[0].Altered || origins[0].Object.Block == nil {
		return trace.Origin{}, false
	}
	return origins[0], true
}

// chooseLogin follows the order in which a cluster takes credentials: a certificate, a token, then exec.
// It returns nil if the block is to keep what it has.
func (c *cure) chooseLogin(conn *access.Connection) *login {
	certificate := conn.Given("client_certificate") != ""
	var drops []string
	if certificate {
		if found := c.aksLogin(conn); found != nil {
			return found
		}
		if !c.isAlwaysEmpty(conn.Settings.Arg("client_certificate")) {
			c.unfixed = &Obstacle{"the block also has a client certificate, which would turn exec off", "remove the certificate, and run fix again"}
			return nil
		}
		drops = []string{"client_certificate", "client_key"}
	}
	var found *login
	switch {
	case conn.Given("token") != "":
		found = c.tokenLogin(conn)
	case conn.Exec == nil:
	case conn.Exec.IsOurs:
		found = c.ownLogin(conn.Exec)
	case conn.Exec.Plugin != "":
		found = c.vendorLogin(conn)
	}
	if found != nil && certificate {
		found.drops = append(found.drops, drops...)
		c.did("removed client_certificate and client_key, which the cluster leaves empty")
	}
	return found
}

// isAlwaysEmpty recognises a client certificate that was copied from an example, for a cluster that issues none.
func (c *cure) isAlwaysEmpty(certificate trace.Expr) bool {
	r, ok := c.soleReading(certificate)
	if !ok {
		return false
	}
	entra, _ := usesEntra(r.Identity())
	return (r.Cluster.Cloud == access.GKE && !issuesCertificate(r.Identity())) || (aksCredential(r) == "user" && entra)
}

func (c *cure) soleReading(e trace.Expr) (access.Reading, bool) {
	if origin, ok := soleOrigin(e); ok {
		if readings := c.Readings([]trace.Origin{origin}); len(readings) == 1 {
			return readings[0], true
		}
	}
	return access.Reading{}, false
}

func (c *cure) tokenLogin(conn *access.Connection) *login {
	token := conn.Settings.Arg("token")
	source, ok := soleOrigin(token)
	if !ok || !access.IsCloudToken(source.Object) || (len(source.When) > 0 && conn.Exec != nil) {
		c.unfixed = &Obstacle{"it cannot tell whose token this is", "replace token with an exec block that logs in as the same identity"}
		return nil
	}
	provider := c.providerOf(source.Object)
	found := &login{cloud: access.GKE, drops: []string{"token"}}
	if source.Object.Block.Labels[0] == "aws_eks_cluster_auth" {
		place := args{flag("cluster-name", c.known(source.Object.Arg("name"), "name", "cluster-name")), flag("region", c.awsRegion(source.Object, provider))}
		found.cloud, found.identity = access.EKS, c.awsIdentity(provider)
		found.flags = append(place, found.flags...)
	} else {
		found.identity = c.googleToken(source.Object, 0)
		c.warnOfScopes(source.Object)
	}
	if conn.Exec != nil {
		c.warn("its exec never ran, because of token; the new one logs in as the token did")
	}

	cluster, _ := conn.Cluster()
	if manager, ok := access.CloudProvider(found.cloud, cluster, c.scope); ok && access.Chosen(manager) != "" && access.Chosen(provider) == "" &&
		!found.flags.has(impersonateFlag) && !rules.Silenced(c.block, rules.IdentityMismatch) {
		c.edits = append(c.edits, edit.Append(c.block.Body(),
			rules.IgnoreComment(rules.IdentityMismatch)+" The token has always been the runner's own, not provider "+manager.Name+"'s.\n")...)
	}
	return found
}

// split parts the flags that say which cluster from those that say who we are.
func (l *login) split() (place, who args) {
	place = args{verbs(l.cloud, cloud.GetTokenName)}
	for _, a := range l.flags {
		if slices.Contains([]string{"cluster-name", "cluster-id", "region", "resource-group", "subscription", "credential"}, a.flag) {
			place = append(place, a)
		} else {
			who = append(who, a)
		}
	}
	return place, who
}
