# The gke-cluster-standard and gke-cluster-autopilot modules of Cloud Foundation Fabric.
variable "name" {}
variable "project_id" {}
variable "location" {}

resource "google_container_cluster" "cluster" {
  provider = google-beta
  name     = var.name
  project  = var.project_id
  location = var.location
}

output "endpoint" { value = google_container_cluster.cluster.endpoint }
output "dns_endpoint" { value = google_container_cluster.cluster.control_plane_endpoints_config[0].dns_endpoint_config[0].endpoint }
output "ca_certificate" { value = google_container_cluster.cluster.master_auth[0].cluster_ca_certificate }
output "name" { value = google_container_cluster.cluster.name }
output "location" { value = google_container_cluster.cluster.location }
