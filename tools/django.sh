#!/usr/bin/env bash
# Usage: tools/django.sh FOLDER
#
# Makes FOLDER a Python environment with Django and psycopg 3.
set -euo pipefail

"$(dirname "$0")/venv" "$1" django==5.2.7 'psycopg[binary]==3.2.10'
