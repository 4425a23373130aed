/* Copies a line table into a listing, with the text of its statements and the source around them.
 */
#include "listing/annotate_internal.h"

#include "listing/lines_calls.h"

enum {
    MAX_STATEMENT_LINES = 8, /* a statement that holds a lambda can take a page */
    MAX_SOURCE_GAP = 16,     /* lines between two statements of one method that are filled in */
    MAX_HEADER_LINES = 4,    /* above the first statement, up to a blank line */
    MAX_FOOTER_LINES = 2,
};

static char *statement_text(const SourcePosition *position)
{
    g_autoptr(GString) text = g_string_new(NULL);
    uint32_t last = MIN(position->end_line, position->line + MAX_STATEMENT_LINES - 1);
    for (uint32_t number = position->line; number <= last; number++) {
        const char *line = catalog_source_line(position->module, position->document, number);
        if (!line)
            return NULL;
        g_string_append_printf(text, "%s%s", number > position->line ? "\n" : "", line);
    }
    return g_strdup(text->str);
}

/* `known` maps each line's identity to its index plus one. */
static int intern_line(Listing *listing, GHashTable *known, uint32_t frame,
                       const SourcePosition *position)
{
    if (position->il_offset < 0)
        return LISTING_NONE;
    g_autofree char *key =
        g_strdup_printf("%u %u %u", frame, position->document,
                        position->file ? position->line : (uint32_t)position->il_offset);
    int index = GPOINTER_TO_INT(g_hash_table_lookup(known, key)) - 1;
    if (index != LISTING_NONE)
        return index;

    g_autofree char *text = position->file ? statement_text(position) : NULL;
    ListingLine line = {.frame = (int)frame,
                        .file = listing_keep(listing, position->file),
                        .number = position->line,
                        .il_offset = (uint32_t)position->il_offset,
                        .text = listing_keep(listing, text)};
    g_array_append_val(listing->lines, line);
    g_hash_table_insert(known, g_steal_pointer(&key), GUINT_TO_POINTER(listing->lines->len));
    return (int)listing->lines->len - 1;
}

static void add_frames(Listing *listing, const LineTable *table, GHashTable *known)
{
    for (guint i = 0; i < table->frames->len; i++) {
        const LineFrame *found = &g_array_index(table->frames, LineFrame, i);
        ListingFrame frame = {
            .name = listing_keep(listing, found->method ? found->method->name : "(unknown method)"),
            .parent = i == 0 ? LISTING_NONE : (int)found->parent,
            .call_line = intern_line(listing, known, found->parent, &found->call),
            .folded = found->folded};
        g_array_append_val(listing->frames, frame);
    }
}

static void add_instruction_lines(Listing *listing, const LineTable *table, GHashTable *known)
{
    for (guint i = 0; i < listing->instructions->len; i++) {
        ListingInstruction *instruction = listing_instruction(listing, i);
        const LineEntry *entry = line_table_find(table, instruction->offset);
        if (!entry)
            continue;
        instruction->line = intern_line(listing, known, entry->frame, &entry->position);
        instruction->il_offset = (uint32_t)MAX(entry->position.il_offset, 0);
        if (entry->prolog || entry->epilog)
            instruction->part = entry->prolog ? LISTING_PROLOG : LISTING_EPILOG;
    }
}

/* Lines of one document. `rank` orders the documents as they were first met. */
typedef struct {
    guint rank;
    CatalogModule *module;
    uint32_t document, first, last;
} Excerpt;

static int excerpt_order(const void *left, const void *right)
{
    const Excerpt *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static bool has_words(const Excerpt *excerpt, uint32_t number)
{
    const char *text = catalog_source_line(excerpt->module, excerpt->document, number);
    return text && text[strspn(text, " \t")] != '\0';
}

/* Sequence points leave out the method's declaration and its closing brace. */
static void widen(Excerpt *excerpt)
{
    for (int n = 0; n < MAX_HEADER_LINES && has_words(excerpt, excerpt->first - 1); n++)
        excerpt->first--;
    for (int n = 0; n < MAX_FOOTER_LINES && has_words(excerpt, excerpt->last + 1); n++)
        excerpt->last++;
}

static GArray *statement_excerpts(CatalogModule *module, const GArray *points, GHashTable *ranks)
{
    GArray *excerpts = g_array_new(false, false, sizeof(Excerpt));
    for (guint i = 0; i < points->len; i++) {
        const SequencePoint *point = &g_array_index(points, SequencePoint, i);
        if (point->hidden)
            continue;
        char *path = (char *)catalog_source_path(module, point->document);
        if (!g_hash_table_contains(ranks, path))
            g_hash_table_insert(ranks, path, GUINT_TO_POINTER(g_hash_table_size(ranks)));
        Excerpt excerpt = {GPOINTER_TO_UINT(g_hash_table_lookup(ranks, path)), module,
                           point->document, point->line,
                           MIN(point->end_line, point->line + MAX_STATEMENT_LINES - 1)};
        g_array_append_val(excerpts, excerpt);
    }
    g_array_sort(excerpts, excerpt_order);
    return excerpts;
}

static void add_method_excerpts(GArray *excerpts, Catalog *catalog, const Method *method,
                                GHashTable *ranks, bool is_root)
{
    CatalogModule *module = method_catalog_module(catalog, method);
    const GArray *points = module ? catalog_sequence_points(module, method->token) : NULL;
    if (!points)
        return;
    g_autoptr(GArray) statements = statement_excerpts(module, points, ranks);
    for (guint i = 0; i < statements->len;) {
        Excerpt joined = g_array_index(statements, Excerpt, i);
        uint32_t gap = has_words(&joined, joined.first) ? MAX_SOURCE_GAP : 0;
        for (i++; i < statements->len; i++) {
            const Excerpt *next = &g_array_index(statements, Excerpt, i);
            if (next->rank != joined.rank || next->first > joined.last + gap)
                break;
            joined.last = MAX(joined.last, next->last);
        }
        if (is_root || statements->len > 1)
            widen(&joined);
        g_array_append_val(excerpts, joined);
    }
}

static void add_sources(Listing *listing, Catalog *catalog, const LineTable *table)
{
    g_autoptr(GArray) excerpts = g_array_new(false, false, sizeof(Excerpt));
    g_autoptr(GHashTable) ranks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) methods = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < table->frames->len; i++) {
        const LineFrame *frame = &g_array_index(table->frames, LineFrame, i);
        if (g_hash_table_add(methods, (void *)frame->method))
            add_method_excerpts(excerpts, catalog, frame->method, ranks, i == 0);
    }
    g_array_sort(excerpts, excerpt_order);

    Excerpt done = {0};
    for (guint i = 0; i < excerpts->len; i++) {
        const Excerpt *excerpt = &g_array_index(excerpts, Excerpt, i);
        if (excerpt->rank != done.rank)
            done = (Excerpt){.rank = excerpt->rank};
        const char *file =
            listing_keep(listing, catalog_source_path(excerpt->module, excerpt->document));
        for (uint32_t number = MAX(excerpt->first, done.last + 1); number <= excerpt->last;
             done.last = number++) {
            const char *text = catalog_source_line(excerpt->module, excerpt->document, number);
            ListingSource source = {file, number, listing_keep(listing, text)};
            g_array_append_val(listing->sources, source);
        }
    }
}

void annotate_sources(Annotation *annotation)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_frames(annotation->listing, annotation->table, known);
    add_instruction_lines(annotation->listing, annotation->table, known);
    add_sources(annotation->listing, annotation->catalog, annotation->table);
}
