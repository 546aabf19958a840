version: 2
project_name: kube-cred

before:
  hooks:
    - make completions

builds:
  - &build
    id: kube-cred
    main: ./cmd/kube-cred
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    tags: [grpcnotrace]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: provider
    main: ./cmd/terraform-provider-kubecred
    binary: terraform-provider-kubecred_v{{ .Version }}

archives:
  - id: kube-cred
    ids: [kube-cred]
    files:
      - README.md
      - docs
      - src: bin/completions/*
        dst: completions
    format_overrides:
      - goos: windows
        formats: [zip]
  # The registries fix these names, and those of the files that `make registry` adds.
  - id: provider
    ids: [provider]
    formats: [zip]
    name_template: terraform-provider-kubecred_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    files: [none*]

checksum:
  name_template: checksums.txt

release:
  draft: true
  github:
    owner: kube-cred
    name: kube-cred
