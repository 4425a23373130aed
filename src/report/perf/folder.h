/* The side files of `jitscope perf`. For each process there is a jit-PID.dump, for perf inject,
 * and a perf-PID.map that names what its code refers to, for `jitscope objdump`. */
#pragma once

#include "perf/perf_data.h"
#include "perf/sampled_code.h"

/* Writes the dumps into `folder`, an absolute path, and then writes to `marked_path` the copy of
 * `data` that leads perf inject to them. */
bool perf_folder_write(const char *folder, const SampledCode *sampled, const PerfData *data,
                       const char *marked_path, GError **error);
bool perf_folder_write_names(const char *folder, const SampledCode *sampled, GError **error);
