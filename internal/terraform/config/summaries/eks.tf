# terraform-aws-modules/eks/aws: the outputs of every version.
output "cluster_endpoint" { value = aws_eks_cluster.this.endpoint }
output "cluster_certificate_authority_data" { value = aws_eks_cluster.this.certificate_authority[0].data }
output "cluster_arn" { value = aws_eks_cluster.this.arn }
output "cluster_id" { value = aws_eks_cluster.this.id }
