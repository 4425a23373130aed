#include "diff/why/view.h"

#include <string.h>

#include "code/guard.h"
#include "code/registers.h"
#include "explain/wording.h"
#include "listing/annotate.h"
#include "listing/lines.h"
#include "listing/listing_diff.h"

/* Fractions of the account's time, or of its instructions'. */
static const double HOT_CALLEE = 0.05, HOT_BLOCK = 0.02, HOT_LOOP = 0.05, HOT_DIFFERENCE = 0.15;

/* Marks the inline nodes that count for the account: those under `root`, or with NULL all, but for
 * those under a method that keeps its own account. */
static void inlinees_add(View *view, const CodeVersion *code, const Twin *root)
{
    const Matching *matching = view->ledger->matching;
    g_autofree bool *counts = g_new0(bool, code->inline_count + 1);
    counts[0] = !root || matching_twin(matching, code->method) == root;
    for (uint32_t node = 1; node < code->inline_count; node++) {
        Twin *twin = matching_twin(matching, code->inlines[node].method);
        bool is_under = counts[code->inlines[node].parent];
        counts[node] =
            (root && twin == root) || (is_under && (!twin || !twin->own || twin->is_merged));
        if (twin && twin != root && counts[node])
            g_hash_table_add(view->inlinees, twin);
    }
}

static bool instruction_is_within(const Listing *listing, int index, const char *method)
{
    int line = listing_instruction(listing, index)->line;
    int frame = line == LISTING_NONE ? 0 : listing_line(listing, line)->frame;
    while (frame != LISTING_NONE && !g_str_equal(listing_frame(listing, frame)->name, method))
        frame = listing_frame(listing, frame)->parent;
    return frame != LISTING_NONE;
}

/* Samples skid, and miss most quick instructions, but a block runs as a whole. */
static double *heat_find(const Listing *listing, const char *inlinee)
{
    int count = (int)listing->instructions->len;
    double *heat = g_new0(double, count + 1), total = 0;
    g_autofree bool *begins = g_new0(bool, count + 1);
    for (int i = 0; i < count; i++) {
        const ListingInstruction *instruction = listing_instruction(listing, i);
        if (instruction->jump != LISTING_NONE)
            begins[instruction->jump] = true;
        /* A check is no end of the run that it guards. */
        if ((instruction->jump != LISTING_NONE &&
             !listing_instruction(listing, instruction->jump)->is_call) ||
            g_str_has_prefix(instruction->text, "ret"))
            begins[i + 1] = true;
    }
    g_autofree bool *within = g_new(bool, count);
    for (int first = 0, end = 0; first < count && listing->events->len; first = end) {
        double block = 0;
        do {
            within[end] = !inlinee || instruction_is_within(listing, end, inlinee);
            block += within[end] ? listing_total_share(listing, 0, end) : 0;
        } while (++end < count && !begins[end]);
        for (int i = first; i < end; i++)
            heat[i] = within[i] ? block : 0;
        total += block;
    }
    for (int i = 0; total > 0 && i < count; i++)
        heat[i] /= total;
    return heat;
}

void view_init(View *view, const Ledger *ledger, const Account *account, Side side, guint take)
{
    const Entry *entry = &account->entries[side][take];
    *view = (View){ledger, &ledger->takes->of[side][take], entry, shares_top(entry->codes),
                   .inlinees = g_hash_table_new(NULL, NULL)};
    g_autoptr(GList) bodies = entry->bodies ? g_hash_table_get_keys(entry->bodies) : NULL;
    for (const GList *body = bodies; body; body = body->next)
        if (shares_get(entry->bodies, body->data) >= HOT_CALLEE * entry->share &&
            matching_twin(ledger->matching, ((const CodeVersion *)body->data)->method)->own)
            inlinees_add(view, body->data, NULL);
    if (!view->code)
        return;
    inlinees_add(view, view->code, account->twin);
    view->is_inlined = matching_twin(ledger->matching, view->code->method) != account->twin;
    view->listing = annotate_code(view->take->profile, view->code, ledger->takes->catalog,
                                  &(AnnotateOptions){.filter = view->take->filter}, NULL);
    const Method *method = account->twin->methods[side];
    if (view->listing)
        view->heat = heat_find(view->listing, view->is_inlined ? method->name : NULL);
}

void view_clear(View *view)
{
    g_clear_pointer(&view->inlinees, g_hash_table_unref);
    g_clear_pointer(&view->listing, listing_free);
    g_clear_pointer(&view->heat, g_free);
}

bool view_is_optimised(const View *view)
{
    return view->code && tier_is_optimised(view->code->tier);
}

bool *view_inlined_instructions(const View *view)
{
    bool *hot = view->is_inlined ? g_new(bool, view->listing->instructions->len) : NULL;
    for (guint i = 0; hot && i < view->listing->instructions->len; i++)
        hot[i] = view->heat[i] >= HOT_BLOCK;
    return hot;
}

guint view_bounds_checks(const View *view)
{
    guint checks = 0;
    for (guint i = 0; view->listing && i < view->listing->instructions->len; i++) {
        int jump = listing_instruction(view->listing, i)->jump;
        const char *target =
            jump == LISTING_NONE ? NULL : listing_instruction(view->listing, jump)->target;
        checks += view->heat[i] >= HOT_BLOCK && target &&
                  (strstr(target, "RNGCHKFAIL") || strstr(target, "OutOfRange"));
    }
    return checks;
}

guint view_loops(const View *view)
{
    g_autoptr(GHashTable) loops = g_hash_table_new(NULL, NULL);
    for (guint i = 0; view->listing && i < view->listing->instructions->len; i++)
        if (view->heat[i] >= HOT_LOOP &&
            listing_instruction(view->listing, i)->loop != LISTING_NONE)
            g_hash_table_add(loops, GINT_TO_POINTER(listing_instruction(view->listing, i)->loop));
    return g_hash_table_size(loops);
}

char *view_guards(const View *view)
{
    g_autoptr(Disasm) disasm =
        view->listing ? code_disassemble(view->ledger->takes->catalog, view->code, NULL) : NULL;
    if (!disasm)
        return NULL;
    g_autofree uint64_t *addresses = registers_find_addresses(disasm);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t block = 0; block < disasm->block_count; block++) {
        Guard guard;
        if (!guard_recognise(disasm, addresses, block, &guard) ||
            !block_dispatches(disasm, addresses, guard.miss))
            continue;
        const AddressName *expected =
            profile_address_name(view->take->profile, view->code->process, guard.expected);
        if (expected && view->heat[listing_instruction_at(view->listing, guard.offset)] > 0)
            g_hash_table_add(names, name_as_written(expected->name));
    }
    GString *joined = g_string_new(NULL);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
    for (const GList *name = sorted; name; name = name->next)
        g_string_append_printf(joined, "%s%s", joined->len ? ", " : "", (char *)name->data);
    return g_string_free(joined, joined->len == 0);
}

/* Blocks change places from one profile to the next, which turns branches around. */
static bool instruction_counts(const ListingInstruction *instruction)
{
    return instruction->jump == LISTING_NONE && !g_str_has_prefix(instruction->text, "nop") &&
           !g_str_has_prefix(instruction->text, "int3");
}

/* The hot instructions of `view` that are left when each of `other`'s cancels one like it. A cold
 * copy of a loop cancels nothing. `*heat` grows to that of their blocks together. */
static guint surplus_count(const View *view, const View *other, double *heat)
{
    g_autoptr(GHashTable) stock = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < other->listing->instructions->len; i++) {
        const char *outline = listing_instruction(other->listing, i)->outline;
        if (other->heat[i] > 0)
            g_hash_table_insert(
                stock, (char *)outline,
                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(stock, outline)) + 1));
    }
    guint surplus = 0;
    double sum = 0, last = 0;
    for (guint i = 0; i < view->listing->instructions->len; i++) {
        const ListingInstruction *instruction = listing_instruction(view->listing, i);
        if (view->heat[i] < HOT_BLOCK || !instruction_counts(instruction))
            continue;
        guint left = GPOINTER_TO_UINT(g_hash_table_lookup(stock, instruction->outline));
        if (left) {
            g_hash_table_insert(stock, (char *)instruction->outline, GUINT_TO_POINTER(left - 1));
            continue;
        }
        surplus++;
        sum += view->heat[i] != last ? view->heat[i] : 0;
        last = view->heat[i];
    }
    *heat = MAX(*heat, sum);
    return surplus;
}

HotDifference views_compare(const View *old, const View *new)
{
    if (!old->listing || !new->listing)
        return (HotDifference){0};
    g_autoptr(ListingDiff) whole = listing_diff_new(old->listing, new->listing);
    if (whole->counts[DIFF_REMOVED] + whole->counts[DIFF_ADDED] == 0)
        return (HotDifference){.known = true};
    double heat = 0;
    guint removed = surplus_count(old, new, &heat), added = surplus_count(new, old, &heat);
    return (HotDifference){true, heat >= HOT_DIFFERENCE, removed, added};
}

static bool listing_has_text(const Listing *listing, const char *text)
{
    g_autofree char *first = g_strstrip(g_strndup(text, strcspn(text, "\n")));
    for (guint i = 0; i < listing->sources->len; i++)
        if (!listing_source(listing, i)->text || strstr(listing_source(listing, i)->text, first))
            return true;
    return listing->sources->len == 0;
}

const ListingLine *listing_changed_line(const Listing *listing, const char *method,
                                        const Listing *other)
{
    g_autofree double *shares = listing->events->len ? listing_line_shares(listing, 0, true)
                                                     : g_new0(double, listing->lines->len);
    const ListingLine *best = NULL;
    double best_score = -1;
    for (guint i = 0; i < listing->lines->len; i++) {
        const ListingLine *line = listing_line(listing, i);
        if (!line->file || !g_str_equal(listing_frame(listing, line->frame)->name, method))
            continue;
        double score = shares[i] + (other && line->text && !listing_has_text(other, line->text));
        if (score > best_score) {
            best = line;
            best_score = score;
        }
    }
    return best;
}
