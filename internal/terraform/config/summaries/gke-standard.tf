# The gke-standard-cluster and gke-autopilot-cluster submodules of terraform-google-modules/kubernetes-engine/google.
variable "name" {}
variable "project_id" {}
variable "location" {}

resource "google_container_cluster" "main" {
  name     = var.name
  project  = var.project_id
  location = var.location
}

output "endpoint" { value = google_container_cluster.main.private_cluster_config[0].private_endpoint }
output "endpoint_dns" { value = google_container_cluster.main.control_plane_endpoints_config[0].dns_endpoint_config[0].endpoint }
output "ca_certificate" { value = google_container_cluster.main.master_auth[0].cluster_ca_certificate }
output "cluster_name" { value = google_container_cluster.main.name }
output "location" { value = google_container_cluster.main.location }
