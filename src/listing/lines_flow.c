/*
 * The runtime's maps say where statements begin, as if each then ran on to the next. But the JIT
 * splits statements into blocks of its own making (the two arms of a type guard, a cast's slow
 * path), marks some of them as belonging to nothing, and moves them about. Read in address order,
 * those blocks would have no line, or the line of whatever happens to lie before them.
 */
#include "listing/lines_flow.h"

typedef struct {
    bool reached, disputed;
    LineEntry entry; /* the statement in which the paths to it arrive, then that of its start */
    const LineEntry *end; /* the statement in which it ends; NULL until it is settled */
} BlockLine;

static const LineEntry NOWHERE = {.position.il_offset = IL_OFFSET_NONE};

static bool has_meaning(const LineEntry *entry)
{
    return entry->position.il_offset >= 0 || entry->prolog || entry->epilog;
}

static void arrive(BlockLine *block, const LineEntry *from)
{
    block->disputed |=
        block->reached && (block->entry.frame != from->frame ||
                           block->entry.position.il_offset != from->position.il_offset);
    block->reached = true;
    block->entry = *from;
}

/* An epilog finishes the statement that runs into it; a tail call is even part of it. */
static void finish_statement(LineEntry *epilog, const LineEntry *statement)
{
    if (epilog->epilog && epilog->position.il_offset < 0) {
        epilog->frame = statement->frame;
        epilog->position = statement->position;
    }
}

/* Settles the block's start, and returns the statement in which it ends. */
static const LineEntry *settle(LineTable *table, const Disasm *disasm, uint32_t index,
                               BlockLine *line)
{
    const Block *block = &disasm->blocks[index];
    uint32_t start = disasm->instructions[block->first].offset;
    LineEntry *first = (LineEntry *)line_table_find(table, start);
    const LineEntry *last =
        line_table_find(table, disasm->instructions[block->first + block->count - 1].offset);

    if (first->native_offset == start && has_meaning(first)) {
        if (line->reached && !line->disputed)
            finish_statement(first, &line->entry);
        line->entry = *first;
    } else if (!line->reached) {
        line->entry = NOWHERE;
    } else if (line->disputed) {
        /* Paths from an inlinee's returns meet again in the statement that runs into the block. */
        bool runs_in = index > 0 && disasm->blocks[index - 1].next == index && line[-1].end;
        line->entry = runs_in && first->native_offset < start ? *line[-1].end : NOWHERE;
    }
    line->entry.native_offset = start;
    for (LineEntry *entry = first + 1; entry <= last; entry++)
        finish_statement(entry, entry - 1 == first ? &line->entry : entry - 1);
    return last->native_offset > start ? last : &line->entry;
}

static void append_entry(GArray *entries, const LineEntry *entry)
{
    const LineEntry *before =
        entries->len ? &g_array_index(entries, LineEntry, entries->len - 1) : NULL;
    if (!before || before->frame != entry->frame || before->prolog != entry->prolog ||
        before->epilog != entry->epilog || before->position.il_offset != entry->position.il_offset)
        g_array_append_val(entries, *entry);
}

void line_table_follow_flow(LineTable *table, const Disasm *disasm)
{
    if (table->entries->len == 0)
        return;
    g_autofree BlockLine *lines = g_new0(BlockLine, disasm->block_count);
    for (uint32_t position = 0; position < disasm->block_count; position++) {
        uint32_t index = disasm->order[position];
        const Block *block = &disasm->blocks[index];
        const LineEntry *end = lines[index].end = settle(table, disasm, index, &lines[index]);
        if (!lines[index].reached && !has_meaning(end))
            continue; /* padding before an aligned loop, which never runs */
        for (uint32_t i = block->first_edge; i < block->first_edge + block->edge_count; i++)
            if (!lines[disasm->edges[i]].end)
                arrive(&lines[disasm->edges[i]], end);
    }

    g_autoptr(GArray) given = table->entries;
    table->entries = g_array_sized_new(false, false, sizeof(LineEntry), given->len);
    guint next = 0;
    for (uint32_t index = 0; index < disasm->block_count; index++) {
        uint32_t start = lines[index].entry.native_offset;
        uint32_t end =
            index + 1 < disasm->block_count ? lines[index + 1].entry.native_offset : disasm->size;
        append_entry(table->entries, &lines[index].entry);
        for (; next < given->len && g_array_index(given, LineEntry, next).native_offset < end;
             next++)
            if (g_array_index(given, LineEntry, next).native_offset > start)
                append_entry(table->entries, &g_array_index(given, LineEntry, next));
    }
}
