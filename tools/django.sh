#!/usr/bin/env bash
# Usage: tools/django.sh FOLDER
#
# Makes FOLDER a Python environment with Django and psycopg 3.
set -euo pipefail

folder=$1
packages=(django==5.2.7 'psycopg[binary]==3.2.10')
[[ -f $folder/.installed && $(<"$folder/.installed") == "${packages[*]}" ]] && exit 0

echo "Installing ${packages[*]} into $folder" >&2
python3 -m venv --clear "$folder"
"$folder/bin/pip" install --quiet --no-compile "${packages[@]}" >&2
echo "${packages[*]}" >"$folder/.installed"
