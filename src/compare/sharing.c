#include "compare/sharing.h"

#include "compare/config/table.h"
#include "host/secrets.h"
#include "host/string_list.h"

#include <string.h>

/* A .NET host reads its own configuration from DOTNET_ variables too. */
static bool setting_is_harmless(const char *setting)
{
    static const char *const families[] = {"Jit*", "GC*", "gc*", "TC_*", "Tiered*", "OSR_*", NULL};
    g_autofree char *key = setting_key(setting);
    return setting_row(key) || string_matches_any(key, families) ||
           number_is_plain(setting_value(setting));
}

/* A doubt may restate a value in any form, so it goes whole. */
static void setting_hide(Comparison *comparison, Secrets *secrets, const char *setting)
{
    g_autofree char *name = g_strndup(setting, setting_value(setting) - setting);
    secrets_add(secrets, setting_value(setting));
    g_autoptr(Doubts) all = g_steal_pointer(&comparison->doubts);
    comparison->doubts = doubts_new();
    for (guint i = 0; i < all->len; i++)
        if (!strstr(all->items[i].text, setting + strlen(CONFIG_PREFIX)))
            doubts_add(comparison->doubts, all->items[i].code, "%s", all->items[i].text);
    GPtrArray *lines = comparison->advice ? comparison->advice->variables : NULL;
    for (guint i = 0; lines && i < lines->len; i++) {
        if (g_str_has_prefix(lines->pdata[i], name)) {
            g_free(lines->pdata[i]);
            lines->pdata[i] = g_strconcat(name, SECRET_MASK, NULL);
        }
    }
}

static void comparison_hide_secrets(Comparison *comparison, Secrets *secrets)
{
    g_autofree char *command = comparison->benchmark;
    comparison->benchmark = secrets_mask_command(secrets, command);
    for (guint i = 0; i < comparison->outcome_count; i++)
        for (char **setting = comparison->outcomes[i].config->settings; *setting; setting++)
            if (!setting_is_harmless(*setting))
                setting_hide(comparison, secrets, *setting);
    for (guint i = 0; i < comparison->doubts->len; i++)
        secrets_cut_quotes(&comparison->doubts->items[i].text);
    for (guint i = 0; i < comparison->outcome_count; i++)
        secrets_hide(secrets, &comparison->outcomes[i].failure);
    secrets_mask(secrets, &comparison->metric);
}

void comparisons_hide_secrets(GPtrArray *comparisons, const char *load)
{
    g_autoptr(Secrets) secrets = secrets_new();
    g_free(secrets_mask_command(secrets, load));
    for (guint i = 0; i < comparisons->len; i++)
        comparison_hide_secrets(comparisons->pdata[i], secrets);
    const Comparison *any = comparisons->pdata[0];
    for (guint i = 0; i < any->outcome_count; i++) {
        for (char **setting = any->outcomes[i].config->settings; *setting; setting++) {
            if (setting_is_harmless(*setting))
                continue;
            g_autofree char *whole = *setting;
            *setting =
                g_strdup_printf("%.*s" SECRET_MASK, (int)(setting_value(whole) - whole), whole);
        }
    }
}
