variable "cluster_name" {}

resource "aws_eks_cluster" "this" {
  name = var.cluster_name
}

output "cluster_name" { value = aws_eks_cluster.this.name }
