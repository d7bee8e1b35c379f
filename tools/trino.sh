#!/usr/bin/env bash
# Usage: tools/trino.sh FOLDER
set -euo pipefail

"$(dirname "$0")/conda" "$1" trino-server=434 openjdk=17
