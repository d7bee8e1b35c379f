#!/usr/bin/env bash
# Usage: tools/golangci-lint.sh FOLDER
set -euo pipefail

folder=$1
version=2.12.2
[[ $("$folder/bin/golangci-lint" version --short 2>/dev/null) == "$version" ]] && exit 0 # built here before
"$(dirname "$0")/conda" "$folder" "golangci-lint=$version" && exit 0
echo "Building golangci-lint $version from source instead, which takes some minutes." >&2
GOBIN=$folder/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
