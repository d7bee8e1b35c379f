#!/usr/bin/env bash
# Usage: tools/postgresql.sh FOLDER [MAJOR]
set -euo pipefail

folder=$1
major=${2:-18}
"$(dirname "$0")/conda" "$folder" "postgresql=$major" && exit 0
echo "Or install PostgreSQL itself: 'apt-get install postgresql-$major' or 'brew install postgresql@$major'." >&2
echo "For the demo, any version from 15 to 18 will do: 'apt-get install postgresql'." >&2
exit 1
