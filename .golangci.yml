version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errorlint:
      errorf: false # %v is how a message quotes an error without wrapping it
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        model:
          files: ["**/lineage/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        pure:
          files: ["**/extractor/*.go", "**/internal/pg/pgtree/*.go", "**/internal/pg/formula/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, headwater/lineage, headwater/history/plan, headwater/internal/pg/formula]
          deny:
            - { pkg: os, desc: this package does no I/O }
            - { pkg: net, desc: this package does no I/O }
        # The layers of internal/, which docs/reference/architecture.md draws. Each may import
        # only the packages of this module that it lists, and any library.
        platform:
          files: ["**/internal/platform/**", "!$test"]
          list-mode: lax
          deny: &any-other-layer
            - { pkg: headwater/, desc: imports go one way; see docs/reference/architecture.md }
          allow: [headwater/internal/platform, headwater/lineage, headwater/pipeline]
        pg:
          files: ["**/internal/pg/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: headwater/, desc: imports go one way; see docs/reference/architecture.md }
            - { pkg: github.com/twmb/franz-go, desc: this layer knows no Kafka }
          allow:
            - headwater/internal/pg
            - headwater/internal/platform/local
            - headwater/internal/platform/terminal
            - headwater/internal/platform/textfile
            - headwater/lineage
            - headwater/history
            - headwater/extractor
        answer:
          files: ["**/internal/answer/**", "!$test"]
          list-mode: lax
          deny: *any-other-layer
          allow:
            - headwater/internal/answer
            - headwater/internal/pg/sqltext
            - headwater/internal/platform
            - headwater/pgstore
            - headwater/pipeline
            - headwater/lineage
        check:
          files: ["**/internal/check/**", "!$test"]
          list-mode: lax
          deny: *any-other-layer
          allow:
            - headwater/internal/check
            - headwater/internal/answer
            - headwater/internal/pg
            - headwater/internal/platform
            - headwater/pgstore
            - headwater/lineage
        present:
          files: ["**/internal/present/**", "!$test"]
          list-mode: lax
          deny: *any-other-layer
          allow:
            - headwater/internal/present
            - headwater/internal/check
            - headwater/internal/answer
            - headwater/internal/platform
            - headwater/pgstore
            - headwater/lineage
            - headwater/web
        consumer:
          files: ["**/internal/consumer/**", "!$test"]
          list-mode: lax
          deny: *any-other-layer
          allow:
            - headwater/internal/consumer
            - headwater/internal/platform
            - headwater/pipeline
            - headwater/pgstore
            - headwater/history
            - headwater/lineage
        source:
          files: ["**/internal/source/**", "!$test"]
          list-mode: lax
          deny: *any-other-layer
          allow:
            - headwater/internal/source$ # what the sources share, and no other source
            - headwater/internal/source/capture/ # capture's own parts; see the next rule
            - headwater/internal/pg
            - headwater/internal/platform
            - headwater/pipeline
            - headwater/pgstore
            - headwater/history
            - headwater/extractor
            - headwater/lineage
        not-capture:
          files: ["**/internal/source/**", "!**/internal/source/capture/**", "!$test"]
          deny:
            - { pkg: headwater/internal/source/capture, desc: no source imports another }
        tests-only:
          files: ["$all", "!$test", "!**/internal/testing/**", "!**/e2e/**", "!**/bench/**"]
          deny:
            - { pkg: headwater/internal/testing, desc: it is for tests }
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
