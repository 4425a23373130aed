#!/usr/bin/env bash
# usage: fuzz/seeds_suite.sh OUTDIR
set -eu
cd "$1"
printf '%s\n' 'BenchmarkDotNet.Jobs.RunMode.InvocationCountCharacteristic[job] = 1;' 'job.Freeze();' \
    'WorkloadActionUnroll = instance.WorkloadActionUnroll,' 'OperationsPerInvoke = 10,' >source
printf '%s\0' /kept 'Tests.Hot.Peaks' DefaultJob 0 A=1 SUITE_MARK=x '' >launches
printf '%s' '{"version": 2, "digest": "0", "benchmarks": [{"name": "Tests.Hot.Peaks", "id": 0,
    "program": "p", "settings": ["A=1"], "operations_per_call": 1, "calls": 0}]}' >manifest
printf '%s' 'WorkloadActual   7: 1024 op, 998700.00 ns, 975.2930 ns/op' >iteration
printf '%s' 'batch_us=1021.5' >metric
printf '%s' 'net48;net8.0;net10.0' >frameworks
printf '%s\n' '7_0|RUNNING|first' '7_1|PENDING|(Resources)' >queue
