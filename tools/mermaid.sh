#!/usr/bin/env bash
# Usage: tools/mermaid.sh FOLDER
#
# Leaves Mermaid's browser bundle at FOLDER/mermaid.min.js.
set -euo pipefail

folder=$1
version=13.0.0
[[ -f $folder/mermaid.min.js && -f $folder/.installed && $(<"$folder/.installed") == "$version" ]] && exit 0

command -v npm >/dev/null || { echo "Cannot install Mermaid: npm is needed." >&2; exit 1; }
mkdir -p "$folder"
cd "$folder"
archive=$(npm pack --silent "mermaid@$version")
tar -xzf "$archive" --strip-components=2 package/dist/mermaid.min.js
rm "$archive"
echo "$version" >.installed
