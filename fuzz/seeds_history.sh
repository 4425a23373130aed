#!/usr/bin/env bash
# usage: fuzz/seeds_history.sh OUTDIR
# What a short comparison of an example leaves in its store.
set -euo pipefail
cd "$(dirname "$0")/.."
store=$(mktemp -d)
trap 'rm -rf "$store"' EXIT

build/jitscope compare --store "$store" --budget 1 --config a: --config b:TieredPGO=0 \
    --metric 'batch_us=([0-9.]+)' -- "$(scripts/runtime 10)" "$(scripts/program Workloads)" \
    shapes 0.05 >/dev/null 2>&1
/usr/bin/python3 - "$store/results.sqlite" >"$1/shapes" <<'PYTHON'
import sqlite3, sys
for (document,) in sqlite3.connect(sys.argv[1]).execute("SELECT document FROM runs"):
    print(document)
PYTHON
