/* Users count seconds from the start of the recording; a filter holds the clock's own times. */
#include "cli/recording_options.h"

#include <math.h>
#include <string.h>

#include "host/clock.h"
#include "host/error.h"
#include "profile/recording.h"
#include "report/format/text.h"
#include "stats/spell.h"

enum {
    MAX_OTHER_MATCHES = 8
};

const GOptionEntry *recording_options_table(RecordingOptions *options)
{
    options->to_s = INFINITY;
    const GOptionEntry table[G_N_ELEMENTS(options->table)] = {
        {"input", 'i', 0, G_OPTION_ARG_FILENAME, &options->path,
         "Read this recording (default: " RECORDING_DEFAULT_PATH ")", "FILE"},
        {"event", 0, 0, G_OPTION_ARG_STRING, &options->event,
         "Give shares of this event (default: the first)", "EVENT"},
        {"from", 0, 0, G_OPTION_ARG_DOUBLE, &options->from_s,
         "Leave out the samples before this time", "SECONDS"},
        {"to", 0, 0, G_OPTION_ARG_DOUBLE, &options->to_s, "Leave out the samples after this time",
         "SECONDS"},
        {"iterations", 0, 0, G_OPTION_ARG_NONE, &options->iterations,
         "Count only BenchmarkDotNet's measured iterations", NULL},
        {"pid", 0, 0, G_OPTION_ARG_INT, &options->pid, "Count only this process", "PID"},
        G_OPTION_ENTRY_NULL};
    memcpy(options->table, table, sizeof table);
    return options->table;
}

static bool profile_has_pid(const Profile *profile, uint32_t pid)
{
    for (guint i = 0; i < profile->processes->len; i++)
        if (((const Process *)profile->processes->pdata[i])->pid == pid)
            return true;
    return false;
}

bool recording_options_filter(const RecordingOptions *options, const Profile *profile,
                              SampleFilter *filter, GError **error)
{
    double length = (double)(profile->end_time - profile->start_time) / NS_PER_SECOND;
    if (options->from_s > length)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "--from %g is past the end of the recording, which lasts %s",
                         options->from_s, spell_duration(length).text);
    if (options->iterations && profile->iterations->len == 0)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "the recording holds no measured BenchmarkDotNet iteration; leave out "
                         "--iterations");
    if (options->pid && !profile_has_pid(profile, (uint32_t)options->pid))
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "the recording has no process %d; `jitscope report` lists those it has",
                         options->pid);
    *filter = (SampleFilter){.iterations_only = options->iterations, .pid = (uint32_t)options->pid};
    if (options->from_s > 0)
        filter->from = profile->start_time + (uint64_t)(options->from_s * NS_PER_SECOND);
    if (options->to_s < length)
        filter->to = profile->start_time + (uint64_t)(options->to_s * NS_PER_SECOND);
    return profile_find_event(profile, options->event, &filter->event, error);
}

bool recording_options_check(const RecordingOptions *options, GError **error)
{
    return (options->from_s >= 0 && options->from_s < options->to_s) ||
           error_set(
               error, JITSCOPE_ERROR_USAGE,
               "--from and --to take seconds from the start of the recording, the smaller first");
}

Profile *recording_options_load(const RecordingOptions *options, SampleFilter *filter,
                                GError **error)
{
    if (!recording_options_check(options, error))
        return NULL;
    g_autoptr(Profile) profile =
        recording_load(options->path ? options->path : RECORDING_DEFAULT_PATH, error);
    return profile && recording_options_filter(options, profile, filter, error)
               ? g_steal_pointer(&profile)
               : NULL;
}

void recording_print_other_matches(const GPtrArray *methods)
{
    if (methods->len > 1)
        text_print(stderr, TEXT_PLAIN, "Showing the hottest of %u matches. The others:\n",
                   methods->len);
    for (guint i = 1; i < methods->len && i <= MAX_OTHER_MATCHES; i++) {
        const Method *method = methods->pdata[i];
        text_print(stderr, TEXT_PLAIN, "  %s%s\n", method->name, method->signature);
    }
    if (methods->len > MAX_OTHER_MATCHES + 1)
        text_print(stderr, TEXT_PLAIN, "  and %u more\n", methods->len - MAX_OTHER_MATCHES - 1);
}

void recording_options_clear(RecordingOptions *options)
{
    g_free(options->path);
    g_free(options->event);
}
