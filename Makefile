GO ?= go
PYTHON ?= python3

COMMANDS := countersign countersign-hook executor projector supplier

LINT_VERSION := 2.12.2
LINT_DIR := bin/golangci-lint-$(LINT_VERSION)
GOLANGCI_LINT ?= $(LINT_DIR)/bin/golangci-lint

VENV := bin/venv
PEERS_VENV := bin/peers-venv
DOJO_VENV := bin/dojo-venv
# Packages are compiled as they are first imported. Unless that is kept, each of the tests' processes does it again.
unexport PYTHONDONTWRITEBYTECODE

TS := sdk/typescript
TS_BIN := $(TS)/node_modules/.bin
TS_SOURCES := $(wildcard $(TS)/*.js $(TS)/src/*.ts $(TS)/test/*.ts examples/typescript/*.ts tests/clients/*.js)

AXE_VERSION := 4.14.1
AXE := bin/axe-core-$(AXE_VERSION)/node_modules/axe-core/axe.min.js

# The provider that single sign-on is tested against.
OIDC_VERSION := 9.16.1
OIDC_PROVIDER := bin/oidc-provider-$(OIDC_VERSION)

# The coding agents that the hook is tested in. HOSTS=claude tests one.
HOSTS ?= claude codex gemini copilot
HOST_claude := @anthropic-ai/claude-code@2.1.358
HOST_codex := @openai/codex@0.177.4
HOST_gemini := @google/gemini-cli@0.72.0
HOST_copilot := @github/copilot@1.0.102

.PHONY: build demo dist wheel test mutate fuzz venv test-python typescript test-typescript libraries browser-tools test-browser hosts test-hosts screenshots chaos cluster lint bench bench-dojo bench-floods bench-peers bench-scale simulate simulate-bugs clean

build:
	$(GO) build -o bin/ $(addprefix ./cmd/,$(COMMANDS))

# The demo is its own supplier, so the other programs are not linked.
demo:
	$(GO) build -o bin/ ./cmd/countersign
	bin/countersign demo --auto

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
dist:
	$(GO) run ./internal/dev/dist dist $(PLATFORMS)

wheel: venv
	$(VENV)/bin/pip wheel --quiet --no-deps --wheel-dir dist ./sdk/python

# The race detector needs a C compiler. RACE=1 refuses to test without it.
# Left alone, it would also have each program that the tests run sleep a second at exit.
# Vetting is left to `make lint`.
test:
	@if why=$$(CGO_ENABLED=1 $(GO) build -race runtime/race 2>&1); then \
		set -x; GORACE=atexit_sleep_ms=0 CGO_ENABLED=1 $(GO) test -race -vet off -p 3 ./...; \
	elif [ "$(RACE)" = 1 ]; then \
		printf '%s\n' "$$why" "RACE=1 requires the race detector. Install a C compiler, or leave RACE unset." >&2; \
		exit 1; \
	else \
		echo "Testing without the race detector, which needs a C compiler and a supported platform."; \
		set -x; CGO_ENABLED=0 $(GO) test ./...; \
	fi

mutate:
	$(GO) test -count 1 -v -timeout 1h ./internal/dev/mutate -mutants

# Runs every fuzz target for FUZZTIME, which may also be a count such as 1000x. `make test` runs their seeds.
FUZZTIME ?= 30s
# Nothing is minimized: against a real server nearly every input seems new, and that would take all the time.
fuzz:
	@grep -r --include '*_test.go' --exclude-dir bin -o '^func Fuzz[A-Za-z0-9]*' . | sort | while IFS=': ' read -r file _ name; do \
		echo "$$name"; \
		$(GO) test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 0 "$$(dirname "$$file")" || exit 1; \
	done

venv: $(VENV)/installed

$(VENV)/installed: sdk/python/requirements-dev.txt sdk/python/pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --no-compile --requirement sdk/python/requirements-dev.txt
	$(VENV)/bin/pip install --quiet --no-deps --editable sdk/python
	touch $@

test-python: venv
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --strict --python-version 3.10 --cache-dir bin/mypy-cache sdk/python/src
	$(VENV)/bin/mypy --strict --cache-dir bin/mypy-cache bench/dojo
	$(VENV)/bin/pytest -q sdk/python/tests examples tests/clients $(wildcard tests/python) -k 'not typescript'

# Builds the TypeScript SDK, with tsc --strict, and installs what it and its examples are tested with.
typescript: $(TS)/node_modules/installed examples/typescript/node_modules/installed
	$(TS_BIN)/tsc --strict --project $(TS)

examples/typescript/node_modules/installed: | $(TS)/node_modules/installed
%/node_modules/installed: %/package.json %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund --loglevel error
	touch $@

# The examples' tsconfig.json covers the SDK's tests too. Python plays the cases that all clients share.
test-typescript: typescript venv
	$(GO) build -o bin/ ./cmd/countersign
	$(TS_BIN)/tsc --project examples/typescript
	$(TS_BIN)/eslint --config $(TS)/eslint.config.js $(TS_SOURCES)
	$(TS_BIN)/prettier --print-width 120 --log-level warn --check $(TS_SOURCES)
	cd $(TS) && node --import tsx --test --test-reporter spec test/*.test.ts ../../examples/typescript/*.test.ts
	$(VENV)/bin/pytest -q tests/clients -k typescript

# With Stripe's two libraries installed, `make test` runs them through the proxy.
libraries: venv examples/stripe/node_modules/installed

# These two need chromium on PATH, and Python for the tutorial. The first needs npm to fetch axe-core and a provider.
test-browser: browser-tools
	AXE="$(CURDIR)/$(AXE)" OIDC_PROVIDER="$(CURDIR)/$(OIDC_PROVIDER)" VENV="$(CURDIR)/$(VENV)" $(GO) test -tags browser -count 1 -parallel 3 ./internal/dev/browser

screenshots: $(AXE)
	AXE="$(CURDIR)/$(AXE)" $(GO) test -tags browser -count 1 -run 'Screenshots|TrustPage|Tutorial|EveryPage/mandates' ./internal/dev/browser -screenshots "$(CURDIR)/docs/images"

browser-tools: $(AXE) $(OIDC_PROVIDER)/installed venv

$(AXE):
	npm install --prefix bin/axe-core-$(AXE_VERSION) --no-save --ignore-scripts --no-audit --no-fund axe-core@$(AXE_VERSION)

$(OIDC_PROVIDER)/installed:
	npm install --prefix $(@D) --no-save --ignore-scripts --no-audit --no-fund oidc-provider@$(OIDC_VERSION)
	touch $@

# Drives each real host with a scripted model on loopback. FLAGS takes -frozen DURATION.
test-hosts: hosts
	$(GO) build -o bin/ ./cmd/countersign ./cmd/countersign-hook
	$(GO) test -tags hosts -count 1 -v -parallel 3 -timeout 30m ./internal/dev/hosts -hosts "$(HOSTS)" $(FLAGS)

hosts: $(HOSTS:%=bin/hosts/%/installed)

bin/hosts/%/installed: Makefile
	npm install --prefix $(@D) --no-save --ignore-scripts --no-audit --no-fund --loglevel error $(or $(HOST_$*),$(error no host is named $*))
	touch $@

# Kills, freezes and partitions real processes for some minutes, or briefly with SHORT=1.
chaos: build bin/nats-server
	$(GO) test -tags chaos -count 1 -v -parallel 3 -timeout 15m $(if $(SHORT),-short) ./internal/dev/chaos

cluster: build bin/nats-server
	$(GO) build -o bin/launch-cluster ./internal/dev/cluster/launch
	@exec bin/launch-cluster bin/nats-server bin/cluster

bin/nats-server: go.mod
	$(GO) build -o $@ github.com/nats-io/nats-server/v2

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run --build-tags browser,chaos,hosts,scale ./...
	$(GO) test -count 1 -run TestTheLinter ./internal/dev/mutate -linter "$(abspath $(GOLANGCI_LINT))"

# Building the linter takes a minute, so conda-forge's build comes first where micromamba is there.
$(LINT_DIR)/bin/golangci-lint:
	{ command -v micromamba >/dev/null && \
		micromamba create --quiet --yes --prefix "$(CURDIR)/$(LINT_DIR)" --channel conda-forge golangci-lint=$(LINT_VERSION); } || \
		GOFLAGS= GOBIN="$(CURDIR)/$(@D)" $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

bench:
	$(GO) test -run '^$$' -bench . ./internal/server

# Prints the table of docs/operations/monitoring.md. FLAGS takes -only TEXT, -for DURATION and -program FILE.
bench-floods: build
	$(GO) run ./internal/dev/flood $(FLAGS)

# FLAGS passes sizes and durations on. bench/peers.py and internal/tools/bench/scale_test.go list them.
bench-peers: build $(PEERS_VENV)/installed
	$(PEERS_VENV)/bin/python bench/peers.py $(FLAGS)

$(PEERS_VENV)/installed: bench/requirements.txt
	$(PYTHON) -m venv $(PEERS_VENV)
	$(PEERS_VENV)/bin/pip install --quiet --no-compile --requirement bench/requirements.txt
	touch $@

# Prints the figures of docs/reference/agentdojo.md. FLAGS takes --setup NAME.
bench-dojo: build $(DOJO_VENV)/installed
	$(DOJO_VENV)/bin/python -m bench.dojo $(FLAGS)

$(DOJO_VENV)/installed: bench/dojo/requirements.txt
	$(PYTHON) -m venv $(DOJO_VENV)
	$(DOJO_VENV)/bin/pip install --quiet --no-compile --requirement bench/dojo/requirements.txt --editable sdk/python
	touch $@

bench-scale: build
	$(GO) test -tags scale -count 1 -timeout 0 -v -run TestScale ./internal/tools/bench $(if $(ORDERS),-orders $(ORDERS)) $(FLAGS)

# Each run has a seed of its own, counting up from SEED. TRACE=1 prints all that happens.
simulate:
	$(GO) test -count 1 -timeout 0 -v -run TestPromises ./testharness/simulation \
		-orders $(or $(ORDERS),100000) -seed $(or $(SEED),$$(date +%s)) $(if $(TRACE),-verbatim)

simulate-bugs:
	$(GO) test -count 1 -timeout 0 -v -run TestPlantedBugs ./testharness/simulation -bugs

clean:
	rm -rf bin dist node_modules $(TS)/dist $(TS)/node_modules examples/typescript/node_modules examples/stripe/node_modules
