#!/usr/bin/env bash
# usage: fuzz/seeds_bundle.sh FOLDER
# A tiny single-file program, with one plain file and one compressed.
set -euo pipefail
cd "$(dirname "$0")/../tests/e2e"
/usr/bin/python3 -B -c '
import sys
from bundling import MARKER, bundle
files = {"App.dll": b"MZ", "App.pdb": b"BSJB" * 20}
sys.stdout.buffer.write(bundle(bytes(8) + MARKER, files, ["App.pdb"]))' >"$1/tiny"
