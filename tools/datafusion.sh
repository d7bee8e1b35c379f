#!/usr/bin/env bash
# Usage: tools/datafusion.sh FOLDER
#
# Makes FOLDER a Python environment with DataFusion, which produces Substrait.
set -euo pipefail

folder=$1
packages=(datafusion==55.0.0 pyarrow==27.0.0)
[[ -f $folder/.installed && $(<"$folder/.installed") == "${packages[*]}" ]] && exit 0

echo "Installing ${packages[*]} into $folder" >&2
python3 -m venv --clear "$folder"
"$folder/bin/pip" install --quiet --no-compile "${packages[@]}" >&2
echo "${packages[*]}" >"$folder/.installed"
