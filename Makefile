# build, demo and test need only Go and make. Kubernetes' binaries are fetched into Tardy's cache on first use.

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
ACTIONLINT ?= go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
GORELEASER ?= go run github.com/goreleaser/goreleaser/v2@v2.17.0
TSC ?= npx --yes --package typescript@5.9 tsc
DEMO = bin/tardy run scenarios/incidents/1-late-client-ca.yaml --seed 7
LONG = go test -count 1 -timeout 0 ./e2e -v -ginkgo.timeout 24h -ginkgo.silence-skips
# By default a minute goes on shrinking each new input, and none on fuzzing.
FUZZ = go test -run NONE -fuzztime "$$FUZZTIME" -fuzzminimizetime 1s

# Recipes read these from the environment, so that no value is pasted into a shell line.
export SEED ?= 1
export SEEDS ?= 100
export SHARD ?= 1/1
export KUBERNETES ?= 1.34
export CLUSTER ?= embedded
export BUDGET ?= 10m
export ONLY ?= nightly || upstream
export FUZZTIME ?= 2m
export BENCH ?= .

.PHONY: build setup demo test test-quick test-race test-kind lint schema upstream campaign nightly races no-races fuzz bench shard merge snapshot release

build: ## the command and the fixtures, into bin/
	go build -o bin/ ./cmd/tardy ./fixtures/...

setup: build
	bin/tardy setup

demo: setup ## a flawed operator is caught, and its fixed build passes on the same seed
	@printf '\n== The flawed build, with its CA ConfigMap late\n'
	@$(DEMO) --set build=flawed; test $$? -eq 1
	@printf '\n== The fixed build, on the same seed\n'
	@$(DEMO) --verbose

upstream: ## the released programs that scenarios/upstream runs
	scenarios/upstream/install.sh quick

test: setup upstream
	@echo 'SKIPPED the kind suite: it needs Docker, and make test-kind runs it' > bin/skipped
	go tool ginkgo run --procs 2 --timeout 1h $(TESTFLAGS) ./e2e
	go test -p 2 -timeout 30m $(TESTFLAGS) $$(go list ./... | grep -v '/e2e$$')
	@cat bin/skipped

test-quick: ## the tests that need no server
	go test -vet=off $(TESTFLAGS) -skip '^(TestFaults|TestTrial|Test.*WithServers)$$' ./cmd/... ./harness/scenario ./harness/internal/...

test-race: ## the same with the race detector, in the command and the fixtures too
	GOFLAGS=-race $(MAKE) test TESTFLAGS='--timeout=4h $(TESTFLAGS)'

test-kind: setup ## wherever Docker runs; TARDY_KIND_IMAGE and TARDY_TIME_SCALE apply
	e2e/kind/build.sh
	bin/kind.test -test.v -ginkgo.v -ginkgo.timeout 6h

lint:
	go vet -tags kind ./...
	$(GOLANGCI_LINT) run
	$(ACTIONLINT)
	$(TSC) --allowJs --checkJs --strict --noEmit --target es2024 harness/internal/report/page/*.js

schema: ## the JSON Schema and docs/reference, after a change to a key, flag, rule or field, or to its comment
	go generate ./harness/scenario
	go run ./cmd/tardy/internal/refgen

campaign: setup ## every incident over SEEDS seeds, flawed and fixed, with all cores kept busy
	$(LONG) -ginkgo.label-filter incidents -seeds "$$SEEDS" -busy

nightly: setup ## explore on the incidents and real programs, every upstream race 20 times, and the installs; ONLY picks labels
	scenarios/upstream/install.sh all
	$(LONG) -ginkgo.label-filter "$$ONLY" -nightly -budget "$$BUDGET"

races: setup ## explore finds each race of the benchmark operator
	$(LONG) -ginkgo.label-filter 'benchmark && !correct' -nightly

no-races: setup ## and nothing in its correct build, with 20 seeds
	$(LONG) -ginkgo.label-filter 'benchmark && correct' -nightly -seeds 20 -budget 5m

fuzz: ## each parser, for FUZZTIME
	$(FUZZ) ./harness/internal/base/object -fuzz Names
	$(FUZZ) ./harness/internal/judge -fuzz Traces
	$(FUZZ) ./harness/internal/cluster/proxy -fuzz Frames
	$(FUZZ) ./harness/internal/explore/like -fuzz Logs
	$(FUZZ) ./harness/scenario -fuzz Ranges
	$(FUZZ) ./harness/scenario -fuzz Scenarios

bench: setup ## each figure of docs/measurements.md beside its baseline; BENCH picks some
	go test ./harness/internal/tools/bench -run NONE -bench "$$BENCH" -benchtime 1x -timeout 0

shard: build ## one part of a night's trials
	bin/tardy run scenarios/incidents scenarios/examples --seed "$$SEED" --seeds "$$SEEDS" --shard "$$SHARD" \
		--cluster "$$CLUSTER" --kubernetes "$$KUBERNETES" --out tardy-out/shards

merge: build ## the shards, as one report
	bin/tardy report tardy-out/shards

snapshot: ## the release's archives, into dist/
	$(GORELEASER) release --snapshot --clean

release:
	$(GORELEASER) release --clean
