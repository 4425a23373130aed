/* `dotnet run`, `dotnet test` and `dotnet watch` build first, in .NET processes of their own. This
 * tells those from the user's program, so that only the program is recorded and steered. Any other
 * command of the SDK, such as `dotnet build`, is itself what the user wants to see. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef enum {
    SDK_VERB_OTHER,
    SDK_VERB_RUN, /* also `dotnet app.cs` */
    SDK_VERB_TEST,
    SDK_VERB_WATCH,
} SdkVerb;

/* What the command asks of the SDK. `at` gets the index of the verb, and may be NULL. */
SdkVerb sdk_verb(const char *const *argv, unsigned *at);

/* Whether a live process is such a command, or works for one. Ancestors count up to `root`. */
bool sdk_process_builds(pid_t pid, pid_t root);
