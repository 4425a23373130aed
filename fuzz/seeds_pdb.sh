#!/usr/bin/env bash
# usage: fuzz/seeds_pdb.sh FOLDER
# The PDBs of our own programs. They embed the sources that the build generated.
set -euo pipefail
cd "$(dirname "$0")/.."
for name in Workloads Features Functional; do
    assembly=$(scripts/program $name)
    cp "${assembly%.dll}.pdb" "$1"
done
