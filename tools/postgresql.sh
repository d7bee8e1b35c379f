#!/usr/bin/env bash
# Usage: tools/postgresql.sh FOLDER [MAJOR]
set -euo pipefail

folder=$1
major=${2:-18}
"$(dirname "$0")/conda" "$folder" "postgresql=$major"
