#!/usr/bin/env bash
# usage: fuzz/seeds_assembly.sh FOLDER
# Our own programs, and for precompiled code a small library of each runtime.
set -euo pipefail
cd "$(dirname "$0")/.."
cp "$(scripts/program Workloads)" "$(scripts/program Features Embedded)" "$1"
for major in 8 10; do
    runtime=$(dirname "$(scripts/runtime $major)")
    cp "$runtime"/shared/Microsoft.NETCore.App/*/System.Linq.Queryable.dll "$1/queryable-$major"
done
