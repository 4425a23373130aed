#include "cli/command.h"

#include "host/error.h"

/* While this is set, a command that is run only leaves its options here. */
static GArray *asked_for_options;

GArray *command_options(const Command *command)
{
    asked_for_options = g_array_new(false, false, sizeof(GOptionEntry));
    g_autoptr(GError) unused = NULL;
    command->run(command, (char *[]){(char *)command->name, "--help", NULL}, &unused);
    return g_steal_pointer(&asked_for_options);
}

/* A table's text may not outlive its command. */
static void options_leave(const GArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        GOptionEntry entry = g_array_index(entries, GOptionEntry, i);
        entry.long_name = g_intern_string(entry.long_name);
        entry.description = g_intern_string(entry.description);
        entry.arg_description = g_intern_string(entry.arg_description);
        g_array_append_val(asked_for_options, entry);
    }
}

bool command_parse(const Command *command, char **arguments, const GOptionEntry *const *tables,
                   CommandLine *line, GError **error)
{
    g_autofree char *name = g_strconcat("jitscope ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
    g_autofree char *summary = g_strdup_printf("%s.\n\n%s", command->summary, command->description);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    g_autoptr(GArray) entries = g_array_new(true, true, sizeof(GOptionEntry));
    for (; tables && *tables; tables++)
        for (const GOptionEntry *entry = *tables; entry->long_name; entry++)
            g_array_append_vals(entries, entry, 1);
    if (asked_for_options) {
        options_leave(entries);
        return false;
    }
    /* GLib sets a flag as an int, which would overrun a bool. */
    g_autofree gboolean *given = g_new0(gboolean, entries->len);
    g_autofree bool **flags = g_new0(bool *, entries->len);
    for (guint i = 0; i < entries->len; i++) {
        GOptionEntry *entry = &g_array_index(entries, GOptionEntry, i);
        if (entry->arg == G_OPTION_ARG_NONE) {
            flags[i] = entry->arg_data;
            entry->arg_data = &given[i];
        }
    }
    g_option_context_add_main_entries(context, (GOptionEntry *)entries->data, NULL);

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
    for (guint i = 0; i < entries->len; i++)
        if (given[i])
            *flags[i] = true;
    line->words = g_strdupv(options + 1);
    return true;
}

bool command_refuse_words(const CommandLine *line, GError **error)
{
    if (!line->words[0])
        return true;
    g_autofree char *program = g_find_program_in_path(line->words[0]);
    return error_set(error, JITSCOPE_ERROR_USAGE, "unexpected argument '%s'%s", line->words[0],
                     program ? ". A program to run goes after --." : "");
}

bool command_refuse_program(const CommandLine *line, GError **error)
{
    return !line->program || error_set(error, JITSCOPE_ERROR_USAGE,
                                       "this command runs no program, so it takes no --");
}

void command_line_clear(CommandLine *line)
{
    g_clear_pointer(&line->words, g_strfreev);
    g_clear_pointer(&line->program, g_strfreev);
}
