/* The manual page, in the markup of man(7). */
#include <stdio.h>
#include <stdlib.h>

#include "cli/manual/reference.h"

/* Each line is led by a mark of no width, so that none is taken for a request. */
static void lines_print(const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    g_string_replace(escaped, "`", "\\(ga", 0);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(escaped->str), "\n", -1);
    for (char **line = lines; *line; line++)
        printf(**line ? "\\&%s\n" : ".PP%s\n", *line);
}

static void option_print(const GOptionEntry *option)
{
    g_autoptr(GString) form = g_string_new(NULL);
    if (option->short_name)
        g_string_printf(form, "-%c, ", option->short_name);
    g_string_append_printf(form, "--%s", option->long_name);
    if (option->arg_description)
        g_string_append_printf(form, " %s", option->arg_description);
    puts(".TP\n.B");
    lines_print(form->str);
    lines_print(option->description);
}

static void command_print(const Command *command)
{
    g_autofree char *usage =
        g_strdup_printf("jitscope %s [OPTION...] %s", command->name, command->usage);
    g_autofree char *text = g_strdup_printf("%s.\n\n%s", command->summary, command->description);
    printf(".SH \"jitscope %s\"\n.B\n", command->name);
    lines_print(usage);
    puts(".PP");
    lines_print(text);
    g_autoptr(GArray) options = reference_options(command);
    for (guint i = 0; i + 1 < options->len; i++)
        option_print(&g_array_index(options, GOptionEntry, i));
    puts(".PP\n.nf");
    lines_print(command->examples);
    puts(".fi");
}

static int run(const Command *command, char **arguments, GError **error)
{
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, NULL, &line, error) ||
        !command_refuse_words(&line, error) || !command_refuse_program(&line, error))
        return EXIT_FAILURE;
    puts(".TH JITSCOPE 1 \"\" \"jitscope " JITSCOPE_VERSION "\"\n.ad l\n.nh\n"
         ".SH NAME\njitscope \\- explain why .NET code is slow, and make it faster\n"
         ".SH SYNOPSIS\n.B jitscope\nCOMMAND [OPTION...]\n.SH DESCRIPTION");
    lines_print(JITSCOPE_PURPOSE);
    for (const Command *const *each = reference_commands; *each; each++) {
        printf(".TP 12\n.B %s\n", (*each)->name);
        lines_print((*each)->summary);
    }
    for (const Command *const *each = reference_commands; *each; each++)
        command_print(*each);
    puts(".SH \"EXIT STATUS\"");
    lines_print("0 on success, 1 on failure, 2 on wrong usage, and 3 when the gate of diff fails.\n"
                "A command that passes a program's status on uses 125 for its own failures.");
    return EXIT_SUCCESS;
}

const Command command_manual = {
    .name = "manual",
    .summary = "Print the manual page, for man",
    .usage = "",
    .description = "One page holds every command, with its options and examples.",
    .examples = "  jitscope manual | man -l -\n"
                "  jitscope manual > ~/.local/share/man/man1/jitscope.1\n",
    .run = run,
};
