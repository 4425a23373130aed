/*
 * Puts each call under its own line. A value that is used once stays on the IL stack, or is moved
 * into the next statement, and an inlinee's result is worked out in its caller's. The runtime's
 * maps then give the call a neighbour's line. But the IL says where the call is.
 *
 * A site is a call, an allocation or a cast in the IL of the method or of an inlinee. The calls of
 * one callee under one entry of the line table are first paired with the sites in that entry's own
 * statement. Those that are left over are paired with the free sites in the statements around it.
 * Where the numbers leave a doubt, nothing moves.
 */
#include "listing/annotate_internal.h"

#include <string.h>

#include "listing/lines_calls.h"

enum {
    MAX_PAIRS = 1 << 24, /* calls times the sites that each is compared with */
    MAX_ARGUMENT_MOVES = 8,
};

typedef struct {
    uint32_t frame, il_offset;
    const MethodCalls *calls; /* NULL for an allocation or a cast */
    guint index;              /* in those */
    bool taken;               /* by a call in its own statement */
} Site;

/* The calls of one callee under one entry. */
typedef struct {
    LineEntry entry;
    const char *target;
    GArray *instructions; /* guint: those that have no site yet */
} Group;

typedef struct {
    guint instruction;
    const Site *site;
} Move;

typedef struct {
    const Annotation *annotation;
    GHashTable *calls; /* Method to MethodCalls */
    GHashTable *sites; /* a member's name, or a role's, to a GArray of Site */
    GArray *moves;
    uint64_t pairs;
} Placer;

/* A stretch of one frame's IL. */
typedef struct {
    uint32_t frame, from, to;
} Range;

static const char *member_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot : name;
}

static void site_add(Placer *placer, const char *key, Site site)
{
    GArray *sites = g_hash_table_lookup(placer->sites, key);
    if (!sites)
        g_hash_table_insert(placer->sites, (char *)key,
                            sites = g_array_new(false, false, sizeof(Site)));
    g_array_append_val(sites, site);
}

static uint64_t site_key(uint32_t frame, uint32_t il_offset)
{
    return (uint64_t)frame << 32 | il_offset;
}

static void sites_collect(Placer *placer)
{
    const LineTable *table = placer->annotation->table;
    g_autoptr(GHashTable) inlined = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 1; i < table->frames->len; i++) {
        const LineFrame *frame = line_table_frame(table, i);
        g_hash_table_add(
            inlined, GSIZE_TO_POINTER(site_key(frame->parent, (uint32_t)frame->call.il_offset)));
    }
    for (uint32_t frame = 0; frame < table->frames->len; frame++) {
        const Method *method = line_table_frame(table, frame)->method;
        MethodCalls *calls = g_hash_table_lookup(placer->calls, method);
        if (!calls)
            g_hash_table_insert(placer->calls, (void *)method,
                                calls = method_calls_new(placer->annotation->catalog, method));
        for (guint i = 0; i < calls->calls->len; i++) {
            const IlCall *call = &g_array_index(calls->calls, IlCall, i);
            /* A guarded inline keeps its call, for the other types. */
            if (call->is_virtual ||
                !g_hash_table_contains(inlined, GSIZE_TO_POINTER(site_key(frame, call->offset))))
                site_add(placer, member_name(calls->names->pdata[i]),
                         (Site){frame, call->offset, calls, i});
        }
        size_t size = 0;
        const uint8_t *il =
            calls->assembly ? assembly_method_il(calls->assembly, method->token, &size) : NULL;
        g_autoptr(GArray) uses = il_find_type_uses(il, size);
        for (guint i = 0; i < uses->len; i++) {
            IlTypeUse use = g_array_index(uses, IlTypeUse, i);
            site_add(placer, code_role_name(use.allocates ? ROLE_ALLOCATION : ROLE_CAST),
                     (Site){frame, use.offset});
        }
    }
}

/* Whether the site is in the range, or in a method that is inlined there. */
static bool range_holds(const LineTable *table, Range range, const Site *site)
{
    uint32_t frame = site->frame;
    int32_t offset = (int32_t)site->il_offset;
    for (; frame > range.frame && offset >= 0; frame = line_table_frame(table, frame)->parent)
        offset = line_table_frame(table, frame)->call.il_offset;
    return frame == range.frame && offset >= 0 && (uint32_t)offset >= range.from &&
           (uint32_t)offset < range.to;
}

static void sites_find_named(Placer *placer, const char *key, const char *name, Range range,
                             GPtrArray *found)
{
    const GArray *sites = g_hash_table_lookup(placer->sites, key);
    for (guint i = 0; sites && i < sites->len && placer->pairs++ < MAX_PAIRS; i++) {
        Site *site = &g_array_index(sites, Site, i);
        if (!site->taken && range_holds(placer->annotation->table, range, site) &&
            (!site->calls ||
             method_calls_fit(site->calls, site->index, NULL, name) >= FIT_OVERRIDE))
            g_ptr_array_add(found, site);
    }
}

/* The free Sites in the range that a call of this target can stand for. */
static GPtrArray *sites_find(Placer *placer, const char *target, Range range)
{
    GPtrArray *found = g_ptr_array_new();
    g_auto(GStrv) names = g_strsplit(target, " or ", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *plain = method_name_plain(*name);
        sites_find_named(placer, member_name(plain), plain, range, found);
    }
    CodeRole role = code_role_of_name(target);
    if (found->len == 0 && (role == ROLE_ALLOCATION || role == ROLE_BOXING || role == ROLE_CAST))
        sites_find_named(placer, code_role_name(role == ROLE_CAST ? role : ROLE_ALLOCATION), NULL,
                         range, found);
    return found;
}

/* From the last statement before the offset that has code of its own, up to the next that has. */
static Range range_around(const LineTable *table, uint32_t frame, uint32_t offset)
{
    Range range = {frame, 0, UINT32_MAX};
    for (guint i = 0; i < table->entries->len; i++) {
        const LineEntry *entry = line_table_entry(table, i);
        uint32_t other = (uint32_t)entry->position.il_offset;
        if (entry->frame != frame || entry->position.il_offset < 0 || other == offset)
            continue;
        if (other < offset)
            range.from = MAX(range.from, other);
        else
            range.to = MIN(range.to, other);
    }
    return range;
}

/* Without a PDB, a statement runs up to the next that has code. */
static Range range_of_statement(const Annotation *annotation, uint32_t frame, uint32_t offset)
{
    const Method *method = line_table_frame(annotation->table, frame)->method;
    CatalogModule *module = method_catalog_module(annotation->catalog, method);
    const GArray *points = module ? catalog_sequence_points(module, method->token) : NULL;
    Range range = {frame, offset, UINT32_MAX};
    if (!points)
        range.to = range_around(annotation->table, frame, offset).to;
    for (guint i = 0; points && i < points->len && range.to == UINT32_MAX; i++) {
        uint32_t start = g_array_index(points, SequencePoint, i).il_offset;
        if (start <= offset)
            range.from = start;
        else
            range.to = start;
    }
    return range;
}

static void move_add(Placer *placer, guint instruction, const Site *site)
{
    g_array_append_val(placer->moves, ((Move){instruction, site}));
}

/* Calls run in the order of the IL, so the statement's own are the last, unless the others are
 * those of the statements after it. */
static void group_pair_own(Placer *placer, Group *group)
{
    uint32_t frame = group->entry.frame, offset = (uint32_t)group->entry.position.il_offset;
    Range range = range_of_statement(placer->annotation, frame, offset);
    g_autoptr(GPtrArray) sites = sites_find(placer, group->target, range);
    guint own = MIN(sites->len, group->instructions->len), first = group->instructions->len - own;
    if (own > 0 && first > 0) {
        Range after = {frame, range.to, range_around(placer->annotation->table, frame, offset).to};
        g_autoptr(GPtrArray) later = sites_find(placer, group->target, after);
        first = later->len == first ? 0 : first;
    }
    const Site *only = sites->len == 1 ? sites->pdata[0] : NULL;
    if (only && only->frame != frame)
        move_add(placer, g_array_index(group->instructions, guint, first), only);
    g_array_remove_range(group->instructions, first, own);
}

static void group_take_own(Placer *placer, const Group *group)
{
    Range range = range_of_statement(placer->annotation, group->entry.frame,
                                     (uint32_t)group->entry.position.il_offset);
    g_autoptr(GPtrArray) sites = sites_find(placer, group->target, range);
    for (guint i = 0; i < sites->len; i++)
        ((Site *)sites->pdata[i])->taken = true;
}

/* Whether the range has any site for the group. */
static bool group_pair_in(Placer *placer, const Group *group, Range range)
{
    g_autoptr(GPtrArray) sites = sites_find(placer, group->target, range);
    for (guint i = 0; i < group->instructions->len; i++)
        if (sites->len == 1 || sites->len == group->instructions->len)
            move_add(placer, g_array_index(group->instructions, guint, i),
                     sites->pdata[MIN(i, sites->len - 1)]);
    return sites->len > 0;
}

/* Hoisting can leave a call far from its statement, and an inlinee's own place may be unknown. But
 * if all the IL in this code calls that method in one place, the call is that one. */
static void group_pair_only(Placer *placer, const Group *group)
{
    g_autofree char *plain = method_name_plain(group->target);
    const GArray *sites = g_hash_table_lookup(placer->sites, member_name(plain));
    const Site *only = NULL;
    for (guint i = 0; sites && i < sites->len; i++, placer->pairs++) {
        const Site *site = &g_array_index(sites, Site, i);
        CallFit fit =
            site->calls ? method_calls_fit(site->calls, site->index, NULL, plain) : FIT_NONE;
        if (fit >= FIT_OVERRIDE && (only || fit != FIT_EXACT))
            return;
        only = fit == FIT_EXACT ? site : only;
    }
    for (guint i = 0; only && i < group->instructions->len; i++)
        move_add(placer, g_array_index(group->instructions, guint, i), only);
}

/* What follows an inlinee in its caller's statement can stand under the inlinee's last line. */
static void group_pair_others(Placer *placer, const Group *group)
{
    const LineTable *table = placer->annotation->table;
    uint32_t frame = group->entry.frame;
    if (group->entry.position.il_offset < 0)
        group_pair_in(placer, group, (Range){0, 0, UINT32_MAX});
    for (int32_t offset = group->entry.position.il_offset; offset >= 0;) {
        placer->pairs += table->entries->len;
        if (group_pair_in(placer, group, range_around(table, frame, (uint32_t)offset)))
            return;
        offset = line_table_frame(table, frame)->call.il_offset;
        frame = line_table_frame(table, frame)->parent;
    }
    if (group->entry.position.il_offset >= 0 && placer->annotation->code->inline_count > 0 &&
        code_role_of_name(group->target) == ROLE_NONE)
        group_pair_only(placer, group);
}

static void group_clear(void *group)
{
    g_array_unref(((Group *)group)->instructions);
}

static GArray *groups_collect(const Annotation *annotation)
{
    GArray *groups = g_array_new(false, false, sizeof(Group));
    g_array_set_clear_func(groups, group_clear);
    const LineEntry *current = NULL;
    guint first = 0;
    for (guint i = 0; i < annotation->listing->instructions->len; i++) {
        const ListingInstruction *call = listing_instruction(annotation->listing, i);
        const LineEntry *entry =
            call->is_call && call->target ? line_table_find(annotation->table, call->offset) : NULL;
        if (!entry)
            continue;
        first = entry == current ? first : groups->len;
        current = entry;
        guint at = first;
        while (at < groups->len && g_array_index(groups, Group, at).target != call->target)
            at++;
        if (at == groups->len)
            g_array_append_val(
                groups, ((Group){*entry, call->target, g_array_new(false, false, sizeof i)}));
        g_array_append_val(g_array_index(groups, Group, at).instructions, i);
    }
    return groups;
}

static bool goes_with_call(const Annotation *annotation, guint index, guint call)
{
    const Instruction *all = annotation->disasm->instructions;
    return index < annotation->disasm->instruction_count && all[index].block == all[call].block &&
           all[index].flow == FLOW_NEXT &&
           line_table_find(annotation->table, all[index].offset) ==
               line_table_find(annotation->table, all[call].offset);
}

/* A call takes along the moves that set up its arguments, and the next instruction, which is where
 * the samples of its return land. */
static void move_apply(const Annotation *annotation, const Move *move)
{
    const Instruction *all = annotation->disasm->instructions;
    guint first = move->instruction, last = first;
    while (move->instruction - first < MAX_ARGUMENT_MOVES &&
           goes_with_call(annotation, first - 1, move->instruction) &&
           all[first - 1].work == WORK_MOVE && !all[first - 1].stores &&
           (!all[first - 1].loads || all[first - 1].on_stack))
        first--;
    last += goes_with_call(annotation, last + 1, move->instruction);
    line_table_place(annotation->table, annotation->catalog, all[first].offset,
                     all[last].offset + all[last].length, move->site->frame, move->site->il_offset);
}

static int later_move(const void *left, const void *right)
{
    const Move *a = left, *b = right;
    return (a->instruction < b->instruction) - (a->instruction > b->instruction);
}

void annotate_calls(Annotation *annotation)
{
    g_autoptr(GArray) groups = groups_collect(annotation);
    if (groups->len == 0)
        return;
    g_autoptr(GHashTable) calls =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)method_calls_free);
    g_autoptr(GHashTable) sites =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) moves = g_array_new(false, false, sizeof(Move));
    Placer placer = {annotation, calls, sites, moves};
    sites_collect(&placer);

    /* A cloned loop has two calls for one site, so sites are taken only after all have looked. */
    for (guint i = 0; i < groups->len; i++)
        if (g_array_index(groups, Group, i).entry.position.il_offset >= 0)
            group_pair_own(&placer, &g_array_index(groups, Group, i));
    for (guint i = 0; i < groups->len; i++)
        if (g_array_index(groups, Group, i).entry.position.il_offset >= 0)
            group_take_own(&placer, &g_array_index(groups, Group, i));
    for (guint i = 0; i < groups->len && placer.pairs < MAX_PAIRS; i++)
        if (g_array_index(groups, Group, i).instructions->len > 0)
            group_pair_others(&placer, &g_array_index(groups, Group, i));
    g_array_sort(moves, later_move);
    for (guint i = 0; i < moves->len && placer.pairs < MAX_PAIRS; i++)
        move_apply(annotation, &g_array_index(moves, Move, i));
}
