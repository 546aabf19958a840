resource "google_container_cluster" "primary" {
  provider = google-beta
}
