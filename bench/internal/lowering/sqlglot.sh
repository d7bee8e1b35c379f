#!/usr/bin/env bash
# Usage: sqlglot.sh FOLDER PACKAGE
#
# Makes FOLDER a Python environment with one build of sqlglot.
set -euo pipefail

folder=$1
package=$2==30.30.0
[[ -f $folder/.installed && $(<"$folder/.installed") == "$package" ]] && exit 0

echo "Installing $package into $folder" >&2
python3 -m venv --clear "$folder"
"$folder/bin/pip" install --quiet --only-binary :all: "$package" >&2
echo "$package" >"$folder/.installed"
