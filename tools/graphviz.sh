#!/usr/bin/env bash
# Usage: tools/graphviz.sh FOLDER
set -euo pipefail

"$(dirname "$0")/conda" "$1" graphviz=14.1.2
