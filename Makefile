TOOLS := $(or $(HEADWATER_TOOLS),.tools)
LINT  := $(TOOLS)/golangci-lint/bin/golangci-lint run --allow-parallel-runners
# Tests spend much time waiting for servers, so more packages run than there are CPUs. `make vet` does the vetting.
TEST  := go test -count=1 -timeout 20m -vet=off -p $(shell expr `getconf _NPROCESSORS_ONLN` + 1)

.PHONY: help build dist demo test test-interop lint vet check-web bench clean postgresql

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/ingest and bin/query
	go build -o bin/ ./cmd/...

dist: ## Build archives and wheels for Linux and macOS into dist/
	rm -rf dist
	go run ./tools/dist

demo: build postgresql ## Capture an example warehouse and print its lineage; ARGS=--serve adds the web page
	bin/ingest demo $(ARGS)

test: postgresql ## Test against real PostgreSQL and the embedded broker
	$(TEST) $(ARGS) ./...

test-interop: postgresql ## Test against Apache Kafka and the other real tools
	$(TEST) -tags interop $(ARGS) ./e2e/... ./pipeline/...

lint: ## Run golangci-lint, and Ruff and mypy on the few Python files
	@tools/install golangci-lint python-checkers
	$(TOOLS)/python-checkers/bin/ruff check --no-cache .
	$(TOOLS)/python-checkers/bin/mypy --strict --cache-dir /dev/null tools/dist
	$(LINT) ./...
	$(LINT) --build-tags interop ./e2e/interop/...

vet: ## Run go vet, and check that go.mod is tidy
	go vet ./...
	go vet -tags interop ./e2e/interop/...
	go mod tidy -diff

check-web: web/node_modules ## Lint and type-check the page, and check that its bundle is fresh
	cd web && npm run check

bench: postgresql ## Run the benchmarks
	go run ./bench $(ARGS)

clean: ## Remove the programs; the tools stay
	rm -rf bin dist

postgresql:
	@go run ./tools/findpostgres >/dev/null 2>&1 || tools/install postgresql-18

web/node_modules: web/package-lock.json
	@command -v npm >/dev/null || { echo "Node.js 20 or later is needed: 'apt-get install nodejs npm' or 'brew install node'." >&2; exit 1; }
	cd web && npm ci --no-audit --no-fund
	@touch $@
