#!/usr/bin/env bash
# usage: fuzz/seeds_csharp.sh OUTDIR
# Each paragraph of the program that has every kind of declaration, with F for its names.
set -euo pipefail
forms=$(dirname "$0")/../tests/programs/Forms
sed -E 's/(int|static) [A-Z][a-z]+([( <])/\1 F\2/' "$forms"/{Members,Attributes}.cs "$forms/Forms.csproj" |
    awk -v out="$1" 'BEGIN { RS = "" } { printf "\020%c%s\n", 64 + NR, $0 >(out "/" NR) }'
