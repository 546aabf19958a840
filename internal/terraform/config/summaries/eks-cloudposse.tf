# cloudposse/eks-cluster/aws builds the name from many inputs, and no output gives it before the cluster exists.
resource "aws_eks_cluster" "default" {
  name = module.label.id
}

output "eks_cluster_endpoint" { value = aws_eks_cluster.default.endpoint }
output "eks_cluster_certificate_authority_data" { value = aws_eks_cluster.default.certificate_authority[0].data }
output "eks_cluster_arn" { value = aws_eks_cluster.default.arn }
output "eks_cluster_id" { value = aws_eks_cluster.default.id }
