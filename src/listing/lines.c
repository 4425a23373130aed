/*
 * The runtime gives two maps. The inline map reaches into inlinees but knows only statements; the
 * plain one stays in the method itself but also marks prologs, epilogs and code that belongs to no
 * statement. The table is the first, with the marks of the second.
 */
#include "listing/lines.h"

#include "host/error.h"
#include "host/order.h"
#include "listing/lines_calls.h"
#include "listing/lines_flow.h"

static void add_note(LineTable *table, const char *code, const char *note)
{
    if (note)
        doubts_add(table->notes, code, "%s", note);
}

/*
 * The runtime lists each caller's inlinees from the last to the first; linking each in front of
 * the one before turns them round. Returns each node's frame.
 */
static uint32_t *add_frames(LineTable *table, const CodeVersion *code)
{
    uint32_t count = MAX(code->inline_count, 1);
    g_autofree uint32_t *first_child = g_new0(uint32_t, count), *sibling = g_new0(uint32_t, count);
    for (uint32_t node = 1; node < count; node++) {
        sibling[node] = first_child[code->inlines[node].parent];
        first_child[code->inlines[node].parent] = node;
    }
    uint32_t *frames = g_new0(uint32_t, count);
    LineFrame root = {.method = code->method, .call.il_offset = IL_OFFSET_NONE};
    g_array_append_val(table->frames, root);
    for (uint32_t node = first_child[0]; node != 0;) {
        const CodeInline *given = &code->inlines[node];
        LineFrame frame = {.method = given->method,
                           .parent = frames[given->parent],
                           .call.il_offset = MAX(given->call_site_il, IL_OFFSET_NONE),
                           .folded = true};
        frames[node] = g_array_append_val(table->frames, frame)->len - 1;
        if (first_child[node]) {
            node = first_child[node];
            continue;
        }
        while (node != 0 && !sibling[node])
            node = code->inlines[node].parent;
        node = sibling[node];
    }
    return frames;
}

/* Which of several mappings at one native offset describes the code there. */
static int entry_rank(const LineEntry *entry)
{
    if (entry->epilog)
        return 3;
    if (entry->position.il_offset >= 0)
        return 2;
    return entry->prolog ? 1 : 0;
}

/* Mappings come in native order. Of two statements at one offset, the first produced no code. */
static void add_entry(LineTable *table, CodeMapping mapping, const CodeVersion *code)
{
    if (mapping.native_offset >= code->size || mapping.node >= table->frames->len)
        return;
    LineEntry entry = {.native_offset = mapping.native_offset,
                       .frame = mapping.node,
                       .position.il_offset = MAX(mapping.il_offset, IL_OFFSET_NONE),
                       .prolog = mapping.il_offset == IL_OFFSET_PROLOG,
                       .epilog = mapping.il_offset == IL_OFFSET_EPILOG};
    if (table->entries->len == 0) {
        LineEntry start = {.position.il_offset = IL_OFFSET_NONE};
        g_array_append_val(table->entries, start);
    }
    LineEntry *last = line_table_entry(table, table->entries->len - 1);
    if (last->native_offset < entry.native_offset)
        g_array_append_val(table->entries, entry);
    else if (last->native_offset == entry.native_offset && entry.epilog && !last->prolog)
        last->epilog = true;
    else if (last->native_offset == entry.native_offset && entry_rank(&entry) >= entry_rank(last))
        *last = entry;
}

static void add_runtime_entries(LineTable *table, const CodeVersion *code)
{
    uint32_t next = 0;
    for (uint32_t i = 0; i < code->il_map_count; i++) {
        CodeMapping plain = code->il_map[i];
        while (next < code->inline_map_count &&
               code->inline_map[next].native_offset <= plain.native_offset)
            add_entry(table, code->inline_map[next++], code);
        if (plain.il_offset < 0 || code->inline_map_count == 0)
            add_entry(table, plain, code);
    }
    while (next < code->inline_map_count)
        add_entry(table, code->inline_map[next++], code);
}

static void add_precompiled_entries(LineTable *table, Catalog *catalog, const CodeVersion *code)
{
    ReadyToRunMethod method;
    const ReadyToRun *image = code_precompiled_image(catalog, code, &method);
    if (!image)
        return;
    g_autoptr(GArray) bounds = readytorun_method_bounds(image, &method);
    for (guint i = 0; i < bounds->len; i++) {
        ReadyToRunBound bound = g_array_index(bounds, ReadyToRunBound, i);
        add_entry(table, (CodeMapping){bound.native_offset, bound.il_offset, 0}, code);
    }
}

/* The last visible point at or before the offset; for hidden code at the start, the first. */
static const SequencePoint *visible_point(const GArray *points, uint32_t il_offset)
{
    const SequencePoint *all = (const SequencePoint *)(void *)points->data;
    guint before = COUNT_WHILE(points->len, at, all[at].il_offset <= il_offset);
    for (guint i = before; i-- > 0;)
        if (!all[i].hidden)
            return &all[i];
    for (guint i = before; i < points->len; i++)
        if (!all[i].hidden)
            return &all[i];
    return NULL;
}

static void locate(LineTable *table, Catalog *catalog, uint32_t frame, int32_t il_offset,
                   SourcePosition *position)
{
    const Method *method = line_table_frame(table, frame)->method;
    CatalogModule *module = method_catalog_module(catalog, method);
    if (!module || il_offset < 0)
        return;
    const GArray *points = catalog_sequence_points(module, method->token);
    const SequencePoint *point = points ? visible_point(points, (uint32_t)il_offset) : NULL;
    if (!points)
        add_note(table, "no-lines", catalog_problem(module));
    if (!point)
        return;
    position->file = catalog_source_path(module, point->document);
    position->line = point->line;
    position->end_line = point->end_line;
    position->module = module;
    position->document = point->document;
    add_note(table, "no-source", catalog_source_problem(module, point->document));
}

static void frame_unfold(LineTable *table, uint32_t index)
{
    for (LineFrame *frame = line_table_frame(table, index); frame->folded;
         frame = line_table_frame(table, frame->parent))
        frame->folded = false;
}

/* The JIT can lose the only statement of a method, whose prolog then seems to run to its end. */
static void restore_only_statement(LineTable *table, Catalog *catalog, const Method *method)
{
    for (guint i = 0; i < table->entries->len; i++)
        if (line_table_entry(table, i)->position.il_offset >= 0)
            return;
    CatalogModule *module = method_catalog_module(catalog, method);
    const GArray *points = module ? catalog_sequence_points(module, method->token) : NULL;
    for (guint i = 0; points && points->len == 1 && i < table->entries->len; i++) {
        line_table_entry(table, i)->position.il_offset = 0;
        line_table_entry(table, i)->prolog = false;
    }
}

/* A prolog goes with the method's first statement, and one shared epilog with its last. */
static void locate_entries(LineTable *table, Catalog *catalog)
{
    for (guint i = 0; i < table->entries->len; i++) {
        LineEntry *entry = line_table_entry(table, i);
        int32_t il_offset = entry->position.il_offset;
        if (il_offset < 0 && (entry->epilog || (entry->prolog && i == 0)))
            il_offset = entry->epilog ? G_MAXINT32 : 0;
        locate(table, catalog, entry->frame, il_offset, &entry->position);
        frame_unfold(table, entry->frame);
    }
}

LineTable *line_table_new(Catalog *catalog, const CodeVersion *code)
{
    LineTable *table = g_new(LineTable, 1);
    table->entries = g_array_new(false, false, sizeof(LineEntry));
    table->frames = g_array_new(false, false, sizeof(LineFrame));
    table->notes = doubts_new();

    g_autofree uint32_t *frames = add_frames(table, code);
    if (code->tier == TIER_READY_TO_RUN)
        add_precompiled_entries(table, catalog, code);
    else
        add_runtime_entries(table, code);
    for (guint i = 0; i < table->entries->len; i++)
        line_table_entry(table, i)->frame = frames[line_table_entry(table, i)->frame];
    g_autoptr(Disasm) disasm = code_disassemble(catalog, code, NULL);
    if (disasm)
        line_table_follow_flow(table, disasm);
    restore_only_statement(table, catalog, code->method);
    locate_entries(table, catalog);

    line_table_find_call_sites(table, catalog);
    for (guint i = 1; i < table->frames->len; i++) {
        LineFrame *frame = line_table_frame(table, i);
        locate(table, catalog, frame->parent, frame->call.il_offset, &frame->call);
    }
    return table;
}

void line_table_place(LineTable *table, Catalog *catalog, uint32_t from, uint32_t to,
                      uint32_t frame, uint32_t il_offset)
{
    const LineEntry *found = line_table_find(table, from);
    guint index = (guint)(found - line_table_entry(table, 0));
    LineEntry rest = *found, placed = {from, frame, {(int32_t)il_offset}, false, rest.epilog};
    locate(table, catalog, frame, placed.position.il_offset, &placed.position);
    frame_unfold(table, frame);
    if (rest.native_offset == from)
        g_array_remove_index(table->entries, index);
    else
        index++;
    /* Code that had no line goes on under this one. */
    bool resumes = rest.position.il_offset >= 0;
    rest.native_offset = to;
    if (resumes &&
        (index == table->entries->len || line_table_entry(table, index)->native_offset > to))
        g_array_insert_val(table->entries, index, rest);
    g_array_insert_val(table->entries, index, placed);
}

const ReadyToRun *code_precompiled_image(Catalog *catalog, const CodeVersion *code,
                                         ReadyToRunMethod *method)
{
    const Module *module = code->method->module;
    if (code->tier != TIER_READY_TO_RUN || !module)
        return NULL;
    const ReadyToRun *image =
        catalog_readytorun(catalog_module(catalog, module->path, module->mvid));
    uint64_t rva = code->start - code->image_base;
    bool found = image && rva <= UINT32_MAX && readytorun_find(image, (uint32_t)rva, method);
    return found && method->rva == rva ? image : NULL;
}

Disasm *code_disassemble(Catalog *catalog, const CodeVersion *code, GError **error)
{
    if (code->bytes)
        return disasm_new(code->bytes, code->size, code->start, error);
    ReadyToRunMethod body;
    const ReadyToRun *image = code_precompiled_image(catalog, code, &body);
    const uint8_t *bytes = image ? readytorun_method_code(image, &body) : NULL;
    if (bytes)
        return disasm_new(bytes, body.size, code->start, error);
    error_set(error, JITSCOPE_ERROR_UNAVAILABLE, "the recording does not have the code of %s",
              code->method->name);
    return NULL;
}
