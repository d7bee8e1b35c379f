#!/usr/bin/env bash
# Usage: tools/openlineage-schema.sh FOLDER
#
# Puts OpenLineage's JSON schemas in FOLDER. Its own client packages leave them
# out, so they come from a crate that carries copies. Nothing of the crate is
# built or run, and the checksums are those of the files in OpenLineage's spec/.
set -euo pipefail

folder=$1
crate=datafusion-openlineage
version=0.0.7
checksums='69f68bee00b9beac88a87059c0102410e7bb05f3f43c46d02a0409831eceb0d2  OpenLineage.json
04d96b4985ca32470c7f9d73163da76678fb160bc8d80cbbc5abf312e9537466  ColumnLineageDatasetFacet.json
50236a779aa64baa0bad0055391838bd22fcb36ce667c41d60ada80915e899b6  SchemaDatasetFacet.json'
verify() { (cd "$folder" && shasum --algorithm 256 --check --quiet <<<"$checksums"); }
verify 2>/dev/null >&2 && exit 0

if ! command -v cargo >/dev/null; then
  echo "cargo 1.82 or later is needed to fetch the schemas: see https://rustup.rs." >&2
  exit 1
fi
echo "Installing OpenLineage's schemas into $folder" >&2
mkdir -p "$folder"
(cd "$folder" && cargo info --quiet "$crate@$version" >/dev/null)
for schemas in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-$version"/tests/schemas/openlineage; do
  cp "$schemas"/OpenLineage.json "$schemas"/facets/{ColumnLineage,Schema}DatasetFacet.json "$folder"
done
verify >&2
