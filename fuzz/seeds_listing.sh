#!/usr/bin/env bash
# usage: fuzz/seeds_listing.sh FOLDER
# A short recording with inline trees, and the body of a blob that holds one `ret`.
set -euo pipefail
cd "$(dirname "$0")/.."
DOTNET_TieredCompilation=0 build/jitscope record -q -F 200 -o "$1/shapes" -- \
    "$(scripts/runtime 9)" "$(scripts/program Workloads)" shapes 0.05 >/dev/null
rm -f "$1"/*.old
{
    printf '%b' 'M\0()\0Tier1\0\x01\x01' '\x01\x01\x01\x01\x01\x01' # heading, counts
    printf '%b' '\x01\x01a.cs\0\x01\0\x01x\0' 'a.cs\0\x01\x01x\0'   # line, source
    printf '%b' 'M\0\0\0\0' '\x01\0\x01'                            # frame, loop
    printf '%b' '\x01ret\0ret\0ret\0\0\0\0\0\0\x01\x01\x01\0'       # instruction
    printf '%b' 'cycles\0\x01\x01\x01\x01' '\x01note\0'             # event, notes
} >"$1/blob"
