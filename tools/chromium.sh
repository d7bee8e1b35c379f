#!/usr/bin/env bash
# Usage: tools/chromium.sh FOLDER
#
# Makes FOLDER/chromium run a Chromium: HEADWATER_CHROMIUM if set, else an
# installed one, else Debian's, which only root can install.
set -euo pipefail

folder=$1

find_browser() {
  local name
  for name in "${HEADWATER_CHROMIUM:-}" chromium chromium-browser google-chrome \
    "/Applications/Chromium.app/Contents/MacOS/Chromium" "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    command -v "$name" && return
  done
  return 1
}

if ! find_browser >/dev/null && [[ $EUID == 0 ]] && command -v apt-get >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=600 chromium fonts-dejavu-core
fi
if ! browser=$(find_browser); then
  echo "Chromium is needed: install it or Google Chrome, or set HEADWATER_CHROMIUM to its path." >&2
  exit 1
fi
mkdir -p "$folder"
printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$browser" >"$folder/chromium.new"
chmod +x "$folder/chromium.new"
mv "$folder/chromium.new" "$folder/chromium"
