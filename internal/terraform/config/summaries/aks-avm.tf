# Azure/avm-res-containerservice-managedcluster/azurerm, while it was built on azurerm.
variable "name" {}
variable "resource_group_name" {}
variable "cluster_suffix" { default = "" }

resource "azurerm_kubernetes_cluster" "this" {
  name                = "${var.name}${var.cluster_suffix}"
  resource_group_name = var.resource_group_name
}

output "name" { value = azurerm_kubernetes_cluster.this.name }
output "resource_id" { value = azurerm_kubernetes_cluster.this.id }
output "host" { value = azurerm_kubernetes_cluster.this.kube_config[0].host }
output "cluster_ca_certificate" { value = azurerm_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate }
