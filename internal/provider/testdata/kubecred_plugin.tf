# For exec's command.
ephemeral "kubecred_plugin" "this" {}

# Optional: says why a login fails.
ephemeral "kubecred_plugin" "login" {
  args = local.cluster.args
  env  = { ARM_CLIENT_SECRET = var.client_secret }
}
