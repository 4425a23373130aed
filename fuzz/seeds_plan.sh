#!/usr/bin/env bash
# usage: fuzz/seeds_plan.sh OUTDIR
# The example in the manual.
set -euo pipefail
awk '/^```/ { inside = /json/; next } inside' "$(dirname "$0")/../docs/commands/run.md" >"$1/manual"
