/* The .NET SDK's tools, as far as building a suite needs them. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

#include "target/target.h"

#define SDK_EMPTY_PROJECT "<Project Sdk=\"Microsoft.NET.Sdk\"/>\n"

typedef struct {
    char *dotnet; /* the one in PATH, with links followed */
    char *tools;  /* its newest SDK, such as /usr/lib/dotnet/sdk/10.0.100 */
    /* The installation that runs benchmarks: DOTNET_ROOT, or that of `dotnet`. */
    char *runtime_root;
    guint major; /* of the SDK */
} Sdk;

Sdk *sdk_find(GError **error);
void sdk_free(Sdk *sdk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sdk, sdk_free)

/* Writes `folder/name`, an executable that runs the assembly of that folder called `assembly`. */
bool sdk_write_apphost(const Sdk *sdk, const char *folder, const char *name, const char *assembly,
                       GError **error);

typedef struct {
    int status;
    char *out;   /* what it printed on stdout */
    char *cause; /* its error messages, or else its last lines; for a message about a failure */
} ToolResult;

/* Runs a program to its end, or until `stop_at` (which may be NULL) matches a line of its output.
 * Fails only if it cannot be started, or on Ctrl-C. */
bool tool_run(TargetOptions options, const GRegex *stop_at, ToolResult *result, GError **error);
void tool_result_clear(ToolResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ToolResult, tool_result_clear)

/* An environment in which the SDK prints plain English and nothing else. */
extern const char *const sdk_quiet[];
/* What MSBuild answers, as JSON, about a project in Release. It runs in `folder`, whose global.json
 * chooses the SDK, and builds nothing. */
json_t *sdk_evaluate(const Sdk *sdk, const char *project, const char *folder,
                     const char *const *query, GError **error);
