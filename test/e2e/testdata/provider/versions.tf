terraform {
  required_providers {
    helm       = { source = "hashicorp/helm" }
    kubecred   = { source = "kube-cred/kubecred" }
    kubectl    = { source = "alekc/kubectl" }
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
