#!/usr/bin/env bash
# Usage: tools/prometheus.sh FOLDER
#
# Puts prometheus and promtool in FOLDER/bin: the system's where it has both.
set -euo pipefail

folder=$1
[[ -x $folder/bin/prometheus && -x $folder/bin/promtool ]] && exit 0

if command -v prometheus >/dev/null && command -v promtool >/dev/null; then
  mkdir -p "$folder/bin"
  ln -sf "$(command -v prometheus)" "$(command -v promtool)" "$folder/bin/"
elif ! "$(dirname "$0")/conda" "$folder" prometheus=2.34.0; then
  echo "Or install Prometheus itself: 'apt-get install prometheus' or 'brew install prometheus'." >&2
  exit 1
fi
