#!/usr/bin/env bash
# Usage: tools/dbt-openlineage.sh FOLDER
#
# Makes FOLDER a Python environment with dbt-ol, which brings OpenLineage's SQL parser.
set -euo pipefail

folder=$1
packages=(dbt-core==1.10.13 dbt-postgres==1.9.1 openlineage-dbt==1.54.0 openlineage-sql==1.54.0)
[[ -f $folder/.installed && $(<"$folder/.installed") == "${packages[*]}" ]] && exit 0

echo "Installing ${packages[*]} into $folder" >&2
python3 -m venv --clear "$folder"
"$folder/bin/pip" install --quiet --no-compile "${packages[@]}" >&2
echo "${packages[*]}" >"$folder/.installed"
