/* jitscope run: puts a plan into the environment and becomes the program. */
#include "cli/command.h"
#include "host/error.h"
#include "plan/plan.h"
#include "report/format/text.h"
#include "target/process.h"
#include "target/target.h"
#include "wire/steering.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static char **plan_add_to(char **variables, const Plan *plan, bool verbose)
{
    g_autofree char *flat = plan_flatten(plan);
    variables = g_environ_unsetenv(variables, STEERING_VARIABLE);
    variables = g_environ_setenv(variables, STEERING_PLAN_VARIABLE, flat, true);
    return verbose ? g_environ_setenv(variables, STEERING_VERBOSE_VARIABLE, "1", true) : variables;
}

/* Only the agent's path can need quotes. Both a shell and systemd's EnvironmentFile read these. */
static void environment_print(char **variables)
{
    static const char PLAIN[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.,:/=@+-{}";
    for (; *variables; variables++) {
        const char *value = strchr(*variables, '=') + 1;
        g_autofree char *quoted = value[strspn(value, PLAIN)] ? g_shell_quote(value) : NULL;
        printf("%.*s%s\n", (int)(value - *variables), *variables, quoted ? quoted : value);
    }
}

static void program_become(char **program, char **variables, GError **error)
{
    g_autofree char *path = g_find_program_in_path(program[0]);
    if (path && program_recognise(path) == PROGRAM_NATIVE_AOT)
        text_print(stderr, TEXT_PLAIN,
                   "jitscope: warning: %s is a NativeAOT program, with no JIT\n", program[0]);
    execvpe(program[0], program, variables);
    program_explain_failure(program[0], errno, error);
}

static int run(const Command *command, char **arguments, GError **error)
{
    g_autofree char *path = NULL;
    bool print = false, verbose = false;
    const GOptionEntry options[] = {
        {"plan", 0, 0, G_OPTION_ARG_FILENAME, &path, "The plan to apply", "FILE"},
        {"print-env", 0, 0, G_OPTION_ARG_NONE, &print,
         "Print the variables that apply the plan, and run nothing", NULL},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose,
         "Say on stderr each time that a planned method is compiled", NULL},
        {NULL},
    };
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, (const GOptionEntry *[]){options, NULL}, &line, error) ||
        !command_refuse_words(&line, error))
        return EXIT_USAGE;
    if (!path)
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "give --plan FILE; `jitscope explore --plan FILE` writes one");
    if (!print && (!line.program || !line.program[0]))
        return error_set(error, JITSCOPE_ERROR_USAGE, "give a command after --, or --print-env");

    g_autoptr(Plan) plan = plan_load(path, error);
    if (!plan)
        return EXIT_OWN_FAILURE;
    g_auto(GStrv) variables = print ? target_standalone_environment(error) : g_get_environ();
    if (!variables || (!print && !target_admit_agent(&variables, error)))
        return EXIT_OWN_FAILURE;
    g_autoptr(Doubts) warnings = doubts_new();
    if (plan_size(plan) == 0)
        doubts_add(warnings, "plan-empty", "%s has no entries", path);
    plan_drop_unsafe(plan, "skipped", warnings);
    text_print_doubts(stderr, TEXT_PLAIN, "jitscope: warning: ", warnings);
    variables = plan_add_to(variables, plan, verbose);
    if (print)
        environment_print(variables);
    else
        program_become(line.program, variables, error);
    return EXIT_SUCCESS;
}

const Command command_run = {
    .name = "run",
    .summary = "Run a program with the JIT decisions of a plan",
    .usage = "--plan FILE (-- COMMAND... | --print-env)",
    .description =
        "Applies the winners that `jitscope explore --plan FILE` confirmed. The program\n"
        "takes jitscope's place, so its streams, signals and exit status are its own.\n"
        "An entry for another runtime, for a method that has changed since, or with an\n"
        "experimental setting is skipped with one warning, and that method gets the\n"
        "default code. Any other entry that never applied is named at exit.",
    .examples = "  jitscope run --plan plan.json -- dotnet app.dll\n"
                "  jitscope run --plan plan.json --print-env > app.env\n",
    .passes_status = true,
    .run = run,
};
