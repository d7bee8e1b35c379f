#!/usr/bin/env bash
# Usage: bench/lowering/sqlglot.sh FOLDER
#
# Makes FOLDER a Python environment with sqlglot's compiled build, its fastest.
set -euo pipefail

folder=$1
package='sqlglot[c]==30.30.0'
[[ -f $folder/.installed && $(<"$folder/.installed") == "$package" ]] && exit 0

echo "Installing $package into $folder" >&2
python3 -m venv --clear "$folder"
"$folder/bin/pip" install --quiet --only-binary :all: "$package" >&2
echo "$package" >"$folder/.installed"
