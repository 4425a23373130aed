#!/usr/bin/env bash
# Small recordings with one event and with several. Where perf is refused, fuzzing starts unseeded.
set -euo pipefail
run=("$(scripts/runtime 10)" "$(scripts/program Workloads)" shapes 0.01)
perf record -N -F 100 -e cpu-clock -o "$1/plain" -- "${run[@]}" || true
perf record -N -F 100 -g -e '{cpu-clock,page-faults}:S' -o "$1/group" -- "${run[@]}" || true
