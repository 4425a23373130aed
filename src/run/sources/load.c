/* The readiness and load commands are runs too, by the shell and in our own environment: a load
 * generator written in C# must not inherit the settings under test. What the server printed reaches
 * them in a variable, never as part of the command. */
#include "run/sources/load.h"

#include "host/clock.h"
#include "host/error.h"
#include "run/key.h"
#include "run/run.h"
#include "run/sources/load_errors.h"

#include <string.h>

#define READY_RETRY_NS (20 * NS_PER_MS)

typedef struct {
    const ServerOptions *options;
    GRegex *ready;
} Server;

/* One start of the server. */
typedef struct {
    char *announced; /* the readiness pattern's first group */
    uint64_t next_try_ns;
    Subject command; /* of the helper; it owns nothing */
    char *words[4];
    LoadReport report;
} Serving;

static void server_free(void *data)
{
    g_clear_pointer(&((Server *)data)->ready, g_regex_unref);
    g_free(data);
}

static void serving_clear(void *state)
{
    g_free(((Serving *)state)->announced);
}

/* The load command's words are taken one by one for the sake of the scripts that they name. */
static void key_extend(Subject *subject, const ServerOptions *options)
{
    g_autoptr(GChecksum) key = key_new();
    key_add_text(key, subject->key);
    key_add_text(key, options->load);
    key_add_text(key, options->ready ? options->ready : options->ready_command);
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(options->load, NULL, &words, NULL);
    for (char **word = words; word && *word; word++)
        key_add_word(key, *word);
    g_free(subject->key);
    subject->key = key_finish(key);
}

bool subject_add_load(Subject *subject, const ServerOptions *options, GError **error)
{
    if (!options->load)
        return error_set(error, JITSCOPE_ERROR_USAGE, "a server needs --load COMMAND");
    if (!options->ready == !options->ready_command)
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "a server needs either --ready REGEX, for a line that it prints, or "
                         "--ready-command COMMAND");
    g_autoptr(GError) invalid = NULL;
    GRegex *ready = options->ready ? g_regex_new(options->ready, G_REGEX_RAW, 0, &invalid) : NULL;
    if (invalid)
        return error_set(error, JITSCOPE_ERROR_USAGE, "--ready: %s", invalid->message);
    subject->source = &source_load;
    subject->source_data = g_memdup2(&(Server){options, ready}, sizeof(Server));
    subject->source_data_free = server_free;
    key_extend(subject, options);
    return true;
}

static void load_listen(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *run)
{
    Serving *serving = ((Run *)run)->state;
    if (event->kind == TARGET_LINE && load_report_has_errors(&serving->report, event->line))
        run_fail(run, false, "the server answered with errors, so its speed means nothing: %s",
                 event->line + strspn(event->line, " "));
}

/* The load once the server is ready, and before that the readiness command. */
static bool helper_start(Run *run, GError **error)
{
    const ServerOptions *options = ((const Server *)run->subject->source_data)->options;
    Serving *serving = run->state;
    bool load = run->ready_ns != 0;
    char *words[] = {"/bin/sh", "-c", load ? options->load : options->ready_command, NULL};
    memcpy(serving->words, words, sizeof words);
    serving->command =
        (Subject){.source = load && run->subject->metric ? &source_lines : &source_whole,
                  .argv = serving->words,
                  .settings = &serving->words[3],
                  .metric = run->subject->metric};
    g_autofree char *variable =
        g_strconcat(SERVER_READY_VARIABLE "=", serving->announced ? serving->announced : "", NULL);
    TargetOptions launch = {.environment = (const char *[]){variable, NULL},
                            .accesses =
                                inputs_listener(load ? run->launch.accesses.data : NULL, true),
                            .without_agent = true,
                            .echo = load && run->launch.echo,
                            .timeout_s = run->launch.timeout_s};
    run->helper = run_start(&serving->command, &(RunOptions){launch}, error);
    if (run->helper && load)
        target_subscribe(run->helper->target, load_listen, run);
    return run->helper != NULL;
}

/* If something answers already, the load would measure that instead. */
static bool prepare(Run *run, GError **error)
{
    if (((const Server *)run->subject->source_data)->ready)
        return true;
    if (!helper_start(run, error))
        return false;
    g_autoptr(Run) check = g_steal_pointer(&run->helper);
    while (!check->finished)
        if (!run_step(check, RUN_WAIT_MS, error))
            return false;
    return check->timings.count == 0 ||
           error_set(error, JITSCOPE_ERROR_FAILED,
                     "--ready-command succeeds before the server is started; is another copy of it "
                     "running?");
}

static void observe(Run *run, const TargetEvent *event)
{
    const GRegex *ready = ((const Server *)run->subject->source_data)->ready;
    g_autoptr(GMatchInfo) match = NULL;
    if (event->kind == TARGET_LINE && ready && !run->ready_ns &&
        g_regex_match(ready, event->line, 0, &match)) {
        run->ready_ns = event->time_ns;
        ((Serving *)run->state)->announced = g_match_info_fetch(match, 1);
    } else if (event->kind == TARGET_FINISHED) {
        g_autofree char *how = target_exit_describe(target_exit(run->target));
        run_fail(run, true, "the server %s %s", how,
                 run->ready_ns ? "under load" : "before the readiness check passed");
    }
}

static bool step(Run *run, GError **error)
{
    Serving *serving = run->state;
    uint64_t now = clock_now_ns();
    bool asks = !((const Server *)run->subject->source_data)->ready && now >= serving->next_try_ns;
    if (!run->helper)
        return !(run->ready_ns || asks) || helper_start(run, error);
    if (!run_is_over(run->helper))
        return true;
    g_autoptr(Run) helper = g_steal_pointer(&run->helper);
    const TimingLog *printed = &helper->timings;
    if (!run->ready_ns) {
        run->ready_ns = printed->count ? now : 0;
        serving->next_try_ns = now + READY_RETRY_NS;
    } else if (run_check(helper, &run->fault)) {
        timing_log_add(&run->timings, helper->start_ns, now,
                       selection_median(timing_log_warm(printed, printed->count, NEVER_SETTLED)));
    } else {
        g_prefix_error(&run->fault, "--load: ");
        run->failed = true;
    }
    return true;
}

const TimingSource source_load = {
    .noun = "server",
    .unit = "",
    .silence = "was not read, as the server was not ready or its first load had not ended",
    .prepare = prepare,
    .observe = observe,
    .step = step,
    .state_size = sizeof(Serving),
    .clear = serving_clear,
};
