#!/usr/bin/env bash
# Usage: tools/openlineage-python.sh FOLDER
#
# Makes FOLDER a Python environment with OpenLineage's client and its Kafka transport.
set -euo pipefail

folder=$1
packages=(openlineage-python==1.54.0 confluent-kafka==2.12.0)
[[ -f $folder/.installed && $(<"$folder/.installed") == "${packages[*]}" ]] && exit 0

echo "Installing ${packages[*]} into $folder" >&2
python3 -m venv --clear "$folder"
"$folder/bin/pip" install --quiet --no-compile "${packages[@]}" >&2
echo "${packages[*]}" >"$folder/.installed"
