/* The first of these that has a setting decides it: the command itself (`env NAME=VALUE dotnet`), a
 * configuration, a benchmark's job, our environment, the program's runtimeconfig.json. */
#include "compare/inherited.h"

#include "compare/config/table.h"

#include <jansson.h>

static bool properties_hold(const json_t *properties, const char *key, const char *value)
{
    const SettingRow *row = setting_row(key);
    const json_t *held = row && row->json ? json_object_get(properties, row->json) : NULL;
    if (!held)
        return false;
    g_autofree char *wanted = setting_row_value(row, value);
    g_autofree char *text = json_is_string(held) ? g_strdup(json_string_value(held))
                                                 : json_dumps(held, JSON_ENCODE_ANY);
    return g_str_equal(text, wanted);
}

static void setting_doubt(Comparison *comparison, const Subject *subject, const json_t *properties,
                          const Config *config, const char *setting)
{
    g_autofree char *key = setting_key(setting);
    g_autofree char *variable = g_strconcat(CONFIG_PREFIX, key, NULL);
    const Config *baseline = comparison->outcomes[0].config;
    if (g_environ_getenv(subject->argv, variable)) {
        doubts_add(comparison->doubts, "setting-overridden",
                   "The command sets %s itself, which overrides %s.", variable, config->name);
        return;
    }
    if (g_environ_getenv(baseline->settings, variable))
        return;
    const char *own = g_environ_getenv(subject->settings, variable);
    const char *inherited = own ? own : g_getenv(variable);
    if (inherited ? g_str_equal(inherited, setting_value(setting))
                  : properties_hold(properties, key, setting_value(setting)))
        doubts_add(comparison->doubts, "setting-inherited",
                   "%s is in %s already, so %s does not differ from the baseline in that.", setting,
                   inherited ? "the environment" : "the program's runtimeconfig.json",
                   config->name);
}

void comparison_doubt_inherited(Comparison *comparison, const Subject *subject)
{
    json_auto_t *document =
        subject->runtimeconfig ? json_load_file(subject->runtimeconfig, 0, NULL) : NULL;
    const json_t *properties =
        json_object_get(json_object_get(document, "runtimeOptions"), "configProperties");
    for (guint i = 1; i < comparison->outcome_count; i++) {
        const Config *config = comparison->outcomes[i].config;
        for (char **setting = config->settings; *setting; setting++)
            setting_doubt(comparison, subject, properties, config, *setting);
    }
}
