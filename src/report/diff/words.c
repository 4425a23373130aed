#include "report/diff/words.h"

#include <math.h>

#include "host/order.h"
#include "report/annotate/labels.h"

char *diff_words_verdict(const Difference *difference)
{
    static const char *const verdicts[] = {[RATIO_UNCLEAR] = "unclear whether new differs",
                                           [RATIO_FASTER] = "new is faster",
                                           [RATIO_SLOWER] = "new is slower",
                                           [RATIO_SAME] = "new is the same, within 2%"};
    switch (difference->status) {
    case DIFFERENCE_TIMED:
        return g_strdup_printf("%s: %s", verdicts[difference->verdict],
                               spell_ratio(difference->ratio).text);
    case DIFFERENCE_SHARES:
        return g_strdup("Recordings hold no count of the work done, so this compares shares of the "
                        "time, and gives no ratio.");
    case DIFFERENCE_SKIPPED:
        return g_strdup("It was not timed, since diff was interrupted.");
    case DIFFERENCE_FAILED:
        return g_strdup_printf("It failed on %s", difference->failure);
    default:
        return g_strdup_printf("Only the %s suite has it.",
                               difference->status == DIFFERENCE_ADDED ? "new" : "old");
    }
}

const char *diff_words_status(const Difference *difference)
{
    static const char *const words[] = {[DIFFERENCE_ADDED] = "added",
                                        [DIFFERENCE_REMOVED] = "removed",
                                        [DIFFERENCE_SKIPPED] = "skipped",
                                        [DIFFERENCE_FAILED] = "failed"};
    return words[difference->status] ? words[difference->status]
                                     : ratio_verdict_name(difference->verdict);
}

char *diff_words_conclusion(const Diff *diff)
{
    static const char *const statuses[] = {"failed",  "slower", "faster",  "same",
                                           "unclear", "added",  "removed", "skipped"};
    guint all = diff->differences->len;
    if (all == 1)
        return diff_words_verdict(diff->differences->pdata[0]);
    GString *text = g_string_new(NULL);
    for (size_t status = 0; status < G_N_ELEMENTS(statuses); status++) {
        guint count = 0;
        for (guint i = 0; i < all; i++)
            count += g_str_equal(diff_words_status(diff->differences->pdata[i]), statuses[status]);
        if (count && text->len == 0)
            g_string_printf(text, "Of %u benchmarks: %u %s", all, count, statuses[status]);
        else if (count)
            g_string_append_printf(text, ", %u %s", count, statuses[status]);
    }
    return g_string_free(text, false);
}

char *diff_words_gate(const Diff *diff)
{
    Gate gate = diff_gate(diff);
    guint count = 0, untimed = 0;
    for (guint i = 0; i < diff->differences->len; i++) {
        const Difference *difference = diff->differences->pdata[i];
        count += difference->gate == gate;
        untimed += difference->status != DIFFERENCE_TIMED && difference->status != DIFFERENCE_ADDED;
    }
    g_autofree char *where =
        diff->differences->len == 1
            ? g_strdup("")
            : g_strdup_printf(" in %u benchmark%s", count, count > 1 ? "s" : "");
    if (gate == GATE_FAILED)
        return g_strdup_printf("The gate fails: a slowdown beyond %gx is shown%s.", diff->max_ratio,
                               where);
    if (gate == GATE_UNCLEAR)
        return g_strdup_printf("The gate is unclear, and does not fail: a slowdown beyond %gx is "
                               "neither shown nor ruled out%s.",
                               diff->max_ratio, where);
    return gate == GATE_NONE
               ? NULL
               : g_strdup_printf("The gate passes: a slowdown beyond %gx is ruled out%s.",
                                 diff->max_ratio, untimed ? where : "");
}

char *diff_words_budget(const Difference *difference)
{
    double seconds = difference->deciding_budget_s;
    if (isnan(seconds))
        return NULL;
    if (isinf(seconds))
        return g_strdup("The runs are too noisy for any --budget to decide it. Try a quieter "
                        "machine, or a --metric.");
    double step = pow(10, floor(log10(seconds))) / 2;
    return g_strdup_printf("About --budget %.0f would decide it, or narrow it to 1%%.",
                           ceil(ceil(seconds / step) * step));
}

static Spelt median_spell(const Difference *difference, Side side)
{
    double value = difference->medians[side];
    return g_str_equal(difference->unit, "s")       ? spell_duration(value)
           : g_str_equal(difference->unit, "us/op") ? spell_duration(value / 1e6)
                                                    : spell_number(value);
}

char *diff_words_medians(const Difference *difference)
{
    if (difference->status != DIFFERENCE_TIMED)
        return NULL;
    return g_strdup_printf("%s %s before and %s after, over %u pair%s of processes.",
                           g_str_equal(difference->unit, "s") ? "A run takes"
                           : *difference->unit                ? "An operation takes"
                                                              : "The metric is",
                           median_spell(difference, SIDE_OLD).text,
                           median_spell(difference, SIDE_NEW).text, difference->pairs,
                           difference->pairs == 1 ? "" : "s");
}

const char *diff_words_no_methods(const Difference *difference)
{
    if (difference->methods->len || isnan(difference->total))
        return NULL;
    if (difference->status == DIFFERENCE_SHARES)
        return "No method's share moved by more than chance would explain.";
    return difference->verdict == RATIO_SLOWER || difference->verdict == RATIO_FASTER
               ? "No one method's time moved by more than chance would explain."
               : NULL;
}

char *diff_words_place(const Change *change)
{
    return change->file ? g_strdup_printf("%s:%u%s", label_file(change->file), change->line,
                                          change->side == SIDE_OLD ? " (old)" : "")
                        : g_strdup("");
}

Spelt diff_spell_part(double part)
{
    Spelt spelt;
    g_snprintf(spelt.text, sizeof spelt.text, "%+.*f%%", fabs(part) < 0.0995, 100 * part);
    return spelt;
}

static double difference_rank(const Difference *difference)
{
    if (difference->status != DIFFERENCE_TIMED)
        return difference->status == DIFFERENCE_FAILED ? INFINITY : -INFINITY;
    /* What is shown goes before what only looks so. */
    double size = atan(log(difference->ratio.ratio));
    return size +
           G_PI * ((difference->verdict == RATIO_SLOWER) + (difference->gate == GATE_FAILED) -
                   (difference->verdict == RATIO_FASTER));
}

ORDER_FALLING(worse_first, Difference *, difference_rank(*it));

GPtrArray *diff_ranked(const Diff *diff)
{
    GPtrArray *ranked = g_ptr_array_copy(diff->differences, NULL, NULL);
    g_ptr_array_set_free_func(ranked, NULL);
    g_ptr_array_sort(ranked, worse_first);
    return ranked;
}

bool difference_is_notable(const Difference *difference)
{
    return difference->failure || difference->methods->len || difference->gate == GATE_FAILED ||
           difference->verdict == RATIO_SLOWER || difference->verdict == RATIO_FASTER ||
           difference->gate == GATE_UNCLEAR || difference->status == DIFFERENCE_REMOVED ||
           !isnan(difference->deciding_budget_s);
}

Table *diff_table(const Diff *diff, const GPtrArray *ranked, guint count)
{
    Table *table =
        table_new(diff->max_ratio ? "  benchmark|  old>|  new>|  new over old|  verdict|  gate"
                                  : "  benchmark|  old>|  new>|  new over old|  verdict");
    for (guint i = 0; i < count; i++) {
        const Difference *difference = ranked->pdata[i];
        bool timed = difference->status == DIFFERENCE_TIMED;
        table_text(table, difference->name);
        for (Side side = 0; side < SIDES; side++)
            table_text(table, timed ? median_spell(difference, side).text : NULL);
        table_text(table, timed ? spell_ratio(difference->ratio).text : NULL);
        table_cell(table,
                   difference->failure || difference->verdict == RATIO_SLOWER ? TEXT_HOT
                   : difference->verdict == RATIO_FASTER                      ? TEXT_GOOD
                                                                              : TEXT_PLAIN,
                   "%s", diff_words_status(difference));
        if (diff->max_ratio)
            table_cell(table, difference->gate == GATE_FAILED ? TEXT_HOT : TEXT_PLAIN, "%s",
                       timed ? gate_name(difference->gate) : "");
    }
    return table;
}

Doubts *diff_words_doubts(const Diff *diff)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    guint timed = 0;
    for (guint i = 0; i < diff->differences->len; i++) {
        const Difference *difference = diff->differences->pdata[i];
        timed += difference->status <= DIFFERENCE_SHARES;
        for (guint doubt = 0; doubt < difference->doubts->len; doubt++) {
            char *text = difference->doubts->items[doubt].text;
            guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, text));
            g_hash_table_insert(counts, text, GUINT_TO_POINTER(count + 1));
        }
    }
    Doubts *all = doubts_new();
    for (guint i = 0; i < diff->differences->len; i++) {
        const Difference *difference = diff->differences->pdata[i];
        for (guint index = 0; index < difference->doubts->len; index++) {
            const Doubt *doubt = &difference->doubts->items[index];
            if (GPOINTER_TO_UINT(g_hash_table_lookup(counts, doubt->text)) >= timed)
                doubts_add(all, doubt->code, "%s", doubt->text);
            else
                doubts_add(all, doubt->code, "%s: %s", difference->name, doubt->text);
        }
    }
    return all;
}
