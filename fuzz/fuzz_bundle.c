/* Reads files out of a single-file program. */
#include "symbols/bundle.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(Bundle) bundle = bundle_open_bytes(bytes);
    static const char *const NAMES[] = {"App.dll", "App.pdb", ""};
    for (size_t i = 0; bundle && i < G_N_ELEMENTS(NAMES); i++) {
        g_autoptr(GBytes) file = bundle_read(bundle, NAMES[i], NULL);
        if (file)
            (void)g_bytes_hash(file);
    }
    return 0;
}
