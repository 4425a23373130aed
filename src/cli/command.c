#include "cli/command.h"

#include "host/error.h"

gboolean command_parse(const Command *command, char **arguments, const GOptionEntry *const *tables,
                       CommandLine *line, GError **error)
{
    g_autofree char *name = g_strconcat("jitscope ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
    g_autofree char *summary = g_strdup_printf("%s.\n\n%s", command->summary, command->description);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    for (; tables && *tables; tables++)
        g_option_context_add_main_entries(context, *tables, NULL);

    guint own = 0;
    while (arguments[own] && !g_str_equal(arguments[own], "--"))
        own++;
    if (arguments[own] && arguments[own + 1])
        line->program = g_strdupv(arguments + own + 1);
    g_auto(GStrv) options = g_new0(char *, own + 1);
    for (guint i = 0; i < own; i++)
        options[i] = g_strdup(arguments[i]);

    g_autoptr(GError) refused = NULL;
    if (!g_option_context_parse_strv(context, &options, &refused))
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s", refused->message);
    line->words = g_strdupv(options + 1);
    return TRUE;
}

gboolean command_refuse_words(const CommandLine *line, GError **error)
{
    if (!line->words[0])
        return TRUE;
    g_autofree char *program = g_find_program_in_path(line->words[0]);
    return error_set(error, JITSCOPE_ERROR_USAGE, "unexpected argument '%s'%s", line->words[0],
                     program ? ". A program to run goes after --." : "");
}

gboolean command_refuse_program(const CommandLine *line, GError **error)
{
    return !line->program || error_set(error, JITSCOPE_ERROR_USAGE,
                                       "this command runs no program, so it takes no --");
}

void command_line_clear(CommandLine *line)
{
    g_clear_pointer(&line->words, g_strfreev);
    g_clear_pointer(&line->program, g_strfreev);
}
