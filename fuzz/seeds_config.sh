#!/usr/bin/env bash
# usage: fuzz/seeds_config.sh OUTDIR
# The configurations in the manual.
set -euo pipefail
grep -oP -- '--config \K[^ `]+' "$(dirname "$0")/../docs/commands/compare.md" | sort -u | split -l 1 - "$1/manual-"
