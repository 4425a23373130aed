#include "report/diff/assembly.h"

#include <string.h>

#include "listing/listing_diff.h"
#include "report/annotate/diff.h"
#include "report/format/json.h"
#include "report/format/table.h"

enum {
    MOST_STEPS = 400,
    WIDEST_INSTRUCTION = 52,
};

/* Of the code's time, in a region or a loop. */
static const double HOT_SHARE = 0.03;
static const double LEAST_SHARE = 0.005; /* that is printed */

static double share_of(const Listing *listing, int index)
{
    return index != LISTING_NONE && listing->events->len ? listing_total_share(listing, 0, index)
                                                         : 0;
}

static bool *hot_instructions(const MethodDelta *method, Side side)
{
    const Listing *listing = method->listings[side];
    if (method->own[side])
        return g_memdup2(method->own[side], listing->instructions->len * sizeof(bool));
    bool *hot = g_new0(bool, listing->instructions->len);
    g_autoptr(GArray) regions = listing->events->len ? listing_hot_regions(listing) : NULL;
    for (guint i = 0; regions && i < regions->len; i++) {
        const ListingRegion *region = &g_array_index(regions, ListingRegion, i);
        for (int at = region->first; (i == 0 || region->share >= HOT_SHARE) && at <= region->last;
             at++)
            hot[at] = true;
    }
    return hot;
}

static bool *hot_steps(const MethodDelta *method, const ListingDiff *diff)
{
    g_autofree bool *old = hot_instructions(method, SIDE_OLD);
    g_autofree bool *new = hot_instructions(method, SIDE_NEW);
    bool *hot = g_new0(bool, diff->steps->len);
    for (guint i = 0, count = 0; i < diff->steps->len && count < MOST_STEPS; i++) {
        const DiffStep *step = &g_array_index(diff->steps, DiffStep, i);
        hot[i] = (step->before != LISTING_NONE && old[step->before]) ||
                 (step->after != LISTING_NONE && new[step->after]);
        count += hot[i];
    }
    return hot;
}

/* An address differs in every process. A jump's offset says where a loop begins. */
static char *instruction_masked(const Listing *listing, int index)
{
    const ListingInstruction *instruction = listing_instruction(listing, index);
    const char *text = instruction->jump == LISTING_NONE ? instruction->shape : instruction->text;
    return instruction->target && !strstr(text, instruction->target)
               ? g_strdup_printf("%s  ; %s", text, instruction->target)
               : g_strdup(text);
}

static void side_add(Table *table, const Listing *listing, int index, TextStyle style)
{
    double share = share_of(listing, index);
    if (share >= LEAST_SHARE)
        table_cell(table, TEXT_PLAIN, "%.0f%%", 100 * share);
    else
        table_text(table, NULL);
    if (index != LISTING_NONE)
        table_cell(table, TEXT_DIM, "%x", listing_instruction(listing, index)->offset);
    else
        table_text(table, NULL);
    g_autofree char *text =
        index == LISTING_NONE ? g_strdup("") : instruction_masked(listing, index);
    g_autofree char *fitted = text_fit(text, WIDEST_INSTRUCTION);
    table_cell(table, style, "%s", fitted);
}

void assembly_print(FILE *out, const MethodDelta *method)
{
    static const char *const marks[] = {
        [DIFF_SAME] = "", [DIFF_RENAMED] = "~", [DIFF_REMOVED] = "<", [DIFF_ADDED] = ">"};
    const Listing *old = method->listings[SIDE_OLD], *new = method->listings[SIDE_NEW];
    if (!old)
        return;
    g_autoptr(ListingDiff) diff = listing_diff_new(old, new);
    g_autofree bool *hot = hot_steps(method, diff);
    text_print(out, TEXT_BOLD, "\n%s\n", method->written);
    for (Side side = 0; side < SIDES; side++)
        text_print(out, TEXT_PLAIN, "  %s: %s, %s, %u bytes\n", side_name(side),
                   method->listings[side]->method, method->listings[side]->tier,
                   method->listings[side]->code_size);
    g_autoptr(Table) table = table_new("  >4| >|  old|  |  >4| >|  new");
    for (guint i = 0, shown = 0; i < diff->steps->len; i++) {
        const DiffStep *step = &g_array_index(diff->steps, DiffStep, i);
        if (!hot[i])
            continue;
        for (int column = 0; shown && !hot[i - 1] && column < 7; column++)
            table_text(table, column % 4 == 2 ? "..." : NULL);
        side_add(table, old, step->before, step->kind == DIFF_REMOVED ? TEXT_GOOD : TEXT_PLAIN);
        table_text(table, marks[step->kind]);
        side_add(table, new, step->after, step->kind == DIFF_ADDED ? TEXT_HOT : TEXT_PLAIN);
        shown++;
    }
    table_print(out, table, TABLE_TEXT);
}

static void instruction_extend(json_t *object, const Listing *listing, int index)
{
    if (index == LISTING_NONE)
        return;
    g_autofree char *masked = instruction_masked(listing, index);
    json_object_set_new(object, "masked", json_text(masked));
    json_object_set_new(object, "share", json_figure(share_of(listing, index)));
}

json_t *assembly_json(const MethodDelta *method)
{
    const Listing *old = method->listings[SIDE_OLD], *new = method->listings[SIDE_NEW];
    if (!old)
        return json_null();
    g_autoptr(ListingDiff) diff = listing_diff_new(old, new);
    g_autofree bool *hot = hot_steps(method, diff);
    json_t *document = diff_json(diff), *kept = json_array();
    for (guint i = 0; i < diff->steps->len; i++) {
        const DiffStep *step = &g_array_index(diff->steps, DiffStep, i);
        json_t *object = json_array_get(json_object_get(document, "steps"), i);
        if (!hot[i] && diff->steps->len > MOST_STEPS)
            continue;
        json_object_set_new(object, "hot", json_boolean(hot[i]));
        instruction_extend(json_object_get(object, "before"), old, step->before);
        instruction_extend(json_object_get(object, "after"), new, step->after);
        json_array_append(kept, object);
    }
    json_object_set_new(document, "steps", kept);
    for (Side side = 0; side < SIDES; side++) {
        json_t *code = json_object_get(document, side == SIDE_OLD ? "before" : "after");
        json_object_set_new(code, "method", json_text(method->listings[side]->method));
        json_object_set_new(code, "tier", json_text(method->listings[side]->tier));
    }
    return document;
}
