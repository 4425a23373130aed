/* jitscope watch: stays with a process, and tells when its code stops fitting its work. */
#include "watch/watch.h"
#include "cli/command.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "report/format/text.h"
#include "report/watch.h"
#include "watch/escort.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    bool json;
    bool has_lost; /* a line */
} Printer;

static void note_print(const char *text, G_GNUC_UNUSED void *data)
{
    text_print(stderr, TEXT_PLAIN, "jitscope: %s\n", text);
}

/* In one write, so that the program's own lines cannot split it. A full disk may pass, and the
 * mending goes on meanwhile. */
static void news_print(const News *news, void *data)
{
    Printer *printer = data;
    g_autofree char *line =
        printer->json ? news_json(news) : news_text(news, text_has_colour(stdout));
    if (write(STDOUT_FILENO, line, strlen(line)) == (ssize_t)strlen(line))
        return;
    text_print(stderr, TEXT_PLAIN, "jitscope: cannot write this line (%s): %s", g_strerror(errno),
               line);
    printer->has_lost = true;
}

static bool usage_check(int pid, char **program, GError **error)
{
    const char *fault = NULL;
    if (!program && !pid)
        fault = "name a program after --, or a running one with -p";
    else if (program && pid)
        fault = "-p and a command exclude each other";
    else if (pid < 0)
        fault = "-p takes a process id";
    return !fault || error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
}

static int watch_command(const Command *command, char **arguments, GError **error)
{
    Printer printer = {0};
    WatchOptions options = {.sink = {news_print, note_print, &printer}};
    g_autofree char *path = NULL;
    const GOptionEntry table[] = {
        {"pid", 'p', 0, G_OPTION_ARG_INT, &options.pid, "Attach to this running process", "PID"},
        {"mend", 0, 0, G_OPTION_ARG_NONE, &options.mends,
         "Have stale and stuck methods optimised afresh", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Append the lines to this file", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &printer.json, "Print one JSON object on each line",
         NULL},
        G_OPTION_ENTRY_NULL};
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, (const GOptionEntry *const[]){table, NULL}, &line,
                       error) ||
        !command_refuse_words(&line, error))
        return EXIT_FAILURE;
    char **program = line.program && *line.program ? line.program : NULL;
    if (!usage_check(options.pid, program, error))
        return EXIT_FAILURE;
    int output = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : STDOUT_FILENO;
    if (output < 0)
        return error_set_errno(error, "cannot write %s", path);
    options.is_launcher = program != NULL;
    if (!program)
        dup2(output, STDOUT_FILENO);
    else if (!escort_start(program, output, printer.json && !path, &options.pid, error))
        return EXIT_FAILURE;
    interrupt_catch();
    watch_run(&options, error);
    /* That is how a watch is meant to end. */
    if (!g_error_matches(*error, JITSCOPE_ERROR, JITSCOPE_ERROR_INTERRUPTED))
        interrupt_clear();
    return printer.has_lost ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command command_watch = {
    .name = "watch",
    .summary = "Stay with a process, and tell when its code stops fitting its work",
    .usage = "(-p PID | -- COMMAND...)",
    .description =
        "Samples at a low rate for as long as the process lives, and prints a line when\n"
        "its work changes, a method goes stale, or hot code is stuck unoptimised. With\n"
        "--mend it has those methods optimised afresh, and puts their old code back if\n"
        "that does not help. Where phases alternate it waits ever longer between trials.\n\n"
        "COMMAND takes jitscope's place, so its signals and exit status are its own, and\n"
        "the watcher runs beside it. With --json and no -o, its output goes to stderr.\n"
        "The agent stays in the process, and no other profiler can attach afterwards.\n"
        "Other jitscope commands can: the watch waits for them.",
    .examples = "  jitscope watch -p 4242\n"
                "  jitscope watch --mend -- dotnet app.dll\n"
                "  jitscope watch --mend --json -o watch.log -p 4242\n",
    .run = watch_command,
};
