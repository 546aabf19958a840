terraform {
  required_version = ">= 1.10"
  required_providers {
    google     = { source = "hashicorp/google", version = "~> 7.0" }
    external   = { source = "hashicorp/external", version = "~> 2.4" }
    helm       = { source = "hashicorp/helm", version = "~> 3.1" }
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.1" }
  }
}

variable "name" { type = string }
variable "project" { type = string }
variable "location" { type = string }

provider "google" {
  project = var.project
}

resource "google_container_cluster" "this" {
  name                = var.name
  location            = var.location
  enable_autopilot    = true
  deletion_protection = false
}

# No depends_on, and only arguments that are known at plan. They pin the place, where "absent" is then the truth.
data "external" "live" {
  program = ["kube-cred", "gke", "describe", "--cluster-name", var.name, "--project", var.project, "--location", var.location, "--if-exists"]
}

locals {
  endpoint = google_container_cluster.this.endpoint
  # A cluster with only a DNS endpoint has a public certificate, which its own CA would refuse.
  endpoint_ca = endswith(local.endpoint, ".gke.goog") ? "" : base64decode(google_container_cluster.this.master_auth[0].cluster_ca_certificate)

  host      = terraform.applying ? "https://${local.endpoint}" : data.external.live.result.host
  ca        = terraform.applying ? local.endpoint_ca : data.external.live.result.cluster_ca_certificate
  get_token = ["gke", "get-token"]
}

provider "kubernetes" {
  host                   = local.host
  cluster_ca_certificate = local.ca
  exec {
    api_version = "client.authentication.k8s.io/v1"
    command     = "kube-cred"
    args        = local.get_token
  }
}

provider "helm" {
  kubernetes = {
    host                   = local.host
    cluster_ca_certificate = local.ca
    exec = {
      api_version = "client.authentication.k8s.io/v1"
      command     = "kube-cred"
      args        = local.get_token
    }
  }
}

# With replace_triggered_by, one apply that replaces the cluster also fills the new one.
resource "kubernetes_namespace_v1" "app" {
  metadata {
    name = "app"
  }
  lifecycle {
    replace_triggered_by = [google_container_cluster.this.id]
  }
}

resource "helm_release" "app" {
  name      = "podinfo"
  chart     = "oci://ghcr.io/stefanprodan/charts/podinfo"
  namespace = kubernetes_namespace_v1.app.id
  lifecycle {
    replace_triggered_by = [google_container_cluster.this.id]
  }
}
