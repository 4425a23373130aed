/* Only names from the table and numbers reach the XML and the JSON, so neither needs escaping. */
#include "compare/config/advice.h"

#include "compare/config/table.h"

static char *variable_line(const char *setting)
{
    if (g_regex_match_simple("^[\\w=.,:/+-]*$", setting, G_REGEX_DOLLAR_ENDONLY, 0))
        return g_strdup(setting);
    g_autofree char *key = setting_key(setting);
    g_autofree char *value = g_shell_quote(setting_value(setting));
    return g_strconcat(CONFIG_PREFIX, key, "=", value, NULL);
}

/* Moves the members into `lines`, indented, between two lines. Nothing if there are none. */
static void group_append(GPtrArray *lines, const char *open, const GPtrArray *members,
                         const char *separator, const char *close)
{
    if (members->len == 0)
        return;
    g_ptr_array_add(lines, g_strdup(open));
    for (guint i = 0; i < members->len; i++)
        g_ptr_array_add(lines, g_strconcat("  ", members->pdata[i],
                                           i + 1 < members->len ? separator : "", NULL));
    g_ptr_array_add(lines, g_strdup(close));
}

static GPtrArray *lines_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

Advice *advice_new(const Config *config, const KnownSettings *known)
{
    Advice *advice = g_new(Advice, 1);
    *advice = (Advice){lines_new(), lines_new(), lines_new()};
    g_autoptr(GPtrArray) properties = lines_new(), items = lines_new(), members = lines_new();
    for (char **setting = config->settings; *setting; setting++) {
        g_autofree char *key = setting_key(*setting);
        const SettingRow *row = setting_row(key);
        if (!row || !row->json || (known && !known_settings_has(known, row->json))) {
            g_ptr_array_add(advice->variables, variable_line(*setting));
            continue;
        }
        g_autofree char *value = setting_row_value(row, setting_value(*setting));
        g_ptr_array_add(members, g_strdup_printf("\"%s\": %s", row->json, value));
        if (row->property)
            g_ptr_array_add(properties,
                            g_strdup_printf("<%s>%s</%s>", row->property, value, row->property));
        else
            g_ptr_array_add(items, g_strdup_printf("<RuntimeHostConfigurationOption Include=\"%s\" "
                                                   "Value=\"%s\" />",
                                                   row->json, value));
    }
    group_append(advice->csproj, "<PropertyGroup>", properties, "", "</PropertyGroup>");
    group_append(advice->csproj, "<ItemGroup>", items, "", "</ItemGroup>");
    group_append(advice->runtimeconfig, "\"configProperties\": {", members, ",", "}");
    return advice;
}

void advice_free(Advice *advice)
{
    if (!advice)
        return;
    g_ptr_array_unref(advice->csproj);
    g_ptr_array_unref(advice->runtimeconfig);
    g_ptr_array_unref(advice->variables);
    g_free(advice);
}
