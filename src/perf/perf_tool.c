#include "perf/perf_tool.h"

#include <signal.h>
#include <string.h>

#include "host/error.h"
#include "host/interrupt.h"

/* perf record's short options that take no value, and so can stand before another in one word. */
#define BARE_FLAGS "aBbdgiNnPqRsTvW"

/* If options[*at] is this option, returns its value and steps over it. */
static const char *take_value(char *const *options, guint *at, char letter, const char *name)
{
    const char *word = options[*at], *value = NULL;
    if (g_str_has_prefix(word, name) && strchr("=", word[strlen(name)]))
        value = word + strlen(name) + (word[strlen(name)] == '=');
    else if (word[0] == '-' && word[1 + strspn(word + 1, BARE_FLAGS)] == letter)
        value = strchr(word, letter) + 1;
    if (value && !*value && options[*at + 1])
        value = options[++*at];
    return value;
}

static const char *why_refused(char *const *options, guint *at)
{
    if (g_str_has_prefix(options[*at], "--switch-output") ||
        g_str_has_prefix(options[*at], "--timestamp-filename") ||
        g_str_has_prefix(options[*at], "--threads") || g_str_has_prefix(options[*at], "--kcore"))
        return "it does not leave one file under the name that -o gives";
    if (take_value(options, at, 'z', "--compression-level"))
        return "perf inject does not look inside a compressed file";
    const char *clock = take_value(options, at, 'k', "--clockid");
    if (clock && !g_regex_match_simple("^(1|(CLOCK_)?mono(tonic)?)$", clock, G_REGEX_CASELESS, 0))
        return "perf inject needs CLOCK_MONOTONIC, which jitscope selects";
    return NULL;
}

char *perf_tool_output(char *const *options, GError **error)
{
    const char *output = "perf.data";
    for (guint at = 0; options[at]; at++) {
        const char *word = options[at], *reason = NULL;
        const char *value = take_value(options, &at, 'o', "--output");
        if (!value)
            reason = why_refused(options, &at);
        else if (!*value || g_str_equal(value, "-") ||
                 (g_file_test(value, G_FILE_TEST_EXISTS) &&
                  !g_file_test(value, G_FILE_TEST_IS_REGULAR)))
            reason = "the output has to be an ordinary file";
        else
            output = value;
        if (reason) {
            error_set(error, JITSCOPE_ERROR_USAGE, "cannot use %s here: %s", word, reason);
            return NULL;
        }
    }
    return g_strdup(output);
}

bool perf_tool_check(GError **error)
{
    g_autofree char *found = g_find_program_in_path("perf");
    return found || error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                              "perf is not installed. It is in linux-perf on Debian and in "
                              "linux-tools-generic on Ubuntu; `jitscope record` needs no perf.");
}

Target *perf_tool_record(char *const *options, char *const *program, const char *path,
                         Recorder *recorder, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* The thread that follows BPF programs takes up to a second to notice that perf is done. */
    g_strv_builder_add_many(words, "perf", "record", "--no-bpf-event", NULL);
    g_strv_builder_addv(words, (const char **)options);
    /* Ours come last, where they override the user's. */
    g_strv_builder_add_many(words, "--clockid=CLOCK_MONOTONIC", "--timestamp", "-o", path, "--",
                            NULL);
    g_strv_builder_addv(words, (const char **)program);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    /* perf inject would take the runtime's own jitdump as well as ours, and all of it. */
    const char *environment[] = {"DOTNET_PerfMapEnabled=0", NULL};
    TargetOptions launch = {.argv = (const char *const *)argv,
                            .environment = environment,
                            .streams = STREAMS_INHERITED,
                            .watch = WATCH_CODE | WATCH_DETAIL | WATCH_UNHURRIED};
    g_autoptr(Target) target = target_launch(&launch, error);
    if (!target || !recorder_start(recorder, target, error))
        return NULL;
    /* A signal is how a recording is ended: perf stops the program and completes its file. */
    for (TargetEvent event; target_next(target, -1, &event) != TARGET_FINISHED;) {
        if (interrupt_signal())
            kill(target_pid(target), SIGINT);
        interrupt_clear();
    }
    return g_steal_pointer(&target);
}

Target *perf_tool_start_inject(const char *from, const char *to, GError **error)
{
    /* Without a build-id cache, the files that it makes stay in our folder alone. */
    const char *argv[] = {"perf", "--buildid-dir", "/dev/null", "inject", "-i", from, "-o",
                          to,     "--jit",         NULL};
    return target_launch(&(TargetOptions){.argv = argv, .without_agent = true}, error);
}

bool perf_tool_await_inject(Target *target, GError **error)
{
    for (TargetEvent event; target_next(target, -1, &event) != TARGET_FINISHED;)
        if (!interrupt_check(error))
            return false;
    if (target_exit(target)->status == 0)
        return true;
    g_autofree char *how = target_exit_describe(target_exit(target));
    g_autofree char *said = target_output_tail(target);
    return error_set(error, JITSCOPE_ERROR_FAILED, "perf inject %s:\n%s", how, said);
}
