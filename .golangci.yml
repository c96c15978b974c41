version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - misspell
    - nilerr
    - rowserrcheck
    - unconvert

  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until)$
          msg: the core reads no clock; take the time as an argument

    # Which package may import which. A file must satisfy every rule that
    # matches it, and a trailing $ makes a name exact rather than a prefix.
    depguard:
      rules:
        events:
          list-mode: lax
          files:
            - "${config-path}/events/**"
            - "!$test"
          allow:
            - github.com/countersign-ledger/countersign/internal/quickjson$
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: of this module, events imports only quickjson
        projections:
          list-mode: lax
          files:
            - "${config-path}/projections/**"
            - "!$test"
          allow:
            - github.com/countersign-ledger/countersign/events$
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: of this module, projections imports only events
        books:
          list-mode: lax
          files:
            - "${config-path}/internal/books/**"
            - "!$test"
          allow:
            - github.com/countersign-ledger/countersign/events$
            - github.com/countersign-ledger/countersign/projections$
            - github.com/countersign-ledger/countersign/internal/quickjson$
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: of this module, books imports only events, projections and quickjson
        streams:
          list-mode: lax
          files:
            - "${config-path}/streams/**"
            - "!$test"
          allow:
            - github.com/countersign-ledger/countersign/events$
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: of this module, streams imports only events
        replay:
          list-mode: lax
          files:
            - "${config-path}/replay/**"
            - "!$test"
          allow:
            - github.com/countersign-ledger/countersign/events$
            - github.com/countersign-ledger/countersign/internal/policy$
            - github.com/countersign-ledger/countersign/projections$
            - github.com/countersign-ledger/countersign/internal/stats$
            - github.com/countersign-ledger/countersign/internal/books$
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: of this module, replay imports only events, projections, books, policy and stats
        client:
          list-mode: lax
          files:
            - "${config-path}/client/**"
            - "!$test"
          allow:
            - github.com/countersign-ledger/countersign/events$
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: of this module, client imports only events
        refusal:
          list-mode: lax
          files:
            - "${config-path}/internal/refusal/**"
            - "!$test"
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: refusal imports no other package of this module
        policy:
          list-mode: lax
          files:
            - "${config-path}/internal/policy/**"
            - "!$test"
          allow:
            - github.com/countersign-ledger/countersign/events$
            - github.com/countersign-ledger/countersign/internal/refusal$
            - github.com/countersign-ledger/countersign/internal/stats$
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: of this module, policy imports only events, refusal and stats
        decide:
          list-mode: lax
          files:
            - "${config-path}/internal/decide/**"
            - "!$test"
          allow:
            - github.com/countersign-ledger/countersign/events$
            - github.com/countersign-ledger/countersign/internal/policy$
            - github.com/countersign-ledger/countersign/internal/refusal$
            - github.com/countersign-ledger/countersign/projections$
            - github.com/countersign-ledger/countersign/internal/stats$
            - github.com/countersign-ledger/countersign/internal/books$
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: of this module, decide imports only events, projections, books, policy, refusal and stats
        ledger:
          list-mode: lax
          files:
            - "${config-path}/internal/ledger/**"
            - "!$test"
          allow:
            - github.com/countersign-ledger/countersign/events$
            - github.com/countersign-ledger/countersign/internal/decide$
            - github.com/countersign-ledger/countersign/internal/archive$
            - github.com/countersign-ledger/countersign/internal/policy$
            - github.com/countersign-ledger/countersign/internal/refusal$
            - github.com/countersign-ledger/countersign/projections$
            - github.com/countersign-ledger/countersign/streams$
            - github.com/countersign-ledger/countersign/internal/books$
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: of this module, ledger imports only decide, streams, archive and what they import
        supplier:
          list-mode: lax
          files:
            - "${config-path}/internal/supplier/**"
            - "!$test"
          deny:
            - pkg: github.com/countersign-ledger/countersign
              desc: the supplier is an independent witness and shares no code with the ledger
        testharness:
          list-mode: lax
          files:
            - "!$test"
            - "!${config-path}/testharness/**"
          deny:
            - pkg: github.com/countersign-ledger/countersign/testharness
              desc: only tests import the test harness
        pure:
          list-mode: lax
          files:
            - "${config-path}/events/**"
            - "${config-path}/projections/**"
            - "${config-path}/internal/books/**"
            - "${config-path}/internal/policy/**"
            - "${config-path}/internal/decide/**"
            - "!$test"
          deny:
            - pkg: os
              desc: the core touches no files or environment
            - pkg: net$
              desc: the core opens no connections
            - pkg: net/http
              desc: the core opens no connections
            - pkg: database/sql
              desc: the core uses no database
            - pkg: github.com/nats-io/
              desc: the core knows no broker

  exclusions:
    presets:
      - std-error-handling
    rules:
      - linters: [forbidigo]
        path-except: ^(events|projections|internal/books|internal/policy|internal/decide)/
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
