/*
 * Names the calls that no address names. A virtual, interface or delegate call goes wherever its
 * object says, and the runtime's native methods have no symbols. But the IL knows: such an
 * instruction is one of the calls in its statement, or in a method inlined there. Those that were
 * inlined outright or became named calls are crossed off. What is left is the name, or a short list
 * of alternatives; if much is left, the instruction stays as it is. The JIT also makes calls of its
 * own and moves code between statements, so such a name is marked as inferred.
 */
#include "listing/annotate_internal.h"

#include "listing/lines_calls.h"

enum {
    MAX_ALTERNATIVES = 3,
    MAX_INLINE_DEPTH = 64,
};

typedef enum {
    CALL_NAMED, /* or not a call at all */
    CALL_DISPATCHED,
    CALL_NATIVE,
    CALL_COMPUTED, /* through a register: native, or looked up by shared generic code */
} CallKind;

typedef struct {
    const Annotation *annotation;
    GHashTable *calls;   /* Method to MethodCalls */
    GHashTable *named;   /* the plain names of the callees that addresses gave */
    uint32_t *end_frame; /* by frame: the first one after all that it inlines */
    GArray *statements;  /* Statement, in order */
} Finder;

/* An IL offset that has code of its own. */
typedef struct {
    uint32_t frame, il_offset;
    bool has_unnamed;
} Statement;

typedef struct {
    CallKind kind;
    GPtrArray *names;
    bool hopeless;
} Search;

#define table_frame(finder, i) (&g_array_index((finder)->annotation->table->frames, LineFrame, i))

static CallKind call_kind(const Annotation *annotation, guint index)
{
    const ListingInstruction *instruction = listing_instruction(annotation->listing, index);
    const Instruction *decoded = &annotation->disasm->instructions[index];
    if (!instruction->is_call)
        return CALL_NAMED;
    if (!instruction->target && decoded->loads)
        return decoded->memory ? CALL_NAMED : CALL_DISPATCHED;
    if (!instruction->target)
        return decoded->target ? CALL_NATIVE : CALL_COMPUTED;
    const AddressName *name =
        profile_address_name(annotation->profile, annotation->code->process, instruction->address);
    return name && name->kind == SYMBOL_DISPATCH ? CALL_DISPATCHED : CALL_NAMED;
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

/* Of another assembly's method only the name is at hand, so the common cases go by name. */
static bool could_be(CallKind kind, const MethodCalls *calls, guint index)
{
    const IlCall *call = &g_array_index(calls->calls, IlCall, index);
    const char *name = calls->names->pdata[index];
    MethodBinding binding = assembly_method_binding(calls->assembly, call->token);
    bool is_get_type = g_str_equal(name, "System.Object.GetType");
    if (kind == CALL_COMPUTED && call->is_virtual && binding == BINDING_VIRTUAL)
        return true;
    if (kind != CALL_DISPATCHED)
        return binding == BINDING_NATIVE || is_get_type || g_str_has_prefix(name, "System.Math.") ||
               g_str_has_prefix(name, "System.MathF.");
    if (binding == BINDING_ELSEWHERE)
        return call->is_virtual && !is_get_type && !g_str_has_prefix(name, "System.String.");
    return call->is_virtual && binding == BINDING_VIRTUAL;
}

/* A guarded inline keeps its call for the other types, and its name is not quite the call's. */
static bool was_inlined_outright(const Finder *finder, uint32_t frame, const MethodCalls *calls,
                                 guint index)
{
    int32_t offset = (int32_t)g_array_index(calls->calls, IlCall, index).offset;
    for (uint32_t i = frame + 1; i < finder->end_frame[frame]; i = finder->end_frame[i]) {
        const LineFrame *child = table_frame(finder, i);
        if (child->call.il_offset != offset || !child->method)
            continue;
        g_autofree char *name = method_name_plain(child->method->name);
        uint32_t token = g_array_index(calls->calls, IlCall, index).token;
        if (method_calls_fit(calls, index, child->method, name) == FIT_EXACT &&
            assembly_method_binding(calls->assembly, token) != BINDING_VIRTUAL)
            return true;
    }
    return false;
}

static void search_range(Finder *finder, Search *search, uint32_t frame, uint32_t from, uint32_t to,
                         int depth)
{
    const MethodCalls *calls = frame_calls(finder, frame);
    search->hopeless |= !calls->assembly || depth > MAX_INLINE_DEPTH;
    for (guint i = 0; i < calls->calls->len && !search->hopeless; i++) {
        const IlCall *call = &g_array_index(calls->calls, IlCall, i);
        if (call->offset < from || call->offset >= to || !could_be(search->kind, calls, i) ||
            g_hash_table_contains(finder->named, calls->names->pdata[i]) ||
            was_inlined_outright(finder, frame, calls, i))
            continue;
        g_autofree char *name = assembly_method_name(calls->assembly, call->token);
        if (name && !g_ptr_array_find_with_equal_func(search->names, name, g_str_equal, NULL))
            g_ptr_array_add(search->names, g_steal_pointer(&name));
        search->hopeless = search->names->len > MAX_ALTERNATIVES;
    }
    /* What an inlinee returns is worked out in its caller's statement, so any of them may call. */
    for (uint32_t child = frame + 1; child < finder->end_frame[frame] && !search->hopeless;
         child = finder->end_frame[child]) {
        int32_t offset = table_frame(finder, child)->call.il_offset;
        if (offset < 0 || ((uint32_t)offset >= from && (uint32_t)offset < to))
            search_range(finder, search, child, 0, UINT32_MAX, depth + 1);
    }
}

static int statement_order(const void *left, const void *right)
{
    const Statement *a = left, *b = right;
    if (a->frame != b->frame)
        return a->frame < b->frame ? -1 : 1;
    return (a->il_offset > b->il_offset) - (a->il_offset < b->il_offset);
}

/* NULL for an instruction that belongs to none. */
static Statement *instruction_statement(const Finder *finder, guint index)
{
    const Annotation *annotation = finder->annotation;
    const LineEntry *entry =
        line_table_find(annotation->table, annotation->disasm->instructions[index].offset);
    if (!entry || entry->position.il_offset < 0)
        return NULL;
    Statement key = {entry->frame, (uint32_t)entry->position.il_offset};
    return bsearch(&key, finder->statements->data, finder->statements->len, sizeof key,
                   statement_order);
}

static char *find_name(Finder *finder, const Statement *statement, CallKind kind)
{
    const Statement *first = &g_array_index(finder->statements, Statement, 0);
    const Statement *end = first + finder->statements->len;
    const Statement *before = statement > first ? statement - 1 : NULL, *after = statement + 1;
    uint32_t to = after < end && after->frame == statement->frame ? after->il_offset : UINT32_MAX;
    /* The JIT moves a value that is used once into the next statement, and drops the first. */
    uint32_t from = 0;
    if (before && before->frame == statement->frame)
        from = before->has_unnamed ? statement->il_offset : before->il_offset;

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    Search search = {.kind = kind, .names = names};
    search_range(finder, &search, statement->frame, from, to, 0);
    if (search.hopeless || names->len == 0)
        return NULL;
    g_ptr_array_add(names, NULL);
    return g_strjoinv(" or ", (char **)names->pdata);
}

static GArray *collect_statements(const LineTable *table)
{
    GArray *statements = g_array_new(false, false, sizeof(Statement));
    for (guint i = 0; i < table->entries->len; i++) {
        const LineEntry *entry = &g_array_index(table->entries, LineEntry, i);
        Statement statement = {entry->frame, (uint32_t)entry->position.il_offset};
        if (entry->position.il_offset >= 0)
            g_array_append_val(statements, statement);
    }
    g_array_sort(statements, statement_order);
    Statement *all = (Statement *)(void *)statements->data;
    guint kept = 0;
    for (guint i = 0; i < statements->len; i++)
        if (kept == 0 || statement_order(&all[kept - 1], &all[i]) != 0)
            all[kept++] = all[i];
    return g_array_set_size(statements, kept);
}

static void survey(Finder *finder)
{
    const Listing *listing = finder->annotation->listing;
    for (guint i = 0; i < listing->instructions->len; i++) {
        const ListingInstruction *instruction = listing_instruction(listing, i);
        bool named = call_kind(finder->annotation, i) == CALL_NAMED;
        Statement *statement = named ? NULL : instruction_statement(finder, i);
        if (statement)
            statement->has_unnamed = true;
        if (named && instruction->is_call && instruction->target)
            g_hash_table_add(finder->named, method_name_plain(instruction->target));
    }
    for (uint32_t frame = finder->annotation->table->frames->len; frame-- > 0;) {
        uint32_t *parent_end = &finder->end_frame[table_frame(finder, frame)->parent];
        finder->end_frame[frame] = MAX(finder->end_frame[frame], frame + 1);
        *parent_end = MAX(*parent_end, finder->end_frame[frame]);
    }
}

void annotate_callees(Annotation *annotation)
{
    /* Without an inline tree, the call may be one of an inlinee that nothing tells of. */
    const CodeVersion *code = annotation->code;
    bool never_inlines =
        code->tier == TIER_0 || code->tier == TIER_0_INSTRUMENTED || code->tier == TIER_MIN_OPTS;
    if (!code->process || (code->inline_count == 0 && !never_inlines))
        return;

    Listing *listing = annotation->listing;
    g_autoptr(GHashTable) calls =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)method_calls_free);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree uint32_t *end_frame = g_new0(uint32_t, annotation->table->frames->len);
    g_autoptr(GArray) statements = collect_statements(annotation->table);
    Finder finder = {annotation, calls, named, end_frame, statements};
    survey(&finder);

    for (guint i = 0; i < listing->instructions->len; i++) {
        CallKind kind = call_kind(annotation, i);
        const Statement *statement = kind == CALL_NAMED ? NULL : instruction_statement(&finder, i);
        g_autofree char *name = statement ? find_name(&finder, statement, kind) : NULL;
        if (name) {
            listing_instruction(listing, i)->target = listing_keep(listing, name);
            listing_instruction(listing, i)->inferred = true;
        }
    }
}
