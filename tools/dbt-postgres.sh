#!/usr/bin/env bash
# Usage: tools/dbt-postgres.sh FOLDER
#
# Makes FOLDER a Python environment with dbt for PostgreSQL, and psycopg 3.
set -euo pipefail

folder=$1
packages=(dbt-core==1.10.13 dbt-postgres==1.9.1 'psycopg[binary]==3.2.10')
[[ -f $folder/.installed && $(<"$folder/.installed") == "${packages[*]}" ]] && exit 0

echo "Installing ${packages[*]} into $folder" >&2
python3 -m venv --clear "$folder"
"$folder/bin/pip" install --quiet --no-compile "${packages[@]}" >&2
echo "${packages[*]}" >"$folder/.installed"
