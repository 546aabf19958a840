variable "cluster" { type = object({ name = string, host = string, ca = string }) }
variable "get_token" { type = list(string) }

# A saved plan holds the value of every variable that is not ephemeral.
variable "credentials" {
  type      = map(string)
  sensitive = true
  ephemeral = true
}

resource "terraform_data" "cluster" {
  input = var.cluster

  provisioner "local-exec" {
    interpreter = ["cloud", "create"]
    command     = "${self.input.name} ${self.input.host}"
  }
}

resource "kubecred_cluster" "this" {
  host                   = terraform_data.cluster.output.host
  cluster_ca_certificate = terraform_data.cluster.output.ca
  args                   = var.get_token
}

ephemeral "kubecred_plugin" "this" {}

ephemeral "kubecred_plugin" "login" {
  args = local.cluster.args
  env  = var.credentials
}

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
    env         = var.credentials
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
    env         = var.credentials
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
      env         = var.credentials
    }
  }
}

resource "kubernetes_config_map_v1" "plain" {
  metadata { name = "plain" }
}

resource "kubectl_manifest" "manifest" {
  yaml_body = yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "manifest", namespace = "default" } })
}

resource "helm_release" "chart" {
  name  = "chart"
  chart = "./chart"
}
