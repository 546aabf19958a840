- id: kube-cred-terraform-check
  name: kube-cred terraform check
  description: Find Kubernetes provider blocks that will dial localhost or use an old token.
  language: golang
  entry: kube-cred terraform check
  args: [--recursive]
  files: \.(tf|tofu)(\.json)?$
  # A provider block depends on files that a commit does not touch.
  pass_filenames: false
