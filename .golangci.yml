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
          files: ["**/extractor/*.go", "**/internal/pgtree/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, headwater/lineage, headwater/history/plan]
          deny:
            - { pkg: os, desc: this package does no I/O }
            - { pkg: net, desc: this package does no I/O }
        tests-only:
          files: ["**/cmd/**", "**/pipeline/*.go", "**/pgstore/*.go", "!$test"]
          deny:
            - { pkg: headwater/internal/testenv, desc: it is for tests }
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
