variable "enable_private_nodes" { default = true }
variable "enable_private_endpoint" { default = false }
variable "deploy_using_private_endpoint" { default = false }

output "endpoint" {
  value = var.enable_private_nodes && (var.enable_private_endpoint || var.deploy_using_private_endpoint) ? google_container_cluster.primary.private_cluster_config[0].private_endpoint : google_container_cluster.primary.endpoint
}
