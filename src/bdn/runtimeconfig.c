#include "bdn/runtimeconfig.h"

#include <jansson.h>

#include "host/paths.h"
#include "host/string_list.h"
#include "run/key.h"

#define ITEM "RuntimeHostConfigurationOption"
#define SHARED_FILE "Directory.Build.props"
#define SDK_FILES "*/Sdks/Microsoft.NET.Sdk*"

/* The collector's kind, and what the SDK writes for every program. */
static const char *const always_kept[] = {"System.GC.Server", "System.GC.Concurrent",
                                          "System.Reflection.Metadata.*",
                                          "System.Runtime.Serialization.*", NULL};
/* What a suite most often sets in its project. */
static const char *const likely_lost[] = {"System.Runtime.Tiered*", NULL};

void runtimeconfig_add_to_key(GChecksum *key, const char *project)
{
    if (!project)
        return;
    g_autofree char *shared = path_find_above(project, SHARED_FILE);
    key_add_file(key, project, NULL);
    if (shared)
        key_add_file(key, shared, NULL);
}

typedef struct {
    const Sdk *sdk;
    const char *project, *framework;
} Evaluation;

/* The settings of `file` as text, by name. With `explicit`, not those that come of properties. */
static json_t *evaluate(const Evaluation *evaluation, const char *file, const char *option,
                        bool explicit, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(evaluation->project);
    g_autofree char *framework = g_strconcat("-p:TargetFramework=", evaluation->framework, NULL);
    const char *const query[] = {"-getItem:" ITEM, framework, option, NULL};
    json_auto_t *answer = sdk_evaluate(evaluation->sdk, file, folder, query, error);
    if (!answer)
        return NULL;
    json_t *settings = json_object(),
           *items = json_object_get(json_object_get(answer, "Items"), ITEM);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *name, *value, *origin;
        if (json_unpack(json_array_get(items, i), "{s:s, s:s, s:s}", "Identity", &name, "Value",
                        &value, "DefiningProjectFullPath", &origin) == 0 &&
            !(explicit && g_pattern_match_simple(SDK_FILES, origin)))
            json_object_set_new(settings, name, json_string(value));
    }
    return settings;
}

/* Those of a project that says nothing itself, in the suite's folder. */
static json_t *shared_settings(const Evaluation *evaluation, const char *scratch, GError **error)
{
    g_autofree char *shared = path_find_above(evaluation->project, SHARED_FILE);
    if (!shared)
        return json_object();
    g_autofree char *empty = g_build_filename(scratch, "jitscope-empty.csproj", NULL);
    g_autofree char *escaped = g_uri_escape_string(shared, "/", true); /* as MSBuild does too */
    g_autofree char *option = g_strconcat(
        "-p:OutputType=Exe;ImportDirectoryBuildTargets=false;DirectoryBuildPropsPath=", escaped,
        NULL);
    return g_file_set_contents(empty, SDK_EMPTY_PROJECT, -1, error)
               ? evaluate(evaluation, empty, option, false, error)
               : NULL;
}

/* The host hands every value to the runtime as text. */
static bool same_value(const json_t *value, const json_t *text)
{
    g_autofree char *own = json_is_string(value) ? g_strdup(json_string_value(value))
                                                 : json_dumps(value, JSON_ENCODE_ANY);
    return text && g_ascii_strcasecmp(own, json_string_value(text)) == 0;
}

/* MSBuild takes a second each time, so it is asked only when the answer matters. Appends the names
 * of the settings that change. */
static bool keep_what_is_copied(const Evaluation *evaluation, const char *scratch, json_t *settings,
                                GString *lost, GError **error)
{
    json_auto_t *shared = NULL, *explicit = NULL;
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(settings, next, name, value)
    {
        if (evaluation->project ? string_matches_any(name, always_kept)
                                : !string_matches_any(name, likely_lost))
            continue;
        if (evaluation->project && !shared &&
            !(shared = shared_settings(evaluation, scratch, error)))
            return false;
        json_t *theirs = json_object_get(shared, name);
        if (same_value(value, theirs))
            continue;
        if (evaluation->project && !explicit &&
            !(explicit = evaluate(evaluation, evaluation->project, NULL, true, error)))
            return false;
        if (json_object_get(explicit, name))
            continue;
        g_string_append_printf(lost, "%s%s", lost->len ? ", " : "", name);
        if (theirs)
            json_object_set(settings, name, theirs);
        else
            json_object_del(settings, name);
    }
    return true;
}

char *runtimeconfig_for_harness(const BdnRequest *request, const Sdk *sdk, const char *path,
                                const char *project, const char *scratch, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    json_auto_t *document = json_loads(strchrnul(text, '{'), 0, NULL);
    if (!document) /* It has comments, so it was written by hand and not by the project. */
        return g_steal_pointer(&text);
    json_t *options = json_object_get(document, "runtimeOptions");
    Evaluation evaluation = {sdk, project, json_string_value(json_object_get(options, "tfm"))};
    g_autoptr(GString) lost = g_string_new(NULL);
    if (!keep_what_is_copied(&evaluation, scratch, json_object_get(options, "configProperties"),
                             lost, error))
        return NULL;
    if (lost->len > 0)
        progress_note(request->progress,
                      "As under BenchmarkDotNet, benchmarks do not get the project's own %s. "
                      "A job's environment variables reach them",
                      lost->str);
    return json_dumps(document, JSON_INDENT(2));
}
