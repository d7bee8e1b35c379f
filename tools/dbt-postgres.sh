#!/usr/bin/env bash
# Usage: tools/dbt-postgres.sh FOLDER
#
# Makes FOLDER a Python environment with dbt for PostgreSQL, and psycopg 3.
set -euo pipefail

"$(dirname "$0")/venv" "$1" dbt-core==1.10.13 dbt-postgres==1.9.1 'psycopg[binary]==3.2.10'
