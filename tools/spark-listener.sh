#!/usr/bin/env bash
# Usage: tools/spark-listener.sh FOLDER
#
# Puts OpenLineage's listener for Spark, and PostgreSQL's JDBC driver, in FOLDER/lib.
set -euo pipefail

"$(dirname "$0")/maven" "$1" io.openlineage:openlineage-spark_2.13:1.53.0 org.postgresql:postgresql:42.7.4
