#!/usr/bin/env bash
# usage: fuzz/seeds_recording.sh FOLDER
# Short recordings of the examples: one with stacks, and one of a program that is not .NET.
set -euo pipefail
cd "$(dirname "$0")/.."
dotnet=$(scripts/runtime 10)

build/jitscope record -q -g -F 200 -e cpu-clock -o "$1/shapes" -- \
    "$dotnet" "$(scripts/program Workloads)" shapes 0.05 >/dev/null
build/jitscope record -q -F 200 -o "$1/shell" -- sh -c 'true | cat'
rm -f "$1"/*.old
