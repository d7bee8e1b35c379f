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
"$(dirname "$0")/debian" "$folder/unpacked" pgbouncer
cd "$folder"
mkdir -p lib
find unpacked -name '*.so.*' -exec cp -P {} lib/ \;
mv unpacked/usr/sbin/pgbouncer lib/
rm -r unpacked
cat >bin/pgbouncer <<'SCRIPT'
#!/bin/sh
lib=$(dirname "$0")/../lib
LD_LIBRARY_PATH=$lib exec "$lib/pgbouncer" "$@"
SCRIPT
chmod 755 bin/pgbouncer
