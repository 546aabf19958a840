terraform {
  required_version = ">= 1.10"
  required_providers {
    azurerm    = { source = "hashicorp/azurerm", version = "~> 4.0" }
    external   = { source = "hashicorp/external", version = "~> 2.4" }
    helm       = { source = "hashicorp/helm", version = "~> 3.1" }
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.1" }
  }
}

variable "name" { type = string }
variable "subscription" { type = string }
variable "resource_group" { type = string }
variable "location" { type = string }

variable "admin_group" {
  type        = string
  description = "The object ID of an Entra group that holds whoever runs Terraform."
}

provider "azurerm" {
  subscription_id = var.subscription
  features {}
}

resource "azurerm_kubernetes_cluster" "this" {
  name                   = var.name
  resource_group_name    = var.resource_group
  location               = var.location
  dns_prefix             = var.name
  local_account_disabled = true
  default_node_pool {
    name       = "default"
    node_count = 1
    vm_size    = "Standard_D2s_v5"
  }
  identity {
    type = "SystemAssigned"
  }
  azure_active_directory_role_based_access_control {
    admin_group_object_ids = [var.admin_group]
  }
}

# No depends_on, and only arguments that are known at plan. They pin the place, where "absent" is then the truth.
data "external" "live" {
  program = [
    "kube-cred", "aks", "describe", "--if-exists",
    "--cluster-name", var.name, "--resource-group", var.resource_group, "--subscription", var.subscription,
  ]
}

locals {
  host      = terraform.applying ? azurerm_kubernetes_cluster.this.kube_config[0].host : data.external.live.result.host
  ca        = terraform.applying ? base64decode(azurerm_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate) : data.external.live.result.cluster_ca_certificate
  get_token = ["aks", "get-token", "--subscription", var.subscription]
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
    replace_triggered_by = [azurerm_kubernetes_cluster.this.id]
  }
}

resource "helm_release" "app" {
  name      = "podinfo"
  chart     = "oci://ghcr.io/stefanprodan/charts/podinfo"
  namespace = kubernetes_namespace_v1.app.id
  lifecycle {
    replace_triggered_by = [azurerm_kubernetes_cluster.this.id]
  }
}
