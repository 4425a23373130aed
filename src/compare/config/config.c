/* The runtime complains of nothing: it ignores a name that it does not know, and reads "false" as
 * the hexadecimal number fa. A comparison of two such configurations would measure nothing, so
 * whatever can be refused is refused here. config_known.c checks the names against the runtime at
 * hand. */
#include "compare/config/config.h"

#include "compare/config/table.h"
#include "host/error.h"

#include <string.h>

enum {
    DECIMAL = 10,
    HEXADECIMAL = 16,
    LONGEST_NAME = 40
};

static const char *const usual_configs[] = {
    "default:",
    "no-pgo:TieredPGO=0",
    /* Without the second setting, a method with a loop would never leave Tier0. */
    "no-osr:TC_OnStackReplacement=0,TC_QuickJitForLoops=0",
    "no-r2r:ReadyToRun=0",
    "no-delay:TC_CallCountingDelayMs=0",
    "no-tiering:TieredCompilation=0",
    NULL,
};

char *setting_key(const char *setting)
{
    const char *key = setting + strlen(CONFIG_PREFIX);
    return g_strndup(key, strcspn(key, "="));
}

const char *setting_value(const char *setting)
{
    return strchr(setting, '=') + 1;
}

/* Names that begin with SYSTEM_ are read by the libraries, which take them as decimal. */
static bool key_is_decimal(const char *key)
{
    const SettingRow *row = setting_row(key);
    return row ? row->kind == VALUE_DECIMAL : g_str_has_prefix(key, "SYSTEM_");
}

static void doubt_hexadecimal(const char *setting, Doubts *doubts)
{
    g_autofree char *key = setting_key(setting);
    const char *value = setting_value(setting);
    guint64 looks = 0, means = 0;
    if (key_is_decimal(key) ||
        !g_ascii_string_to_unsigned(value, DECIMAL, 0, G_MAXUINT64, &looks, NULL) ||
        !g_ascii_string_to_unsigned(value, HEXADECIMAL, 0, G_MAXUINT64, &means, NULL) ||
        looks == means)
        return;
    doubts_add(doubts, "setting-hexadecimal",
               "The runtime reads numbers as hexadecimal, so %s=%s means %" G_GUINT64_FORMAT
               ". For %s, write 0x%" G_GINT64_MODIFIER "x.",
               key, value, means, value, looks);
}

void config_add_doubts(const Config *config, Doubts *doubts)
{
    for (char **setting = config->settings; *setting; setting++)
        doubt_hexadecimal(*setting, doubts);
    const char *const *settings = (const char *const *)config->settings;
    if (g_strv_contains(settings, CONFIG_PREFIX "TC_OnStackReplacement=0") &&
        !g_strv_contains(settings, CONFIG_PREFIX "TC_QuickJitForLoops=0"))
        doubts_add(doubts, "setting-unfair",
                   "Under %s, a long loop stays in Tier0. To turn on-stack "
                   "replacement off fairly, add TC_QuickJitForLoops=0.",
                   config->name);
}

static bool value_is(const char *pattern, const char *value)
{
    return g_regex_match_simple(pattern, value, G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0);
}

static bool value_check(const char *key, const char *value, GError **error)
{
    if (!*value)
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s has no value; write %s=0, for example",
                         key, key);
    bool on = value_is("^(true|on|yes|enabled?)$", value);
    if (on || value_is("^(false|off|no|disabled?)$", value))
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "the runtime would misread %s=%s; write %s=%d", key, value, key, on);
    const SettingRow *row = setting_row(key);
    if (!row && !value_is("^[0-9.]+ ?([kmg]i?b?|m?s|%)$", value))
        return true;
    if (row && row->kind == VALUE_SWITCH && !value_is("^[01]$", value))
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s takes 0 or 1, not '%s'", key, value);
    bool decimal = key_is_decimal(key);
    if (!value_is(decimal ? "^[0-9]{1,9}$" : "^(0x)?[0-9a-f]{1,16}$", value))
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s takes a %s number with no unit, not '%s'",
                         key, decimal ? "decimal" : "hexadecimal", value);
    return true;
}

static bool key_check(const char *key, GError **error)
{
    const SettingRow *row = setting_row_by_alias(key);
    if (row && !g_str_equal(row->key, key))
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "the runtime has no variable named %s. Did you mean %s?", key, row->key);
    if (!g_regex_match_simple("^[A-Za-z][A-Za-z0-9_]*$", key, G_REGEX_DOLLAR_ENDONLY, 0))
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "'%s' is not the name of a runtime variable, such as TieredPGO", key);
    return true;
}

static const char *key_without_prefix(const char *key)
{
    static const char *const prefixes[] = {CONFIG_PREFIX, "COMPlus_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_ascii_strncasecmp(key, prefixes[i], strlen(prefixes[i])) == 0)
            return key + strlen(prefixes[i]);
    return key;
}

static bool config_add_setting(Config *config, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    const char *key = key_without_prefix(g_strstrip(parts[0]));
    const char *value = parts[1] ? g_strstrip(parts[1]) : "";
    if (!key_check(key, error) || !value_check(key, value, error))
        return false;
    g_autofree char *variable = g_strconcat(CONFIG_PREFIX, key, NULL);
    if (g_environ_getenv(config->settings, variable))
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s is set twice", key);
    config->settings = g_environ_setenv(config->settings, variable, value, true);
    return true;
}

static bool config_fill(Config *config, const char *text, GError **error)
{
    const char *colon = strchr(text, ':');
    if (!g_utf8_validate(text, -1, NULL) || !colon || memchr(text, '=', (size_t)(colon - text)))
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "write NAME:KEY=VALUE,..., as in no-pgo:TieredPGO=0, or NAME: to change "
                         "nothing");
    config->name = g_strstrip(g_strndup(text, (size_t)(colon - text)));
    if (!*config->name || g_utf8_strlen(config->name, -1) > LONGEST_NAME)
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "the name before the colon must have 1 to %d characters", LONGEST_NAME);
    /* A comma before a digit belongs to a value, as in GCHeapAffinitizeRanges=1-3,5. */
    g_auto(GStrv) settings = g_regex_split_simple(",(?![0-9])", colon + 1, 0, 0);
    for (char **setting = settings; *setting; setting++)
        if (*g_strstrip(*setting) && !config_add_setting(config, *setting, error))
            return false;
    return true;
}

Config *config_parse(const char *text, GError **error)
{
    g_autoptr(Config) config = g_new0(Config, 1);
    config->settings = g_new0(char *, 1);
    if (config_fill(config, text, error))
        return g_steal_pointer(&config);
    g_prefix_error(error, "--config '%s': ", text);
    return NULL;
}

void config_free(Config *config)
{
    if (!config)
        return;
    g_free(config->name);
    g_strfreev(config->settings);
    g_free(config);
}

static gboolean config_is_named(const void *config, const void *name)
{
    return g_str_equal(((const Config *)config)->name, name);
}

static bool configs_fill(GPtrArray *configs, const char *const *texts, GError **error)
{
    guint count = g_strv_length((char **)texts);
    if (count < 2)
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "the first --config is the baseline, so there is nothing to compare it "
                         "with; put --config default: before it");
    if (count > CONFIGS_MAX)
        return error_set(error, JITSCOPE_ERROR_USAGE, "at most %d configurations can be compared",
                         CONFIGS_MAX);
    for (guint i = 0; i < count; i++) {
        g_autoptr(Config) config = config_parse(texts[i], error);
        if (!config)
            return false;
        if (g_ptr_array_find_with_equal_func(configs, config->name, config_is_named, NULL))
            return error_set(error, JITSCOPE_ERROR_USAGE, "two configurations are named '%s'",
                             config->name);
        g_ptr_array_add(configs, g_steal_pointer(&config));
    }
    return true;
}

GPtrArray *configs_parse(const char *const *texts, GError **error)
{
    g_autoptr(GPtrArray) configs = g_ptr_array_new_with_free_func((GDestroyNotify)config_free);
    return configs_fill(configs, texts ? texts : usual_configs, error) ? g_steal_pointer(&configs)
                                                                       : NULL;
}
