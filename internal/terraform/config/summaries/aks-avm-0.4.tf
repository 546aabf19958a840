# Azure/avm-res-containerservice-managedcluster/azurerm, built on azapi.
variable "name" {}
variable "parent_id" {}

resource "azapi_resource" "this" {
  type      = "Microsoft.ContainerService/managedClusters@"
  name      = var.name
  parent_id = var.parent_id
}

resource "azapi_resource_action" "user" {
  resource_id = azapi_resource.this.id
  action      = "listClusterUserCredential"
}

output "name" { value = azapi_resource.this.name }
output "resource_id" { value = azapi_resource.this.id }
output "fqdn" { value = azapi_resource.this.output.properties.fqdn }
output "cluster_ca_certificate" { value = azapi_resource_action.user.output.cluster_ca_certificate }
