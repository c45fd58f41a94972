#!/bin/sh
# Builds what the suite runs in pods, and the suite itself, into bin/. Run it from the repository's root.
set -eu
mkdir -p bin/static
CGO_ENABLED=0 go build -ldflags=-s -o bin/static/ ./fixtures/syncer ./fixtures/restrictor ./fixtures/authzapi
go build -ldflags=-s -o bin/example-flawed ./example

# This is the fix that docs/findings.md makes.
sed -e 's|.*Owns(.*|& Watches(\&corev1.ConfigMap{}, \&handler.EnqueueRequestForObject{}).|' \
  -e 's|.*pkg/client"|&; "sigs.k8s.io/controller-runtime/pkg/handler"|' example/main.go > bin/example-fixed.txt
echo '{"Replace": {"example/main.go": "bin/example-fixed.txt"}}' > bin/example-fixed.json
go build -ldflags=-s -overlay bin/example-fixed.json -o bin/example-fixed ./example

go test -c -tags kind -o bin/kind.test ./e2e/kind
