resource "kubecred_cluster" "this" {
  host                   = "https://${google_container_cluster.this.endpoint}"
  cluster_ca_certificate = base64decode(google_container_cluster.this.master_auth[0].cluster_ca_certificate)
  args                   = ["gke", "get-token"]
}

locals {
  cluster = terraform.applying ? kubecred_cluster.this.after : kubecred_cluster.this.before
}
