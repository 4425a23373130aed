/* The text of a --config, and the same bytes as a runtime whose strings are searched. */
#include "compare/config/advice.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autoptr(KnownSettings) known = known_settings_new();
    known_settings_scan(known, data, size, BINARY_RUNTIME);
    known_settings_scan(known, data, size, BINARY_LIBRARY);

    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_parse(text, &error);
    g_assert_true(!config != !error);
    if (!config)
        return 0;
    known_settings_check(known, config, NULL);
    g_autoptr(Doubts) doubts = doubts_new();
    config_add_doubts(config, doubts);
    g_autoptr(Advice) advice = advice_new(config, NULL);
    g_assert_true(!config->settings[0] == !(advice->variables->len + advice->csproj->len));
    return 0;
}
