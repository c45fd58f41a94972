version: 2
project_name: tardy
builds:
  - main: ./cmd/tardy
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/tardy/tardy/harness/internal/base/version.release=v{{ .Version }}"]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
archives:
  - files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - scenarios/examples/*
      - {src: harness/scenario/schema.json, dst: scenario.schema.json}
