#!/usr/bin/env bash
# usage: fuzz/seeds_perf_ring.sh FOLDER
# One record of each type that is decoded: a header (type, flags, size 72) and 64 bytes of body.
set -euo pipefail
for type in 01 02 03 04 05 07 09; do
    { printf '%b' "\\x$type\\0\\0\\0\\x02\\0\\x48\\0"; head -c 64 /dev/zero; } >"$1/type-$type"
done
