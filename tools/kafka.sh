#!/usr/bin/env bash
# Usage: tools/kafka.sh FOLDER
set -euo pipefail

"$(dirname "$0")/maven" "$1" org.apache.kafka:kafka_2.13:4.1.1 org.slf4j:slf4j-simple:1.7.36
