#include "cli/manual/reference.h"

#include <string.h>

#define COMMAND(name) extern const Command command_##name;
#include "commands.inc"
#undef COMMAND

const Command *const reference_commands[] = {
#define COMMAND(name) &command_##name,
#include "commands.inc" /* NOLINT(readability-duplicate-include) */
    NULL};

GArray *reference_options(const Command *command)
{
    GArray *options = command_options(command);
    for (guint i = options->len; i-- > 0;)
        if (g_array_index(options, GOptionEntry, i).flags & G_OPTION_FLAG_HIDDEN)
            g_array_remove_index(options, i);
    GOptionEntry help = {"help", 'h', .description = "Show the options and some examples"};
    return g_array_append_val(options, help);
}

ValueKind reference_value(const GOptionEntry *option)
{
    const char *name = option->arg_description;
    if (!name)
        return VALUE_NONE;
    if (g_strv_contains((const char *[]){"FILE", "PLAN", "PROJECT", NULL}, name))
        return VALUE_FILE;
    if (g_str_equal(name, "DIR"))
        return VALUE_FOLDER;
    if (g_str_equal(name, "PID"))
        return VALUE_PROCESS;
    return g_ascii_islower(name[0]) && strchr(name, '|') ? VALUE_CHOICE : VALUE_TEXT;
}
