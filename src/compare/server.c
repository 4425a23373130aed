/* The readiness and load commands are subjects too, run by the shell in our own environment: a load
 * generator written in C# must not inherit the settings under test. What the server printed reaches
 * them in a variable, never as part of the command. */
#include "compare/server.h"

#include "host/error.h"
#include "run/key.h"

#include <math.h>
#include <string.h>

enum {
    MOST_LOAD_RUNS = 1000
};

static const double READY_RETRY_S = 0.02;

/* wrk counts error pages as requests served, and a broken server serves them quickly. */
static const char LOAD_ERRORS[] = "Non-2xx or 3xx responses:";

struct Server {
    GRegex *ready;
    Subject *ready_command, *load;
    int load_runs;
    char *key;
};

static Subject *shell_subject_new(const char *command, const char *metric, Better better,
                                  GError **error)
{
    return subject_new_command((const char *[]){"/bin/sh", "-c", command, NULL}, metric, better,
                               error);
}

static bool options_check(const ServerOptions *options, const char *metric, GError **error)
{
    if (!options->load || !metric)
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "a server needs --load COMMAND, and a --metric to find in its output");
    if (!options->ready == !options->ready_command)
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "a server needs either --ready REGEX, for a line that it prints, or "
                         "--ready-command COMMAND");
    if (options->load_runs < 1 || options->load_runs > MOST_LOAD_RUNS)
        return error_set(error, JITSCOPE_ERROR_USAGE, "--load-runs must be from 1 to %d",
                         MOST_LOAD_RUNS);
    return true;
}

/* The load command's words are taken one by one for the sake of the scripts that they name. */
static char *options_key(const ServerOptions *options)
{
    g_autoptr(GChecksum) key = key_new();
    g_autofree char *text =
        g_strdup_printf("%d\n%s\n%s", options->load_runs, options->load,
                        options->ready ? options->ready : options->ready_command);
    key_add_text(key, text);
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(options->load, NULL, &words, NULL);
    for (char **word = words; word && *word; word++)
        key_add_word(key, *word);
    return key_finish(key);
}

Server *server_new(const ServerOptions *options, const char *metric, Better better, GError **error)
{
    g_autoptr(Server) server = g_new0(Server, 1);
    if (!options_check(options, metric, error) ||
        !(server->load = shell_subject_new(options->load, metric, better, error)))
        return NULL;
    if (options->ready_command &&
        !(server->ready_command = shell_subject_new(options->ready_command, NULL, false, error)))
        return NULL;
    g_autoptr(GError) invalid = NULL;
    if (options->ready &&
        !(server->ready = g_regex_new(options->ready, G_REGEX_RAW, 0, &invalid))) {
        error_set(error, JITSCOPE_ERROR_USAGE, "--ready: %s", invalid->message);
        return NULL;
    }
    server->load_runs = options->load_runs;
    server->key = options_key(options);
    return g_steal_pointer(&server);
}

void server_free(Server *server)
{
    if (!server)
        return;
    g_clear_pointer(&server->ready, g_regex_unref);
    subject_free(server->ready_command);
    subject_free(server->load);
    g_free(server->key);
    g_free(server);
}

const char *server_key(const Server *server)
{
    return server->key;
}

/* One start of the server. */
typedef struct {
    const Server *server;
    RunningProcess *process;
    const ProcessOptions *options;
    double ready_s;    /* NAN until it is */
    char *announced;   /* the readiness pattern's first group */
    char *load_errors; /* the line in which the load command reported some */
} ServerRun;

static void server_run_clear(ServerRun *run)
{
    g_free(run->announced);
    g_free(run->load_errors);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServerRun, server_run_clear)

static void server_listen(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *data)
{
    ServerRun *run = data;
    g_autoptr(GMatchInfo) match = NULL;
    if (event->kind == TARGET_LINE && isnan(run->ready_s) &&
        g_regex_match(run->server->ready, event->line, 0, &match)) {
        run->ready_s = process_seconds(run->process, event->time_ns);
        run->announced = g_match_info_fetch(match, 1);
    }
}

static void load_listen(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *data)
{
    ServerRun *run = data;
    if (event->kind == TARGET_LINE && !run->load_errors && strstr(event->line, LOAD_ERRORS))
        run->load_errors = g_strstrip(g_strdup(event->line));
}

static bool server_run_check_alive(const ServerRun *run, GError **error)
{
    if (!run->process->finished)
        return true;
    g_autofree char *how = target_exit_describe(target_exit(run->process->target));
    g_autofree char *tail = target_output_tail(run->process->target);
    return error_set(error, JITSCOPE_ERROR_FAILED, "the server %s %s. %s%s", how,
                     isnan(run->ready_s) ? "before the readiness check passed" : "under load",
                     *g_strchomp(tail) ? "Its output ended with:\n" : "It printed nothing", tail);
}

/* Runs a readiness or load command to its end, looking after the server, if any, meanwhile. */
static RunningProcess *command_run(ServerRun *run, Subject *command, GError **error)
{
    g_autofree char *variable =
        g_strconcat(SERVER_READY_VARIABLE "=", run->announced ? run->announced : "", NULL);
    Config environment = {.settings = (char *[]){variable, NULL}};
    ProcessOptions options = {
        .config = &environment,
        .accesses = inputs_listener(
            command == run->server->load ? run->options->accesses.data : NULL, true),
        .echo = run->options->echo && command == run->server->load,
        .timeout_s = run->options->timeout_s};
    g_autoptr(RunningProcess) child = process_start(command, &options, error);
    if (!child)
        return NULL;
    target_subscribe(child->target, load_listen, run);
    while (!child->finished) {
        if (run->process
                ? !process_step(run->process, child, error) || !server_run_check_alive(run, error)
                : !process_step(child, NULL, error))
            return NULL;
    }
    return g_steal_pointer(&child);
}

static bool ready_command_ask(ServerRun *run, bool *ready, GError **error)
{
    g_autoptr(RunningProcess) check = command_run(run, run->server->ready_command, error);
    *ready = check && target_exit(check->target)->status == 0;
    return check != NULL;
}

bool server_check_absent(const Server *server, const ProcessOptions *options, GError **error)
{
    g_auto(ServerRun) run = {server, NULL, options};
    bool ready = false;
    if (server->ready_command && !ready_command_ask(&run, &ready, error))
        return false;
    return !ready || error_set(error, JITSCOPE_ERROR_FAILED,
                               "--ready-command succeeds before the server is started; is another "
                               "copy of it running?");
}

static bool server_run_await(ServerRun *run, GError **error)
{
    double next_try_s = 0;
    while (isnan(run->ready_s)) {
        if (!server_run_check_alive(run, error) || !process_step(run->process, NULL, error))
            return false;
        if (!run->server->ready_command || process_age_s(run->process) < next_try_s)
            continue;
        bool ready = false;
        if (!ready_command_ask(run, &ready, error))
            return false;
        next_try_s = process_age_s(run->process) + READY_RETRY_S;
        if (ready)
            run->ready_s = process_age_s(run->process);
    }
    return true;
}

static bool server_run_load(ServerRun *run, GError **error)
{
    g_autoptr(RunningProcess) load = command_run(run, run->server->load, error);
    if (!load)
        return false;
    if (!subject_run_check(load->run, error)) {
        g_prefix_error(error, "--load: ");
        return false;
    }
    if (run->load_errors)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "the server answered with errors, so its speed means nothing: %s",
                         run->load_errors);
    RunSummary summary = run_summary_empty();
    timeline_summarise(load->timeline, 0, &summary);
    timeline_add(run->process->timeline, process_age_s(run->process),
                 summary.figures[FIGURE_METRIC]);
    return true;
}

bool server_drive(const Server *server, RunningProcess *process, const ProcessOptions *options,
                  double *ready_s, GError **error)
{
    g_auto(ServerRun) run = {server, process, options, .ready_s = NAN};
    process->ignores_values = true;
    if (server->ready)
        target_subscribe(process->target, server_listen, &run);
    bool going = server_run_await(&run, error);
    if (server->ready)
        target_unsubscribe(process->target, server_listen, &run);
    for (int i = 0; going && i < server->load_runs; i++)
        going = server_run_load(&run, error);
    *ready_s = run.ready_s;
    return going && process_stop(process, error);
}
