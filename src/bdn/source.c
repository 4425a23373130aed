#include "bdn/source.h"

#include <string.h>

#include "host/embedded.h"
#include "host/error.h"
#include "host/string_list.h"
#include "run/subject.h"
#include "wire/cursor.h"

#define JOBS "BenchmarkDotNet.Jobs."
#define RETURNS "global::Jitscope.Returns."

/* These follow the job's own assignments, and so replace them. Collections between iterations would
 * take longer than the iterations; the overhead of an empty call is the same for every variant. */
static const char *const job_settings[][2] = {
    {"RunMode.RunStrategy", "global::BenchmarkDotNet.Engines.RunStrategy.Throughput"},
    {"RunMode.WarmupCount", "0"},
    {"RunMode.IterationCount", "1000000"},
    {"RunMode.IterationTime", "global::Perfolizer.Horology.TimeInterval.Millisecond"},
    {"RunMode.UnrollFactor", "1"},
    {"RunMode.MemoryRandomization", "false"},
    {"AccuracyMode.MinInvokeCount", "1"},
    {"AccuracyMode.EvaluateOverhead", "false"},
    {"GcMode.Force", "false"},
};

/* BenchmarkDotNet sets these for a whole program, and variables set them for one process. */
static const char *const collector_settings[][2] = {
    {JOBS "GcMode.ServerCharacteristic[job] = true", "DOTNET_gcServer=1"},
    {JOBS "GcMode.ServerCharacteristic[job] = false", "DOTNET_gcServer=0"},
    {JOBS "GcMode.ConcurrentCharacteristic[job] = true", "DOTNET_gcConcurrent=1"},
    {JOBS "GcMode.ConcurrentCharacteristic[job] = false", "DOTNET_gcConcurrent=0"},
    {JOBS "GcMode.RetainVmCharacteristic[job] = true", "DOTNET_GCRetainVM=1"},
};

char **bdn_job_settings(const BdnJob *job, const BdnLaunch *launch)
{
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(collector_settings); i++)
        if (job->collector & 1U << i)
            g_strv_builder_add(settings, collector_settings[i][1]);
    g_strv_builder_addv(settings, (const char **)launch->settings);
    return g_strv_builder_end(settings);
}

static void append_job_settings(GString *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(job_settings); i++)
        g_string_append_printf(out, "global::" JOBS "%sCharacteristic[job] = %s;\n",
                               job_settings[i][0], job_settings[i][1]);
    /* From 0.16 the engine would wait for the JIT's events, and under the agent they may not come
     * as it expects. We watch the tiers ourselves. Reflection leaves older versions alone. */
    g_string_append(
        out,
        "if (job.Run.GetType().GetProperty(\"JitTieringMode\") is { } tiering) "
        "tiering.SetValue(job.Run, global::System.Enum.Parse(tiering.PropertyType, \"Skip\"));\n");
    g_string_append(out, "if (global::System.Int32.TryParse(global::System.Environment."
                         "GetEnvironmentVariable(\"" BDN_CALLS_VARIABLE "\"), out int calls)) "
                         "global::" JOBS "RunMode.InvocationCountCharacteristic[job] = calls;\n");
}

static const char *after(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

static const char *after_any(const char *text, const char *optional)
{
    const char *rest = after(text, optional);
    return rest ? rest : text;
}

static guint read_count(const char *text)
{
    return (guint)MIN(g_ascii_strtoull(text, NULL, 10), G_MAXINT);
}

typedef struct {
    GString *out;
    GArray *jobs;       /* BdnJob */
    GArray *operations; /* guint, for each benchmark; before or after its job, by version */
    BdnJob job;         /* the one being read */
    guint loops_replaced;
    bool at_call; /* the next line that calls anything calls the benchmark */
} Adapter;

/* Only the starts of lines are looked at. The user's text comes inside literals, which never start
 * a line. */
static void adapt_line(Adapter *adapter, const char *line)
{
    const char *code = after_any(line + strspn(line, " \t"), "global::");
    const char *rest;
    for (size_t i = 0; i < G_N_ELEMENTS(collector_settings); i++)
        if (after(code, collector_settings[i][0]))
            adapter->job.collector |= 1U << i;

    if ((rest = after(code, JOBS "RunMode.InvocationCountCharacteristic[job] = "))) {
        adapter->job.calls = read_count(rest);
    } else if ((rest = after(code, "OperationsPerInvoke = "))) {
        guint operations = MAX(read_count(rest), 1);
        g_array_append_val(adapter->operations, operations);
    } else if (after(code, "job.Freeze();")) {
        g_string_append(adapter->out, RETURNS "Watch(instance, \"" BDN_RETURNS_VARIABLE
                                              "\", \"" BDN_CALLS_VARIABLE "\");\n");
        append_job_settings(adapter->out);
        g_array_append_val(adapter->jobs, adapter->job);
        adapter->job = (BdnJob){0};
    } else if (after(code, "if (notEleven == 11)")) {
        /* From 0.16, the call that data/bdn-returns.cs makes would drop its result. */
        adapter->at_call = true;
    } else if (adapter->at_call && strstr(code, ");")) {
        adapter->at_call = false;
        g_string_append_printf(adapter->out, RETURNS "Keep(() => %.*s));\n",
                               (int)(g_strrstr(line, ");") - line), line);
        return;
    } else if (after(after_any(code, "engineParameters."), "WorkloadActionUnroll = ")) {
        /* The unrolled loop makes 16 calls at least, too many for a slow benchmark. */
        const char *loop = g_strrstr(line, "Unroll");
        g_string_append_printf(adapter->out, "%.*sNo%s\n", (int)(loop - line), line, loop);
        adapter->loops_replaced++;
        return;
    }
    g_string_append(adapter->out, line);
    g_string_append_c(adapter->out, '\n');
}

char *bdn_source_adapt(const char *source, GArray *jobs, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GArray) operations = g_array_new(false, false, sizeof(guint));
    Adapter adapter = {out, jobs, operations};
    for (const char *next = source; *next;) {
        const char *end = strchrnul(next, '\n');
        g_autofree char *line = g_strndup(next, (gsize)(end - next));
        adapt_line(&adapter, line);
        next = *end ? end + 1 : end;
    }

    if (jobs->len == 0 || jobs->len != operations->len || jobs->len != adapter.loops_replaced) {
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "this version of BenchmarkDotNet generates a program that jitscope does not "
                  "recognise. Versions 0.13 to 0.16 work");
        return NULL;
    }
    for (guint i = 0; i < jobs->len; i++)
        g_array_index(jobs, BdnJob, i).operations_per_call = g_array_index(operations, guint, i);
    g_string_append(out, embedded_text("data/bdn-returns.cs"));
    return g_string_free(g_steal_pointer(&out), false);
}

static void launch_free(void *data)
{
    BdnLaunch *launch = data;
    g_free(launch->source_folder);
    g_free(launch->name);
    g_free(launch->job);
    g_strfreev(launch->settings);
    g_free(launch);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BdnLaunch, launch_free)

/* What BenchmarkDotNet sets for every process, whatever the job. */
static bool is_incidental(const char *variable)
{
    static const char *const patterns[] = {"JETBRAINS_*", "DOTNET_MULTILEVEL_LOOKUP=*",
                                           "DOTNET_CLI_*", "DOTNET_ROOT*", NULL};
    return string_matches_any(variable, patterns) || !strchr(variable, '=');
}

/* BenchmarkDotNet sets a runtime variable under both its prefixes. */
static void drop_old_spellings(GPtrArray *settings)
{
    for (guint i = settings->len; i-- > 0;) {
        const char *rest = after(settings->pdata[i], "COMPlus_");
        g_autofree char *twin = rest ? g_strconcat("DOTNET_", rest, NULL) : NULL;
        if (twin && g_ptr_array_find_with_equal_func(settings, twin, g_str_equal, NULL))
            g_free(g_ptr_array_remove_index(settings, i));
    }
}

static char **read_settings(Cursor *cursor, GHashTable *given)
{
    GPtrArray *settings = g_ptr_array_new();
    for (const char *variable; *(variable = cursor_string(cursor));)
        if (!g_hash_table_contains(given, variable) && !is_incidental(variable))
            g_ptr_array_add(settings, g_utf8_make_valid(variable, -1));
    drop_old_spellings(settings);
    g_ptr_array_sort(settings, string_pointers_compare);
    g_ptr_array_add(settings, NULL);
    return (char **)g_ptr_array_free(settings, false);
}

/* A note is strings that end in NUL: the folder, the name, the job, the number, then the whole
 * environment, then an empty one. */
static BdnLaunch *read_launch(Cursor *cursor, GHashTable *given)
{
    enum {
        FOLDER,
        NAME,
        JOB,
        ID,
        FIELDS
    };
    const char *fields[FIELDS];
    for (int i = 0; i < FIELDS; i++)
        fields[i] = cursor_string(cursor);
    guint64 id;
    if (cursor->failed || !*fields[NAME] ||
        !g_ascii_string_to_unsigned(fields[ID], 10, 0, G_MAXINT, &id, NULL))
        return NULL;

    g_autoptr(BdnLaunch) launch = g_new0(BdnLaunch, 1);
    launch->source_folder = g_strdup(fields[FOLDER]);
    launch->name = g_utf8_make_valid(fields[NAME], -1);
    launch->job = g_utf8_make_valid(fields[JOB], -1);
    launch->id = (guint)id;
    launch->settings = read_settings(cursor, given);
    return cursor->failed ? NULL : g_steal_pointer(&launch);
}

GPtrArray *bdn_launches_parse(const char *notes, gsize size, const char *const *environment,
                              GError **error)
{
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *variable = environment; *variable; variable++)
        g_hash_table_add(given, (gpointer)*variable);

    g_autoptr(GPtrArray) launches = g_ptr_array_new_with_free_func(launch_free);
    for (Cursor cursor = cursor_make(notes, size); cursor_remaining(&cursor) > 0;) {
        BdnLaunch *launch = read_launch(&cursor, given);
        if (!launch) {
            error_set(error, JITSCOPE_ERROR_DAMAGED,
                      "BenchmarkDotNet started a benchmark in a way that jitscope does not "
                      "recognise, or the disk is full");
            return NULL;
        }
        /* Launch counts and diagnosers can start one benchmark several times in a row. */
        const BdnLaunch *last = launches->len ? launches->pdata[launches->len - 1] : NULL;
        if (last && last->id == launch->id &&
            g_str_equal(last->source_folder, launch->source_folder))
            launch_free(launch);
        else
            g_ptr_array_add(launches, launch);
    }
    return g_steal_pointer(&launches);
}
