/* A .NET process that is killed leaves its diagnostics socket and debugger pipes in TMPDIR. */
#pragma once

#include <sys/types.h>

/* Removes those of a child that has ended and not been collected yet. Safe after fork. */
void leftovers_remove(const char *folder, pid_t pid);
