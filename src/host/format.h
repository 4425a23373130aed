/* For functions that take their text as printf does. */
#pragma once

#include <glib.h>

/* The text made from a function's last named parameter and the `...` after it. The caller frees it.
 */
#define FORMAT_ARGUMENTS(format)                                                                   \
    ({                                                                                             \
        va_list values_;                                                                           \
        va_start(values_, format);                                                                 \
        char *text_ = g_strdup_vprintf(format, values_);                                           \
        va_end(values_);                                                                           \
        text_;                                                                                     \
    })
