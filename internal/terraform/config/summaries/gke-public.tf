output "endpoint" { value = google_container_cluster.primary.endpoint }
