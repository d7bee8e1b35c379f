#!/usr/bin/env bash
# Usage: tools/pgbouncer.sh FOLDER
#
# Puts pgbouncer in FOLDER/bin: the system's where it has one, or else that of its
# Debian package, unpacked here so that no service starts. conda-forge has none.
set -euo pipefail

folder=$1
[[ -x $folder/bin/pgbouncer ]] && exit 0
mkdir -p "$folder/bin"

if found=$(PATH=$PATH:/usr/sbin command -v pgbouncer); then
  ln -sf "$found" "$folder/bin/"
  exit 0
fi
if ! command -v apt-get >/dev/null; then
  echo "pgbouncer is needed on PATH: 'brew install pgbouncer', or see https://www.pgbouncer.org/install.html." >&2
  exit 1
fi

echo "Installing pgbouncer into $folder" >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial cache
chmod 755 .
apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
"${apt[@]}" update
mapfile -t libraries < <("${apt[@]}" --simulate --no-install-recommends install pgbouncer |
  awk '$1 == "Inst" && $2 ~ /^lib/ && $2 !~ /-perl$/ { print $2 }')
"${apt[@]}" download pgbouncer "${libraries[@]}"
for package in ./*.deb; do dpkg-deb --extract "$package" unpacked; done
mkdir -p "$folder/lib"
find unpacked -name '*.so.*' -exec cp -P {} "$folder/lib/" \;
mv unpacked/usr/sbin/pgbouncer "$folder/lib/"
cat >wrapper <<'SCRIPT'
#!/bin/sh
lib=$(dirname "$0")/../lib
LD_LIBRARY_PATH=$lib exec "$lib/pgbouncer" "$@"
SCRIPT
install -m 755 wrapper "$folder/bin/pgbouncer"
