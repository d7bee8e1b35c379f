#!/usr/bin/env bash
# Usage: tools/java.sh FOLDER
#
# Puts java (17 or later) and mvn in FOLDER/bin: the system's where it has both.
set -euo pipefail

folder=$1
[[ -x $folder/bin/java && -x $folder/bin/mvn ]] && exit 0

version=$(java -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p' || true)
if ((${version:-0} >= 17)) && command -v mvn >/dev/null; then
  mkdir -p "$folder/bin"
  ln -sf "$(command -v java)" "$(command -v mvn)" "$folder/bin/"
elif ! "$(dirname "$0")/conda" "$folder" openjdk=17 maven=3.9; then
  echo "Or install Java 17 and Maven: 'apt-get install default-jdk-headless maven' or 'brew install maven'." >&2
  exit 1
fi
