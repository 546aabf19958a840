variable "resource_group_name" {}
variable "prefix" { default = "" }
variable "cluster_name" { default = null }
variable "cluster_name_random_suffix" { default = false }

resource "azurerm_kubernetes_cluster" "main" {
  name                = var.cluster_name_random_suffix ? uuid() : coalesce(var.cluster_name, trim("${var.prefix}-aks", "-"))
  resource_group_name = var.resource_group_name
}

output "aks_name" { value = azurerm_kubernetes_cluster.main.name }
