# Each target needs only Go and make. Kubernetes' binaries are fetched into Tardy's cache on first use.

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
SEEDS ?= 100
DEMO = bin/tardy run scenarios/incidents/1-late-client-ca.yaml --seed 7

.PHONY: build setup demo test lint schema campaign

build: ## the command and the fixtures, into bin/
	go build -o bin/ ./cmd/tardy ./fixtures/...

setup: build
	bin/tardy setup

demo: setup ## a flawed operator is caught, and its fixed build passes on the same seed
	@printf '\n== The flawed build, with its CA ConfigMap late\n'
	@$(DEMO) --set build=flawed; test $$? -eq 1
	@printf '\n== The fixed build, on the same seed\n'
	@$(DEMO) --verbose

test: setup
	go test -p 1 -timeout 30m $(TESTFLAGS) ./...

lint:
	go vet ./...
	$(GOLANGCI_LINT) run

schema: ## after a change to the scenario's Go types
	go generate ./harness/scenario

campaign: setup ## every incident over SEEDS seeds, flawed and fixed, with all cores kept busy
	go test -count 1 -timeout 0 ./e2e -v -ginkgo.timeout 24h -ginkgo.label-filter incidents -seeds $(SEEDS) -busy
