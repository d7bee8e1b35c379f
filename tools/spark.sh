#!/usr/bin/env bash
# Usage: tools/spark.sh FOLDER
#
# Puts Apache Spark at FOLDER/home. It runs on the system's Python, and leaves
# out pandas and Arrow, which only some of its features need.
set -euo pipefail

folder=$1
"$(dirname "$0")/conda" "$folder" --no-deps pyspark=4.0.1
[[ -d $folder/home/jars ]] || ln -sfn "$(dirname "$(find "$folder" -type d -path '*/pyspark/jars')")" "$folder/home"
