#!/usr/bin/env bash
# Usage: tools/openlineage-python.sh FOLDER
#
# Makes FOLDER a Python environment with OpenLineage's client and its Kafka transport.
set -euo pipefail

"$(dirname "$0")/venv" "$1" openlineage-python==1.54.0 confluent-kafka==2.12.0
