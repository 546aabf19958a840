package provider

import (
	"context"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

const pluginType = typeName + "_plugin"

type pluginModel struct {
	Args    types.List   `tfsdk:"args"`
	Env     types.Map    `tfsdk:"env"`
	Command types.String `tfsdk:"command"`
}

// pluginResource is ephemeral because a plan and its apply may run in different folders.
type pluginResource struct{}

var _ ephemeral.EphemeralResourceWithValidateConfig = pluginResource{}

func (pluginResource) Metadata(_ context.Context, _ ephemeral.MetadataRequest, response *ephemeral.MetadataResponse) {
	response.TypeName = pluginType
}

func (pluginResource) Schema(_ context.Context, _ ephemeral.SchemaRequest, response *ephemeral.SchemaResponse) {
	response.Schema = schema.Schema{
		MarkdownDescription: "Gives the path of the provider's own executable, which answers `CLOUD get-token` as kube-cred does, with the same cache. " +
			"Take `command` from a block with no arguments: Terraform does not open one whose arguments are unknown, and an unknown `command` fails the plan.",
		Attributes: map[string]schema.Attribute{
			"args": schema.ListAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "A `CLOUD get-token` command line to try. A failure is reported with its cause and a hint, where `exec` shows only an exit code.",
			},
			"env": schema.MapAttribute{
				Optional: true, Sensitive: true, ElementType: types.StringType,
				MarkdownDescription: "Variables to add for that try. Give the same ones to `exec`, which does not get them from here.",
			},
			"command": schema.StringAttribute{Computed: true, MarkdownDescription: "An absolute path, for the `command` of a provider's `exec`."},
		},
	}
}

func (pluginResource) ValidateConfig(ctx context.Context, request ephemeral.ValidateConfigRequest, response *ephemeral.ValidateConfigResponse) {
	var config pluginModel
	if response.Diagnostics.Append(request.Config.Get(ctx, &config)...); !response.Diagnostics.HasError() {
		response.Diagnostics.Append(config.validate()...)
	}
}

func (m pluginModel) validate() (problems diag.Diagnostics) {
	if m.Args.IsNull() && len(m.Env.Elements()) > 0 {
		problems.AddError("env needs args", "env is only for the login that args names. It does not reach a provider's exec, which has an env of its own.")
	}
	for name := range m.Env.Elements() {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			// The key is not quoted: it may be NAME=secret.
			problems.AddError("Invalid env", "A key of env is not a variable's name. Write each as NAME = value.")
		}
	}
	problems.Append(validateArgs(m.Args))
	return problems
}

func (pluginResource) Open(ctx context.Context, request ephemeral.OpenRequest, response *ephemeral.OpenResponse) {
	var config pluginModel
	if response.Diagnostics.Append(request.Config.Get(ctx, &config)...); response.Diagnostics.HasError() {
		return
	}
	command, err := os.Executable()
	if err != nil {
		response.Diagnostics.AddError("Cannot find the provider's own executable", err.Error()+"\n\nInstall kube-cred, and name it as exec's command.")
		return
	}
	if !config.Args.IsNull() {
		response.Diagnostics.Append(tryLogin(ctx, command, config)...)
	}
	config.Command = types.StringValue(command)
	response.Diagnostics.Append(response.Result.Set(ctx, config)...)
}
