#!/usr/bin/env bash
# usage: fuzz/seeds_steering.sh OUTDIR
# The rules and the variant of the manual's plan, and small reports.
set -euo pipefail
here=$(dirname "$0")
bash "$here/seeds_plan.sh" "$1"
"$here/../build/jitscope" run --plan "$1/manual" --print-env | sed -n 's/^JITSCOPE_PLAN=//p' |
    tr -d '\n' >"$1/rules"
cut -d, -f2- "$1/rules" | tr -d '\n' >"$1/variant"
printf '1/method=%032d.06000001,cse:00000001=yes' 0 >"$1/trial"
printf '10.0.1\0ab\0\0\0\0' >"$1/jit"
# Empty fields, and then 100 bytes of records for each kind.
{
    head -c 31 /dev/zero
    for _ in cse inline knob; do printf 'd\0\0\0' && head -c 100 /dev/zero; done
} >"$1/compilation"
