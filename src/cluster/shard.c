#include "cluster/shard.h"

#include "host/error.h"

bool shard_parse(const char *text, Shard *shard, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    guint64 index, count;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXINT, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &index, NULL))
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "--shard takes I/N with I from 1 to N, such as 2/4, and not '%s'", text);
    *shard = (Shard){(guint)index, (guint)count};
    return true;
}

void shard_select(const Shard *shard, GPtrArray *subjects)
{
    guint kept = 0;
    for (gsize i = shard->index - 1; i < subjects->len; i += shard->count) {
        gpointer other = subjects->pdata[kept];
        subjects->pdata[kept++] = subjects->pdata[i];
        subjects->pdata[i] = other;
    }
    g_ptr_array_set_size(subjects, (gint)kept);
}
