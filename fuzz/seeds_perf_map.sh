#!/usr/bin/env bash
# The end of a runtime's own perf map.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
DOTNET_PerfMapEnabled=3 DOTNET_PerfMapJitDumpPath=$work \
    "$(scripts/runtime 10)" "$(scripts/program Workloads)" shapes 0.01
tail -n 20 "$work"/perf-*.map >"$1/runtime"
