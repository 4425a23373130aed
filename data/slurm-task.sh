#!/bin/sh
# One task of a job array (src/cluster/slurm.c): explores one benchmark into a store on the node's
# own disk, and hands that store back by a rename, so that SQLite never works over a network.
# usage: slurm-task.sh ARRAY-FOLDER JITSCOPE ARGUMENT...
set -eu
task=$1/$SLURM_ARRAY_TASK_ID
shift
exec >"$task/log" 2>&1
read -r shard <"$task/shard"

# Named and locked as jitscope's own scratch folders are, so that a later run sweeps it after a kill.
work=$(mktemp -d "${TMPDIR:-/tmp}/jitscope-scratch-XXXXXX")
exec 9<"$work"
flock 9
trap 'rm -rf "$work"' EXIT
mkdir "$work/store"
[ ! -d "$task/seed" ] || cp -R "$task/seed/." "$work/store"

"$@" --shard "$shard" --store "$work/store" 9<&- &
explorer=$!
trap 'kill -TERM "$explorer" 2>/dev/null || true' TERM INT HUP
# A signal ends a wait early, with a status above 128.
status=0
wait "$explorer" || status=$?
while kill -0 "$explorer" 2>/dev/null; do
    wait "$explorer" || true
done

cp -R "$work/store" "$task/copying"
echo "$status" >"$task/copying/status"
mv "$task/copying" "$task/result"
