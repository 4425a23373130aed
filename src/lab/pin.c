#include "lab/pin.h"

#include "wire/replay.h"

#include <unistd.h>

#define PGO_TRAILER "*** END PGO Data ***\n"

bool pin_prepare(PinMode mode, GBytes *data, const char *path, GStrvBuilder *settings,
                 GError **error)
{
    if (mode == PIN_NONE)
        return true;
    g_autofree char *path_setting = g_strconcat("DOTNET_PGODataPath=", path, NULL);
    g_strv_builder_add(settings, path_setting);
    if (mode == PIN_RECORD) {
        g_strv_builder_add(settings, "DOTNET_WritePGOData=1");
        return true;
    }
    if (mode == PIN_REPLAY_EAGER || mode == PIN_REPLAY_PROMPT)
        g_strv_builder_add(settings, "DOTNET_TC_CallCountingDelayMs=0");
    if (mode == PIN_REPLAY_EAGER)
        g_strv_builder_add(settings, "DOTNET_TC_CallCountThreshold=2");
    if (g_bytes_get_size(data) == 0)
        return true;
    /* The runtime ignores the file while it is counting or writing. */
    g_strv_builder_add_many(settings, "DOTNET_ReadPGOData=1", "DOTNET_WritePGOData=0",
                            "DOTNET_TieredPGO=0", REPLAY_VARIABLE "=1", NULL);
    gsize size;
    const char *text = g_bytes_get_data(data, &size);
    return g_file_set_contents_full(path, text, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                    error);
}

/* .NET 11 opens the file for writing in order to read it, and so compiles with no profile at all.
 */
bool pin_is_possible(const char *runtime_version)
{
    return !runtime_version || !g_str_has_prefix(runtime_version, "11.");
}

GBytes *pin_take(const char *path)
{
    g_autofree char *text = NULL;
    gsize size;
    if (!g_file_get_contents(path, &text, &size, NULL) || !g_str_has_suffix(text, PGO_TRAILER))
        return NULL;
    unlink(path);
    return g_bytes_new_take(g_steal_pointer(&text), size);
}

GBytes *pin_without_counts(void)
{
    return g_bytes_new_static(PGO_TRAILER, sizeof PGO_TRAILER - 1);
}
