/* The program that `dotnet run` would start, or the tests of `dotnet test`, built once so that no
 * timed run pays for the build again. */
#pragma once

#include "host/progress.h"

#include <stdbool.h>

typedef struct {
    char **argv;
    char **settings; /* KEY=VALUE: what the SDK and the launch profile add to our environment */
    char *directory;
} BuiltCommand;

/* Runs the command in `directory` (or NULL) until the program is about to start, none of which
 * runs. Leaves `built` zeroed if the command is neither of the two. */
bool built_command_find(const char *const *argv, const char *directory, Progress *progress,
                        BuiltCommand *built, GError **error);
