#!/usr/bin/env bash
# usage: fuzz/seeds_runtime_events.sh FOLDER
# The runtime's own trace of an example: methods, IL maps and inline trees.
set -euo pipefail
cd "$(dirname "$0")/.."
dotnet=$(scripts/runtime 10) program=$(scripts/program Workloads)

DOTNET_EnableEventPipe=1 DOTNET_EventPipeRundown=0 DOTNET_RichDebugInfo=1 \
    DOTNET_TieredCompilation=0 DOTNET_EventPipeOutputPath="$1/shapes" \
    DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:0x20010:5,Microsoft-Windows-DotNETRuntimePrivate:0x40000:5 \
    "$dotnet" "$program" shapes 0.001 >/dev/null
