/* Look-ups in a finished table. */
#include "listing/line_table.h"

void line_table_free(LineTable *table)
{
    if (!table)
        return;
    g_array_unref(table->entries);
    g_array_unref(table->frames);
    doubts_free(table->notes);
    g_free(table);
}

const LineEntry *line_table_find(const LineTable *table, uint32_t native_offset)
{
    guint low = 0, high = table->entries->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (line_table_entry(table, middle)->native_offset <= native_offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? line_table_entry(table, low - 1) : NULL;
}

const SourcePosition *line_table_source(const LineTable *table, const LineEntry *entry)
{
    const SourcePosition *position = &entry->position;
    for (uint32_t frame = entry->frame; !position->file && frame != 0;
         frame = line_table_frame(table, frame)->parent)
        position = &line_table_frame(table, frame)->call;
    return position->file ? position : NULL;
}
