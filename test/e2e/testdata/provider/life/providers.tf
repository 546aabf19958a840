variable "identity" { type = list(string) }

resource "kubecred_cluster" "this" {
  host                   = terraform_data.cluster.output.host
  cluster_ca_certificate = terraform_data.cluster.output.ca
  args                   = concat(["eks", "get-token", "--region", "us-east-1", "--cluster-name", terraform_data.cluster.output.name], var.identity)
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

provider "kubectl" {
  host                   = local.cluster.host
  cluster_ca_certificate = local.cluster.cluster_ca_certificate
  load_config_file       = false
  exec {
    api_version = "client.authentication.k8s.io/v1"
    command     = ephemeral.kubecred_plugin.this.command
    args        = local.cluster.args
  }
}

provider "helm" {
  kubernetes = {
    host                   = local.cluster.host
    cluster_ca_certificate = local.cluster.cluster_ca_certificate
    exec = {
      api_version = "client.authentication.k8s.io/v1"
      command     = ephemeral.kubecred_plugin.this.command
      args        = local.cluster.args
    }
  }
}
