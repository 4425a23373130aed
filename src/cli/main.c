/* Finds the subcommand, runs it, and turns its error into a message and an exit status. */
#include <locale.h>
#include <signal.h>
#include <stdlib.h>

#include "cli/manual/reference.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "report/format/text.h"

static void print_help(FILE *out)
{
    fputs("Usage:\n  jitscope COMMAND [OPTION...]\n\n" JITSCOPE_PURPOSE "\n\nCommands:\n", out);
    for (size_t i = 0; reference_commands[i]; i++)
        fprintf(out, "  %-10s  %s\n", reference_commands[i]->name, reference_commands[i]->summary);
    fputs("\nOptions:\n"
          "  -h, --help  Show this text; after a command, its options and examples\n"
          "  --version   Show the version\n\n"
          "Examples:\n"
          "  jitscope explain -- dotnet run -c Release\n"
          "  jitscope explore --bdn Benchmarks.csproj --filter '*Parse*' --patch faster.patch\n"
          "  jitscope record -- dotnet app.dll && jitscope annotate\n",
          out);
}

static const Command *find_command(const char *name)
{
    for (size_t i = 0; reference_commands[i]; i++)
        if (g_str_equal(reference_commands[i]->name, name))
            return reference_commands[i];
    return NULL;
}

static int run(const Command *command, char **arguments)
{
    g_autoptr(GError) error = NULL;
    int status = command->run(command, arguments, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error_set_errno(&error, "cannot write to standard output");
    if (error) {
        text_print(stderr, TEXT_PLAIN, "jitscope: %s\n", error->message);
        status = command->passes_status ? EXIT_OWN_FAILURE : EXIT_FAILURE;
    }
    if (g_error_matches(error, JITSCOPE_ERROR, JITSCOPE_ERROR_USAGE)) {
        fprintf(stderr, "Try 'jitscope %s --help'.\n", command->name);
        status = EXIT_USAGE;
    }
    /* Ending by the signal tells a shell to stop its script too. */
    if (interrupt_signal()) {
        fflush(stdout);
        signal(interrupt_signal(), SIG_DFL);
        raise(interrupt_signal());
    }
    return status;
}

static void on_file_too_large(int number G_GNUC_UNUSED)
{
}

int main(int argc, char **argv)
{
    /* Text is UTF-8 and numbers take a decimal point, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");

    /* A write past `ulimit -f` then fails as on a full disk. Programs that we start would inherit
     * SIG_IGN, and do not inherit a handler. */
    if (signal(SIGXFSZ, on_file_too_large) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);

    /* Installed under the name jitscope-COMMAND, it is that command. */
    g_autofree char *own_name = g_path_get_basename(argv[0]);
    const Command *command = NULL;
    if (g_str_has_prefix(own_name, "jitscope-") &&
        (command = find_command(own_name + sizeof "jitscope-" - 1)))
        return run(command, argv);

    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if ((command = find_command(argv[1])))
        return run(command, argv + 1);
    if (g_str_equal(argv[1], "--version")) {
        puts("jitscope " JITSCOPE_VERSION);
        return EXIT_SUCCESS;
    }
    if (g_strv_contains((const char *[]){"-h", "--help", "help", NULL}, argv[1])) {
        if (argc > 2 && (command = find_command(argv[2])))
            return run(command, (char *[]){argv[2], "--help", NULL});
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    text_print(stderr, TEXT_PLAIN, "jitscope: there is no command '%s'\nTry 'jitscope --help'.\n",
               argv[1]);
    return EXIT_USAGE;
}
