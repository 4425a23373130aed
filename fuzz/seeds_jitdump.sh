#!/usr/bin/env bash
# The start of a runtime's own jitdump, and one of ours, which has source lines.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
run=("$(scripts/runtime 10)" "$(scripts/program Workloads)" shapes 0.1)
DOTNET_PerfMapEnabled=2 DOTNET_PerfMapJitDumpPath=$work DOTNET_PerfMapStubGranularity=4 "${run[@]}"
head -c 4000 "$work"/jit-*.dump >"$1/runtime"
if build/jitscope perf -o "$work/perf.data" -- "${run[@]}"; then
    head -c 8000 "$work"/perf.data.*/jit-*.dump >"$1/ours"
fi
