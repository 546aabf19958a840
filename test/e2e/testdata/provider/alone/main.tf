terraform {
  required_providers {
    kubecred = { source = "registry.terraform.io/kube-cred/kubecred" }
  }
}

resource "kubecred_cluster" "this" {
  host = "https://127.0.0.1:1"
  args = ["gke", "get-token"]
}
