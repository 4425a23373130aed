#!/usr/bin/env bash
# usage: fuzz/seeds_recording.sh FOLDER
# Real recordings, thinned to a few records of each type so that the fuzzer stays fast.
set -euo pipefail
cd "$(dirname "$0")/.."

# usage: seed FILE COMMAND...
seed() {
    local file=$1
    shift
    build/jitscope record -q -g -o "$file.whole" -- "$@" >/dev/null
    python3 - "$file.whole" >"$file" <<'PYTHON'
import collections, struct, sys
AGENT, KEPT = 10, 4
data = open(sys.argv[1], "rb").read()
seen, at = collections.Counter(), 16
sys.stdout.buffer.write(data[:at])
while at < len(data):
    size, kind = struct.unpack_from("<IB", data, at)
    key = (kind, data[at + 21] if kind == AGENT else 0)
    seen[key] += 1
    if seen[key] <= KEPT and size < 1000:
        sys.stdout.buffer.write(data[at:at + 4 + size])
    at += 4 + size
PYTHON
    rm "$file.whole"
}

seed "$1/recycle" "$(scripts/runtime 10)" "$(scripts/program Sampled)" recycle 0
seed "$1/shell" sh -c 'true | cat'
