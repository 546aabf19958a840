variable "name" {}
variable "region" { default = null }

resource "aws_eks_cluster" "this" {
  name   = var.name
  region = var.region
}

output "cluster_name" { value = aws_eks_cluster.this.name }
