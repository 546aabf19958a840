package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/edit"
	"github.com/kube-cred/kube-cred/internal/terraform/rules"
	"github.com/kube-cred/kube-cred/internal/terraform/trace"
)

const lookupComment = "# The cluster as it is now, for plans. The arguments go through a local so that every plan reads it.\n"

// lookUp makes a plan take the host and the CA from describe.
func (c *cure) lookUp(conn *access.Connection) {
	_, hostExposed := conn.Host.Exposed()
	_, caExposed := conn.CA.Exposed()
	var cluster access.Cluster
	for _, s := range []access.Setting{conn.Host, conn.CA} {
		if _, exposed := s.Exposed(); !exposed {
			continue
		}
		origins := slices.DeleteFunc(slices.Clone(c.Apply.Origins(s.Expr)), trace.Origin.IsEmpty)
		for _, r := range s.Apply {
			if cluster.Block == nil {
				cluster = r.Identity()
			}
			if r.Altered {
				c.leave(byHand, "it computes its host or CA from that of %s, which a lookup cannot repeat", r.Cluster)
			}
			if r.Identity() != cluster || len(origins) != len(s.Apply) {
				c.leave(byHand, "its host or CA may come from %s or from elsewhere, and a lookup names one cluster", cluster)
			}
		}
	}
	if cluster.Block == nil {
		c.leave("write it as terraform.applying ? CLUSTER : LOOKUP", "it takes the cluster's address at plan, and something else at apply")
	}
	if caExposed && slices.ContainsFunc(conn.CA.Apply, func(r access.Reading) bool {
		return !slices.Contains([]string{"data", "cluster_ca_certificate", "certificate-authority-data"}, r.Field())
	}) {
		c.leave(byHand, "its cluster_ca_certificate is not the cluster's CA")
	}
	if c.obstacle != nil {
		return
	}

	guarded := len(c.guarded)
	line := append(args{c.describeVerbs(conn.Exec, cluster.Cloud)}, c.placeOf(cluster)...)
	if hostExposed {
		line = append(line, c.endpointFlags(conn.Host.Apply)...)
	}
	provider := c.providerOf(cluster.Object)
	if cluster.Cloud == access.EKS {
		line = append(line, flag("expect-account", c.providerData(provider, "aws_caller_identity", "account_id")))
	}
	if len(c.guarded) > guarded {
		c.leave("give it from a variable or a local, and run fix again", "what names %s has no value while it is switched off, and a lookup needs one", cluster)
	}
	line = append(line, c.lookupIdentity(cluster.Cloud, provider)...)
	c.checkProgram(line)
	result := c.declareLookup(cluster, line) + ".result."
	if hostExposed {
		c.replace(conn.Settings, "host", "terraform.applying ? "+operand(c.applied(conn.Host, "host"))+" : "+result+"host")
	}
	if caExposed {
		c.replace(conn.Settings, "cluster_ca_certificate", "terraform.applying ? "+operand(c.applied(conn.CA, "ca"))+" : "+result+"cluster_ca_certificate")
	}
	c.did("a plan looks %s up with describe", cluster)
	c.require("external", "hashicorp/external")
	c.warnOfRandomName(cluster)
}

// checkProgram looks over a lookup's arguments. One that waits for something else than the cluster is known in most plans, so it is no obstacle.
func (c *cure) checkProgram(line args) {
	c.checkStored(line, "the lookup's program")
	for _, e := range c.inputs(line) {
		if data, awaited := c.Waiting(e); awaited != "" {
			c.warn("the lookup takes a value from %s, which waits for %s. A plan that changes that still has no host: "+
				"give the value from a variable or a local, or use --use provider", data, awaited)
			return
		}
	}
}

func (c *cure) describeVerbs(exec *access.Exec, cloud string) arg {
	start := verbs(cloud, "describe", "--if-exists")
	start.words = slices.Insert(start.words, 0, c.program(exec))
	return start
}

// endpointFlags makes describe give the same one of the cluster's addresses.
func (c *cure) endpointFlags(readings []access.Reading) args {
	var flags args
	for _, r := range readings {
		var own args
		known := r.Path == "endpoint"
		switch r.Cluster.Cloud {
		case access.GKE:
			var kind string
			if kind, known = gkeEndpoint(r); kind != "" {
				own = args{flag("endpoint", config.Quote(kind))}
			}
		case access.AKS:
			own, known = c.aksEndpoint(r)
		}
		switch {
		case !known:
			c.leave(byHand, "it cannot tell which of describe's addresses the %s of %s is", r.Path, r.Cluster)
		case len(own) == 0:
		case len(readings) == 1:
			flags = own
		default:
			flags = append(flags, when(c.condition(r), own))
		}
	}
	return flags
}

// condition returns when a reading is the one that counts. It must not itself depend on the cluster.
func (c *cure) condition(r access.Reading) string {
	var terms []string
	for _, condition := range r.When {
		if _, unknown := c.Unknown(condition.Expr); unknown {
			r.Unclear = true
			break
		}
		term := operand(c.text(condition.Expr, "endpoint-condition"))
		if !condition.Want {
			term = "!" + term
		}
		terms = append(terms, term)
	}
	if r.Unclear || len(terms) == 0 {
		c.leave(byHand, "only an apply decides which address of %s it uses", r.Cluster)
	}
	return strings.Join(terms, " && ")
}

func (c *cure) declareLookup(cluster access.Cluster, line args) (address string) {
	program := line.String()
	for _, l := range c.Lookups {
		if l.Scope == c.scope && isNameable(l.Object) && c.Deferral(l) == "" && squeeze(c.Apply.Definition(l.Arg("program")).Source()) == squeeze(program) {
			return l.Block.Address()
		}
	}
	return "data.external." + c.declare(c.scope, "live_"+c.nameOf(cluster.Object), []string{"data.external.%s", "local.%s_lookup"}, func(name string) string {
		return fmt.Sprintf("%slocals {\n%s_lookup = %s\n}\n\ndata \"external\" %[2]q {\nprogram = local.%[2]s_lookup\n}", lookupComment, name, program)
	})
}

// nameOf names what is added for a cluster after the block through which this module knows it.
func (c *cure) nameOf(cluster trace.Object) string {
	if cluster.Block == nil || !c.scope.Contains(cluster.Scope) {
		return "cluster"
	}
	if cluster.Scope != c.scope {
		cluster = toward(c.scope, cluster.Scope).Call
	}
	if slices.Contains([]string{"this", "main", "default"}, cluster.Block.Name()) {
		return "cluster"
	}
	return identifier(cluster.Block.Name())
}

func (c *cure) warnOfRandomName(cluster access.Cluster) {
	for _, origin := range access.Objects(c.Plan.Origins(cluster.Arg("name"))) {
		if strings.HasPrefix(origin.Object.Block.Labels[0], "random_") && origin.Object.Block.Type == "resource" {
			c.warn("the cluster's name comes from %s, and a lookup cannot follow a new name; if that is ever replaced, use --use provider", origin.Object)
			return
		}
	}
}

// repairLookup cures a describe that was written by hand.
func (c *cure) repairLookup(l *access.Lookup, findings []rules.Finding) {
	if len(findings) == 0 {
		return
	}
	if l.Key.Text != "" || !isNameable(l.Object) {
		c.leave(findings[0].Cure, "the lookup is under count or for_each")
		return
	}
	program := l.Arg("program")
	line := args{{list: operand(c.text(program, "program"))}}
	provider, found := l.Provider()
	if has(findings, rules.IdentityMismatch, rules.UnpinnedLookup) && (!found || l.Cluster.Cloud != l.Cloud) {
		c.leave(findings[len(findings)-1].Cure, "no provider block shows which of this configuration's clusters the lookup is for")
		return
	}
	if has(findings, rules.UnpinnedLookup) {
		switch l.Cloud {
		case access.EKS:
			line = append(line, flag("expect-account", c.providerData(provider, "aws_caller_identity", "account_id")))
		case access.GKE:
			line = append(line, flag("project", c.googleProject(l.Cluster, provider)))
		default:
			line = append(line, c.azurePlace(l.Cluster, provider)[1])
		}
	}
	if has(findings, rules.IdentityMismatch) {
		line = append(line, slices.DeleteFunc(c.lookupIdentity(l.Cloud, provider), func(a arg) bool { return l.Flags.Has(a.flag) })...)
	}
	if has(findings, rules.DeferredLookup) {
		c.checkUndeferrable(l)
		c.remove(l.Section(), "depends_on")
	}
	c.checkProgram(line)
	if len(line) > 1 || !isReference(program.Source()) {
		name := c.declare(c.scope, identifier(l.Block.Name())+"_lookup", []string{"local.%s"}, func(name string) string {
			return fmt.Sprintf("%slocals {\n%s = %s\n}", lookupComment, name, line)
		})
		r := program.Node.Range()
		c.edits = append(c.edits, edit.Edit{File: program.File, Start: r.Start.Byte, End: r.End.Byte, Text: "local." + name})
	}
	for _, finding := range findings {
		c.cured = append(c.cured, finding.Rule)
	}
	c.did("is read by every plan, where the cloud's provider block points and as who it is")
}

func (c *cure) checkUndeferrable(l *access.Lookup) {
	if l.Scope.Parent() != nil && access.Dependency(l.Scope.Call) != "" {
		c.leave("move the lookup out of that module", "a module around the lookup has depends_on")
	}
	if r, unknown := c.Unknown(l.Arg("program")); unknown {
		c.leave("give it the cluster's name from a variable or a local", "it takes a value from %s that only an apply gives", r.Cluster)
	}
	if query := l.Arg("query"); query.IsSet() && len(query.References()) > 0 {
		c.leave("remove query, which describe does not read", "its query may put off the read too")
	}
}
