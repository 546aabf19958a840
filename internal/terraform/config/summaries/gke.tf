# terraform-google-modules/kubernetes-engine/google: what its public, private and safer modules share.
variable "name" {}
variable "project_id" {}
variable "regional" { default = true }
variable "region" { default = null }
variable "zones" { default = [] }

resource "google_container_cluster" "primary" {
  name     = var.name
  project  = var.project_id
  location = var.regional ? var.region : var.zones[0]
}

output "ca_certificate" { value = google_container_cluster.primary.master_auth[0].cluster_ca_certificate }
output "endpoint_dns" { value = google_container_cluster.primary.control_plane_endpoints_config[0].dns_endpoint_config[0].endpoint }
output "cluster_id" { value = google_container_cluster.primary.id }
output "location" { value = google_container_cluster.primary.location }

# The name is cut from the ID, so a plan that replaces the cluster does not know it.
output "name" { value = basename(google_container_cluster.primary.id) }
