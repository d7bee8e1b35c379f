#!/usr/bin/env bash
# Usage: tools/datafusion.sh FOLDER
#
# Makes FOLDER a Python environment with DataFusion, which produces Substrait.
set -euo pipefail

"$(dirname "$0")/venv" "$1" datafusion==55.0.0 pyarrow==27.0.0
