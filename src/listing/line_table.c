/* Look-ups in a finished table. */
#include "listing/line_table.h"

#include "host/order.h"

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
    guint before = COUNT_WHILE(table->entries->len, i,
                               line_table_entry(table, i)->native_offset <= native_offset);
    return before > 0 ? line_table_entry(table, before - 1) : NULL;
}

const SourcePosition *line_table_source(const LineTable *table, const LineEntry *entry)
{
    const SourcePosition *position = &entry->position;
    for (uint32_t frame = entry->frame; !position->file && frame != 0;
         frame = line_table_frame(table, frame)->parent)
        position = &line_table_frame(table, frame)->call;
    return position->file ? position : NULL;
}
