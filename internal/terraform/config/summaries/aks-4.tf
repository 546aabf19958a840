variable "prefix" {}
variable "resource_group_name" {}
variable "cluster_name" { default = null }

resource "azurerm_kubernetes_cluster" "main" {
  name                = var.cluster_name == null ? "${var.prefix}-aks" : var.cluster_name
  resource_group_name = var.resource_group_name
}
