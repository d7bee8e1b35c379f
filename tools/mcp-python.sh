#!/usr/bin/env bash
# Usage: tools/mcp-python.sh FOLDER
#
# Makes FOLDER a Python environment with the official client of the Model Context Protocol.
set -euo pipefail

"$(dirname "$0")/venv" "$1" mcp==2.4.1
