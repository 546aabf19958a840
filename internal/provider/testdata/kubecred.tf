terraform {
  required_providers {
    kubecred = { source = "registry.terraform.io/kube-cred/kubecred" }
  }
}

resource "kubecred_cluster" "this" {
  host                   = module.eks.cluster_endpoint
  cluster_ca_certificate = base64decode(module.eks.cluster_certificate_authority_data)
  args                   = ["eks", "get-token", "--cluster-name", module.eks.cluster_name, "--region", var.region]
}

ephemeral "kubecred_plugin" "this" {}

locals {
  cluster = terraform.applying ? kubecred_cluster.this.after : kubecred_cluster.this.before
}

provider "kubernetes" {
  host                   = local.cluster.host
  cluster_ca_certificate = local.cluster.cluster_ca_certificate
  exec {
    api_version = "client.authentication.k8s.io/v1"
    command     = ephemeral.kubecred_plugin.this.command
    args        = local.cluster.args
  }
}
