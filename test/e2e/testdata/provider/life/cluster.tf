variable "cluster" { type = object({ name = string, host = string, ca = string }) }
variable "cluster_version" { default = 1 }

# Stands in for a cluster. Its output is unknown whenever a plan touches it, and its id only when a plan replaces it.
resource "terraform_data" "cluster" {
  input            = merge(var.cluster, { version = var.cluster_version })
  triggers_replace = var.cluster

  provisioner "local-exec" {
    interpreter = ["cloud", "create"]
    command     = "${self.input.name} ${self.input.host}"
  }
  provisioner "local-exec" {
    when        = destroy
    interpreter = ["cloud", "delete"]
    command     = self.input.name
  }
}

resource "kubernetes_config_map_v1" "plain" {
  metadata { name = "plain" }
  lifecycle { replace_triggered_by = [terraform_data.cluster.id] }
}

resource "kubectl_manifest" "manifest" {
  yaml_body = yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "manifest", namespace = "default" } })
  lifecycle { replace_triggered_by = [terraform_data.cluster.id] }
}

resource "helm_release" "chart" {
  name  = "chart"
  chart = "./chart"
  lifecycle { replace_triggered_by = [terraform_data.cluster.id] }
}
