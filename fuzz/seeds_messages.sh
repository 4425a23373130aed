#!/usr/bin/env bash
# usage: fuzz/seeds_messages.sh FOLDER
# The last messages of each type that the agent sends about an example.
set -euo pipefail
cd "$(dirname "$0")/.."

"$(scripts/agent-trace)" --quiet --sample 200 --frames "$1" -- \
    "$(scripts/runtime 10)" "$(scripts/program Workloads)" shapes 0.2
