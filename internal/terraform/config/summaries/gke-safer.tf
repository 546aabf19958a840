output "endpoint" { value = google_container_cluster.primary.private_cluster_config[0].private_endpoint }
