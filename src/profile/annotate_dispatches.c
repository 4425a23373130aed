/*
 * A virtual, interface or delegate call goes wherever its object says, so no address names it. The
 * IL does: such an instruction is one of the virtual calls in its statement, or in an inlinee that
 * was folded into the statement. Those that became direct calls or were inlined outright are
 * crossed off, and the instruction gets a name only if a single one is left.
 */
#include "profile/annotate_internal.h"

#include "profile/lines_calls.h"

typedef struct {
    const Annotation *annotation;
    GHashTable *calls;  /* Method to MethodCalls */
    GHashTable *direct; /* "LINE NAME", for the plain name of each direct call on a line */
    GArray **children;  /* by frame: the frames that it inlines */
} Finder;

/* The one name that the search has met, if it has met exactly one. */
typedef struct {
    int line;
    const MethodCalls *calls;
    guint index;
    bool doubtful;
} Search;

#define table_frame(finder, i) (&g_array_index((finder)->annotation->table->frames, LineFrame, i))

static bool is_dispatch(const Annotation *annotation, guint index)
{
    const ListingInstruction *instruction = listing_instruction(annotation->listing, index);
    const Instruction *decoded = &annotation->disasm->instructions[index];
    if (!instruction->is_call || instruction->line == LISTING_NONE)
        return false;
    if (!instruction->target)
        return decoded->loads && !decoded->memory;
    const AddressName *name =
        annotation->image ? NULL
                          : profile_address_name(annotation->profile, annotation->code->process,
                                                 instruction->address);
    return name && name->kind == SYMBOL_DISPATCH;
}

static const MethodCalls *frame_calls(Finder *finder, uint32_t frame)
{
    const Method *method = table_frame(finder, frame)->method;
    MethodCalls *calls = g_hash_table_lookup(finder->calls, method);
    if (!calls) {
        calls = method_calls_new(finder->annotation->catalog, method);
        g_hash_table_insert(finder->calls, (void *)method, calls);
    }
    return calls;
}

/* A guarded inline keeps its call for the other types, and its name is not quite the call's. */
static bool was_inlined_outright(const Finder *finder, uint32_t frame, const MethodCalls *calls,
                                 guint index)
{
    const GArray *children = finder->children[frame];
    int32_t offset = (int32_t)g_array_index(calls->calls, IlCall, index).offset;
    for (guint i = 0; children && i < children->len; i++) {
        const LineFrame *child = table_frame(finder, g_array_index(children, uint32_t, i));
        if (child->call.il_offset != offset || !child->method)
            continue;
        g_autofree char *name = method_name_plain(child->method->name);
        if (method_calls_fit(calls, index, child->method, name) == FIT_EXACT)
            return true;
    }
    return false;
}

static void search_range(Finder *finder, Search *search, uint32_t frame, uint32_t from, uint32_t to)
{
    const MethodCalls *calls = frame_calls(finder, frame);
    search->doubtful |= !calls->assembly;
    for (guint i = 0; i < calls->calls->len && !search->doubtful; i++) {
        const IlCall *call = &g_array_index(calls->calls, IlCall, i);
        if (!call->is_virtual || call->offset < from || call->offset >= to)
            continue;
        const char *name = calls->names->pdata[i];
        g_autofree char *key = g_strdup_printf("%d %s", search->line, name);
        if (g_hash_table_contains(finder->direct, key) ||
            !assembly_method_may_be_virtual(calls->assembly, call->token) ||
            was_inlined_outright(finder, frame, calls, i))
            continue;
        search->doubtful =
            search->calls && !g_str_equal(search->calls->names->pdata[search->index], name);
        search->calls = calls;
        search->index = i;
    }
    /* What an inlinee returns is worked out in its caller's statement, so any of them may call. */
    const GArray *children = finder->children[frame];
    for (guint i = 0; children && i < children->len && !search->doubtful; i++) {
        uint32_t child = g_array_index(children, uint32_t, i);
        int32_t offset = table_frame(finder, child)->call.il_offset;
        if (offset < 0 || ((uint32_t)offset >= from && (uint32_t)offset < to))
            search_range(finder, search, child, 0, UINT32_MAX);
    }
}

/* The next IL offset of the same frame that has code of its own. */
static uint32_t statement_end(const LineTable *table, const LineEntry *statement)
{
    uint32_t end = UINT32_MAX;
    for (guint i = 0; i < table->entries->len; i++) {
        const LineEntry *entry = &g_array_index(table->entries, LineEntry, i);
        if (entry->frame == statement->frame &&
            entry->position.il_offset > statement->position.il_offset)
            end = MIN(end, (uint32_t)entry->position.il_offset);
    }
    return end;
}

static void name_dispatch(Finder *finder, ListingInstruction *instruction)
{
    const LineTable *table = finder->annotation->table;
    const LineEntry *entry = line_table_find(table, instruction->offset);
    Search search = {.line = instruction->line};
    search_range(finder, &search, entry->frame, (uint32_t)entry->position.il_offset,
                 statement_end(table, entry));
    if (!search.calls || search.doubtful)
        return;
    uint32_t token = g_array_index(search.calls->calls, IlCall, search.index).token;
    g_autofree char *name = assembly_method_name(search.calls->assembly, token);
    if (name)
        instruction->target = listing_keep(finder->annotation->listing, name);
}

static void index_calls(Finder *finder)
{
    const Listing *listing = finder->annotation->listing;
    for (guint i = 0; i < listing->instructions->len; i++) {
        const ListingInstruction *instruction = listing_instruction(listing, i);
        if (!instruction->is_call || !instruction->target || is_dispatch(finder->annotation, i))
            continue;
        g_autofree char *name = method_name_plain(instruction->target);
        g_hash_table_add(finder->direct, g_strdup_printf("%d %s", instruction->line, name));
    }
    for (uint32_t frame = 1; frame < listing->frames->len; frame++) {
        GArray **siblings = &finder->children[table_frame(finder, frame)->parent];
        if (!*siblings)
            *siblings = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        g_array_append_val(*siblings, frame);
    }
}

void annotate_dispatches(Annotation *annotation)
{
    Listing *listing = annotation->listing;
    g_autoptr(GHashTable) calls =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)method_calls_free);
    g_autoptr(GHashTable) direct = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree GArray **children = g_new0(GArray *, listing->frames->len);
    Finder finder = {annotation, calls, direct, children};
    index_calls(&finder);

    /* Without an inline tree, the call may be one of an inlinee that nothing tells of. */
    Tier tier = annotation->code->tier;
    bool sees_all = annotation->code->inline_count > 0 || tier == TIER_0 ||
                    tier == TIER_0_INSTRUMENTED || tier == TIER_MIN_OPTS;
    for (guint i = 0; sees_all && i < listing->instructions->len; i++)
        if (is_dispatch(annotation, i))
            name_dispatch(&finder, listing_instruction(listing, i));
    for (guint i = 0; i < listing->frames->len; i++)
        g_clear_pointer(&children[i], g_array_unref);
}
