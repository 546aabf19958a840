variable "identity" { type = list(string) }
variable "token" { type = string }

provider "kubernetes" {
  host                   = terraform_data.cluster.output.host
  cluster_ca_certificate = terraform_data.cluster.output.ca
  token                  = var.token
}

provider "kubectl" {
  host                   = terraform_data.cluster.output.host
  cluster_ca_certificate = terraform_data.cluster.output.ca
  token                  = var.token
  load_config_file       = false
}

provider "helm" {
  kubernetes = {
    host                   = terraform_data.cluster.output.host
    cluster_ca_certificate = terraform_data.cluster.output.ca
    token                  = var.token
  }
}
