#!/usr/bin/env bash
# usage: fuzz/seeds_disasm.sh OUTDIR
# Pieces of our own machine code.
set -euo pipefail
objcopy -O binary -j .text "$(dirname "$0")/../build/libjitscope-agent.so" "$1/text"
split -b 600 "$1/text" "$1/code-"
rm "$1/text"
