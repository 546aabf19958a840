package provider

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

const (
	clusterType = typeName + "_cluster"
	// A change to the stored attributes needs the next version, and an upgrader from this one.
	clusterSchemaVersion = 1
)

// connection is how to reach a cluster: the resource's arguments, and the shape of before and after.
type connection struct {
	Host types.String `tfsdk:"host"`
	CA   types.String `tfsdk:"cluster_ca_certificate"`
	Args types.List   `tfsdk:"args"`
}

func (c connection) known() bool {
	return !c.Host.IsUnknown() && !c.CA.IsUnknown() && !c.Args.IsUnknown() && !slices.ContainsFunc(c.Args.Elements(), attr.Value.IsUnknown)
}

// switchedOff reports whether the arguments are what try(…, "") gives for a cluster whose count is 0.
func (c connection) switchedOff() bool {
	return c.Host.Equal(types.StringValue("")) && c.CA.ValueString() == ""
}

type clusterModel struct {
	connection
	Before types.Object `tfsdk:"before"`
	After  types.Object `tfsdk:"after"`
}

// setAfter copies the arguments, unknown where they are.
func (m *clusterModel) setAfter(ctx context.Context) (problems diag.Diagnostics) {
	m.After, problems = types.ObjectValueFrom(ctx, m.After.AttributeTypes(ctx), m.connection)
	return problems
}

// clusterResource exists only in the state. It talks to no cloud and no cluster.
type clusterResource struct {
	// refreshed tells a plan from an apply, which starts the provider anew, reads nothing, and plans each resource again.
	refreshed *atomic.Bool
}

var (
	_ resource.ResourceWithModifyPlan     = clusterResource{}
	_ resource.ResourceWithValidateConfig = clusterResource{}
)

func (clusterResource) Metadata(_ context.Context, _ resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = clusterType
}

func (clusterResource) Schema(_ context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	copied := map[string]schema.Attribute{
		"host":                   schema.StringAttribute{Computed: true, MarkdownDescription: "For a provider's `host`."},
		"cluster_ca_certificate": schema.StringAttribute{Computed: true, MarkdownDescription: "For a provider's `cluster_ca_certificate`."},
		"args":                   schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "For the `args` of a provider's `exec`."},
	}
	response.Schema = schema.Schema{
		Version: clusterSchemaVersion,
		MarkdownDescription: "Remembers how to reach a cluster, so that a plan which changes, replaces or renames the cluster can still read what is in it. " +
			"It remembers nothing until it has been applied once: add it in an apply that leaves the cluster as it is.",
		Attributes: map[string]schema.Attribute{
			"host": schema.StringAttribute{
				Required:            true,
				MarkdownDescription: "The API server's address. It may be empty, along with the certificate, while the cluster's `count` is 0: the resource then stays as it was.",
			},
			"cluster_ca_certificate": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The cluster's CA as PEM. Leave it out for a server with a public certificate, such as GKE's DNS endpoint.",
			},
			"args": schema.ListAttribute{
				Required: true, ElementType: types.StringType,
				MarkdownDescription: "A `CLOUD get-token` command line, without the program. It is stored in the state and shown in plans, so a secret flag is refused.",
			},
			"before": schema.SingleNestedAttribute{
				Computed: true, Attributes: copied,
				MarkdownDescription: "The arguments as last applied, which every plan knows. On creation it equals `after`. Use it at plan.",
			},
			"after": schema.SingleNestedAttribute{
				Computed: true, Attributes: copied,
				MarkdownDescription: "The arguments as they are, which a plan may not know yet. Use it when `terraform.applying`.",
			},
		},
	}
}

// ValidateConfig runs at validate, at plan and again at apply, when every value is known.
func (clusterResource) ValidateConfig(ctx context.Context, request resource.ValidateConfigRequest, response *resource.ValidateConfigResponse) {
	var config clusterModel
	if response.Diagnostics.Append(request.Config.Get(ctx, &config)...); !response.Diagnostics.HasError() {
		response.Diagnostics.Append(config.validate()...)
	}
}

func (r clusterResource) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	if request.Plan.Raw.IsNull() {
		return
	}
	var planned, stored clusterModel
	creating := request.State.Raw.IsNull()
	response.Diagnostics.Append(request.Plan.Get(ctx, &planned)...)
	if !creating {
		response.Diagnostics.Append(request.State.Get(ctx, &stored)...)
	}
	if response.Diagnostics.HasError() {
		return
	}
	response.Diagnostics.Append(planned.setAfter(ctx)...)

	switch {
	case creating:
		// Terraform plans again during the apply, and refuses a result that differs where this one is known.
		planned.Before = planned.After
		if !planned.known() {
			response.Diagnostics.Append(nothingRemembered())
		}
	case planned.switchedOff():
		// The apply that deletes the cluster must first delete what is in it. Any update here would come after
		// the deletion, and hold the providers back until then. Terraform accepts stored values in place of all but nulls.
		if !planned.CA.IsNull() && !stored.CA.IsNull() {
			planned.CA = stored.CA
		}
		planned.Host, planned.Args, planned.Before, planned.After = stored.Host, stored.Args, stored.After, stored.After
	default:
		planned.Before = stored.After
		if r.refreshed.Load() && planned.known() && !stored.switchedOff() && !planned.After.Equal(stored.After) {
			response.Diagnostics.Append(memoryDiffers())
		}
	}
	response.Diagnostics.Append(response.Plan.Set(ctx, planned)...)
}

// nothingRemembered cannot be an error: a cluster's first creation looks the same from here.
func nothingRemembered() diag.Diagnostic {
	return diag.NewWarningDiagnostic("No cluster is remembered yet",
		"This kubecred_cluster is new, and this plan does not know all of its arguments. If the plan creates the cluster, all is well.\n\n"+
			"If the cluster already exists, do not apply this plan: its providers cannot reach the cluster, and Helm takes its releases for gone. "+
			"First apply once with the change to the cluster taken out, so that kubecred_cluster remembers it. Then make the change.")
}

// memoryDiffers serves a plan that may be about to fail, since the cluster or the identity changed without this resource.
func memoryDiffers() diag.Diagnostic {
	return diag.NewWarningDiagnostic("This plan reaches the cluster as it was last applied",
		"The arguments of this kubecred_cluster have changed, and the new ones take effect at apply. "+
			"If the old address, certificate or login has stopped working, this plan fails, or Helm takes its releases for gone. "+
			"Then store the new ones first: terraform apply -target=kubecred_cluster.NAME")
}

// Create stores the plan, which is wholly known by now.
func (clusterResource) Create(_ context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	response.State.Raw = request.Plan.Raw
}

func (clusterResource) Update(_ context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	response.State.Raw = request.Plan.Raw
}

func (r clusterResource) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	r.refreshed.Store(true)
	var stored clusterModel
	if response.Diagnostics.Append(request.State.Get(ctx, &stored)...); response.Diagnostics.HasError() {
		return
	}
	stored.Before = stored.After
	response.Diagnostics.Append(response.State.Set(ctx, stored)...)
}

func (clusterResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
