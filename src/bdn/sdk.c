#include "bdn/sdk.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "host/error.h"
#include "host/interrupt.h"
#include "host/paths.h"

/* The SDK's template has room for an assembly's name, and marks it with this (HostWriter.cs). */
#define APPHOST_MARK "c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"
#define APPHOST_ROOM 1024
#define ERRORS_SHOWN 8

static char *newest_sdk(const char *root)
{
    g_autofree char *parent = g_build_filename(root, "sdk", NULL);
    g_autoptr(GDir) versions = g_dir_open(parent, 0, NULL);
    char *newest = NULL;
    for (const char *name; versions && (name = g_dir_read_name(versions));) {
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        g_autofree char *compiler = g_build_filename(folder, "Roslyn", NULL);
        if (g_file_test(compiler, G_FILE_TEST_IS_DIR) &&
            (!newest || strverscmp(folder, newest) > 0)) {
            g_free(newest);
            newest = g_steal_pointer(&folder);
        }
    }
    return newest;
}

Sdk *sdk_find(GError **error)
{
    g_autoptr(Sdk) sdk = g_new0(Sdk, 1);
    g_autofree char *found = g_find_program_in_path("dotnet");
    sdk->dotnet = found ? realpath(found, NULL) : NULL;
    g_autofree char *root = sdk->dotnet ? g_path_get_dirname(sdk->dotnet) : NULL;
    sdk->tools = root ? newest_sdk(root) : NULL;
    if (!sdk->tools) {
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "--bdn needs the .NET SDK, and there is %s%s. Install it, and put its folder in "
                  "PATH",
                  root ? "none in " : "no `dotnet` in PATH", root ? root : "");
        return NULL;
    }
    sdk->major = (guint)g_ascii_strtoull(strrchr(sdk->tools, '/') + 1, NULL, 10);
    const char *chosen = dotnet_root_named();
    sdk->runtime_root = g_canonicalize_filename(chosen ? chosen : root, NULL);
    return g_steal_pointer(&sdk);
}

void sdk_free(Sdk *sdk)
{
    if (!sdk)
        return;
    g_free(sdk->dotnet);
    g_free(sdk->tools);
    g_free(sdk->runtime_root);
    g_free(sdk);
}

bool sdk_write_apphost(const Sdk *sdk, const char *folder, const char *name, const char *assembly,
                       GError **error)
{
    g_autofree char *template = g_build_filename(sdk->tools, "AppHostTemplate", "apphost", NULL);
    g_autofree char *bytes = NULL;
    gsize size;
    if (!g_file_get_contents(template, &bytes, &size, error))
        return false;
    char *mark = memmem(bytes, size, APPHOST_MARK, strlen(APPHOST_MARK));
    if (!mark || bytes + size - mark < APPHOST_ROOM)
        return error_set(error, JITSCOPE_ERROR_DAMAGED, "%s is not the SDK's template", template);
    memset(mark, 0, strlen(APPHOST_MARK));
    g_strlcpy(mark, assembly, APPHOST_ROOM);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0755,
                                    error);
}

/* MSBuild prints each error twice, and both it and the compiler may print much after them. */
static void note_error(GPtrArray *errors, const char *line)
{
    if (errors->len < ERRORS_SHOWN && strstr(line, ": error ") &&
        !g_ptr_array_find_with_equal_func(errors, line, g_str_equal, NULL))
        g_ptr_array_add(errors, g_strdup(line));
}

bool tool_run(TargetOptions options, const GRegex *stop_at, ToolResult *result, GError **error)
{
    options.without_agent = true;
    g_autoptr(Target) target = target_launch(&options, error);
    if (!target)
        return false;

    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func(g_free);
    for (TargetEvent event; target_next(target, 100, &event) != TARGET_FINISHED;) {
        if (!interrupt_check(error))
            return false;
        if (event.kind != TARGET_LINE)
            continue;
        g_autofree char *line = g_utf8_make_valid(event.line, -1);
        note_error(errors, line);
        if (!event.is_stderr)
            g_string_append_printf(out, "%s\n", event.line);
        if (stop_at && g_regex_match(stop_at, line, 0, NULL))
            target_stop(target, SIGKILL, 0);
    }
    g_ptr_array_add(errors, NULL);
    result->status = target_exit(target)->status;
    result->out = g_string_free(g_steal_pointer(&out), false);
    result->cause = errors->len > 1 ? g_strjoinv("\n", (char **)errors->pdata)
                                    : g_strchomp(target_output_tail(target));
    return true;
}

void tool_result_clear(ToolResult *result)
{
    g_clear_pointer(&result->out, g_free);
    g_clear_pointer(&result->cause, g_free);
}

const char *const sdk_quiet[] = {"DOTNET_NOLOGO=1", "DOTNET_CLI_UI_LANGUAGE=en",
                                 "MSBUILDTERMINALLOGGER=off", NULL};

json_t *sdk_evaluate(const Sdk *sdk, const char *project, const char *folder,
                     const char *const *query, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, sdk->dotnet, "msbuild", project, "-p:Configuration=Release",
                            NULL);
    g_strv_builder_addv(words, (const char **)query);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(ToolResult) result = {0};
    TargetOptions run = {
        .argv = (const char *const *)argv, .environment = sdk_quiet, .directory = folder};
    if (!tool_run(run, NULL, &result, error))
        return NULL;
    json_t *answer = json_loads(strchrnul(result.out, '{'), JSON_DISABLE_EOF_CHECK, NULL);
    if (!answer)
        error_set(error, JITSCOPE_ERROR_FAILED, "the .NET SDK (8 or later) cannot read %s:\n%s",
                  project, result.cause);
    return answer;
}
