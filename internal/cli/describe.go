package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kube-cred/kube-cred/internal/cloud"
)

// description is flat and all strings, as Terraform's external data source requires.
type description struct {
	Exists string `json:"exists"`
	ID     string `json:"id"`
	Name   string `json:"name"`
	Status string `json:"status"`
	Host   string `json:"host"`
	CA     string `json:"cluster_ca_certificate"`
}

func (a *app) describeCommand(info cloud.Info) *cobra.Command {
	var ifExists bool
	command := a.action(&cobra.Command{
		Use: describeVerb, Short: "Print the cluster's endpoint and CA as JSON",
		Example: example(info, describeVerb, info.ClusterExample+" --if-exists"),
	}, func(ctx context.Context) error {
		found, absence, err := a.lookUp(ctx)
		switch {
		case err != nil:
			return err
		case absence != nil && !ifExists:
			return absence
		}
		return printJSON(a, description{strconv.FormatBool(absence == nil), found.ID, found.Name, found.Status, found.Host, found.CA})
	})
	command.Flags().BoolVar(&ifExists, "if-exists", false, `for a cluster that is absent or has no endpoint yet, print "exists": "false" and succeed`)
	a.bindVerb(command, info, cloud.Describe)
	return command
}
