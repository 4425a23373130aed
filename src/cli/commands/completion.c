#include <stdlib.h>

#include "cli/command.h"
#include "cli/manual/completion.h"
#include "host/error.h"

static int run(const Command *command, char **arguments, GError **error)
{
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, NULL, &line, error) ||
        !command_refuse_program(&line, error))
        return EXIT_FAILURE;
    const char *shell = g_strv_length(line.words) == 1 ? line.words[0] : "";
    if (g_str_equal(shell, "bash"))
        completion_print_bash(stdout);
    else if (g_str_equal(shell, "zsh"))
        completion_print_zsh(stdout);
    else
        error_set(error, JITSCOPE_ERROR_USAGE, "name one shell: bash or zsh");
    return EXIT_SUCCESS;
}

const Command command_completion = {
    .name = "completion",
    .summary = "Print the script that completes commands and options in a shell",
    .usage = "bash|zsh",
    .description = "Put one of the lines below into ~/.bashrc, or into ~/.zshrc after compinit.",
    .examples = "  source <(jitscope completion bash)\n"
                "  source <(jitscope completion zsh)\n",
    .run = run,
};
