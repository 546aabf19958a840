package cli

import (
	"errors"

	"github.com/kube-cred/kube-cred/internal/cloud"
	"github.com/kube-cred/kube-cred/internal/terraform"
	"github.com/kube-cred/kube-cred/internal/terraform/access"
	"github.com/kube-cred/kube-cred/internal/terraform/config"
	"github.com/kube-cred/kube-cred/internal/terraform/rules"
	"github.com/kube-cred/kube-cred/pkg/cred"
)

// guardRun refuses a Terraform configuration that one fallback kubeconfig would give a wrong result, and warns of what it will not cure.
// It is given the cluster that a.call looked up, and whether that is absent.
func (a *app) guardRun(command []string, target cloud.Target, absent bool) error {
	run := rules.Run{Call: access.CallOf(a.call), Cluster: target.Name, Absent: absent, Getenv: a.env().Get}
	verdict, err := terraform.Guard(command, run, a.env().Get(dataDirVariable))
	if _, isLimit := errors.AsType[*config.LimitError](err); isLimit {
		return cred.Errorf(cred.Usage, "the configuration cannot be checked: %w", err).
			WithHint("pass --force if every Kubernetes provider block in it means this cluster")
	}
	switch {
	case err != nil:
		// Terraform cannot read it either, and says why at more length.
		a.warn("the configuration was not checked: " + err.Error())
	case verdict.Refusal != "":
		return cred.Errorf(cred.Usage, "%s", verdict.Refusal).WithHint("%s", verdict.Hint)
	default:
		a.warn(verdict.Warnings...)
	}
	return nil
}
