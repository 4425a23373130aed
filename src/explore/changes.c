#include "explore/changes.h"

Changes *changes_none(void)
{
    return g_bytes_new(NULL, 0);
}

guint changes_count(const Changes *changes)
{
    return (guint)(g_bytes_get_size((GBytes *)changes) / sizeof(guint));
}

const guint *changes_items(const Changes *changes, guint *count)
{
    *count = changes_count(changes);
    return g_bytes_get_data((GBytes *)changes, NULL);
}

bool changes_has(const Changes *changes, guint decision)
{
    guint count;
    const guint *items = changes_items(changes, &count);
    for (guint i = 0; i < count; i++)
        if (items[i] == decision)
            return true;
    return false;
}

Changes *changes_toggled(const Changes *changes, guint decision)
{
    guint count, from = 0, to = 0;
    const guint *items = changes_items(changes, &count);
    guint *toggled = g_new(guint, count + 1);
    while (from < count && items[from] < decision)
        toggled[to++] = items[from++];
    if (from < count && items[from] == decision)
        from++;
    else
        toggled[to++] = decision;
    while (from < count)
        toggled[to++] = items[from++];
    return g_bytes_new_take(toggled, to * sizeof(guint));
}

void changes_toggle(Changes **changes, guint decision)
{
    g_autoptr(Changes) before = *changes;
    *changes = changes_toggled(before, decision);
}

char *changes_format(const Changes *changes)
{
    guint count;
    const guint *items = changes_items(changes, &count);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, i ? " %u" : "%u", items[i]);
    return g_string_free(text, false);
}

Changes *changes_parse(const char *text, guint limit)
{
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(guint));
    for (guint64 least = 0; *text;) {
        char *end;
        guint64 number = g_ascii_strtoull(text, &end, 10);
        if (end == text || number < least || number >= limit)
            return NULL;
        guint item = (guint)number;
        g_array_append_val(items, item);
        least = number + 1;
        text = end;
    }
    return g_bytes_new(items->data, items->len * sizeof(guint));
}

GHashTable *changes_table_new(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}
