#include "host/doubts.h"

void doubts_add(GPtrArray *doubts, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *doubt = g_strdup_vprintf(format, values);
    va_end(values);
    if (!g_ptr_array_find_with_equal_func(doubts, doubt, g_str_equal, NULL))
        g_ptr_array_add(doubts, g_steal_pointer(&doubt));
}

void doubts_merge(GPtrArray *doubts, const GPtrArray *others)
{
    for (guint i = 0; others && i < others->len; i++)
        doubts_add(doubts, "%s", (const char *)g_ptr_array_index(others, i));
}
