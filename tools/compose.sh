#!/usr/bin/env bash
# Usage: tools/compose.sh FOLDER
set -euo pipefail

"$(dirname "$0")/conda" "$1" docker-compose=5.5.1
