#!/usr/bin/env bash
# Usage: tools/prometheus.sh FOLDER
#
# Puts prometheus and promtool in FOLDER/bin: the system's where it has both, or
# else those of its Debian packages, unpacked here so that no service starts.
# conda-forge's package has no promtool.
set -euo pipefail

folder=$1
[[ -x $folder/bin/prometheus && -x $folder/bin/promtool ]] && exit 0
mkdir -p "$folder/bin"

if command -v prometheus >/dev/null && command -v promtool >/dev/null; then
  ln -sf "$(command -v prometheus)" "$(command -v promtool)" "$folder/bin/"
  exit 0
fi
if ! command -v apt-get >/dev/null; then
  echo "prometheus and promtool are needed on PATH: 'brew install prometheus', or see https://prometheus.io/download." >&2
  exit 1
fi

echo "Installing prometheus into $folder" >&2
# promtool is a package of its own only in some releases.
"$(dirname "$0")/debian" "$folder/unpacked" prometheus promtool
mv "$folder"/unpacked/usr/bin/{prometheus,promtool} "$folder/bin/"
rm -r "$folder/unpacked"
