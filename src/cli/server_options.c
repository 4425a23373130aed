#include "cli/server_options.h"

#include "host/error.h"

#define MOST_LOAD_RUNS 1000

GOptionEntry *server_flags_table(ServerFlags *flags)
{
    const GOptionEntry table[] = {
        {"ready", 0, 0, G_OPTION_ARG_FILENAME, &flags->options.ready,
         "The command is a server, and ready once it prints this", "REGEX"},
        {"ready-command", 0, 0, G_OPTION_ARG_FILENAME, &flags->options.ready_command,
         "The command is a server, and ready once this succeeds", "COMMAND"},
        {"load", 0, 0, G_OPTION_ARG_FILENAME, &flags->options.load,
         "Loads the server; a --metric is looked for in its output", "COMMAND"},
        {"load-runs", 0, 0, G_OPTION_ARG_INT, &flags->load_runs,
         "Loads for each start of the server (default: " G_STRINGIFY(SERVER_DEFAULT_LOAD_RUNS) ")",
         "N"},
        G_OPTION_ENTRY_NULL};
    return g_memdup2(table, sizeof table);
}

bool server_flags_are_given(const ServerFlags *flags)
{
    const ServerOptions *options = &flags->options;
    return options->ready || options->ready_command || options->load ||
           flags->load_runs != SERVER_DEFAULT_LOAD_RUNS;
}

bool server_flags_check(const ServerFlags *flags, bool has_suite, GError **error)
{
    if (has_suite && server_flags_are_given(flags))
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "--ready and --load are for a command, not for --bdn");
    return (flags->load_runs >= 1 && flags->load_runs <= MOST_LOAD_RUNS) ||
           error_set(error, JITSCOPE_ERROR_USAGE, "--load-runs must be from 1 to %d",
                     MOST_LOAD_RUNS);
}

void server_flags_clear(ServerFlags *flags)
{
    g_free(flags->options.ready);
    g_free(flags->options.ready_command);
    g_free(flags->options.load);
}
