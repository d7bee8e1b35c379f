#!/usr/bin/env bash
# Usage: tools/python-checkers.sh FOLDER
#
# Installs Ruff and mypy, for the few files that drive Python's tools.
set -euo pipefail

"$(dirname "$0")/conda" "$1" ruff=0.16.9 mypy=2.3.0
