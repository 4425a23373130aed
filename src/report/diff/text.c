#include <math.h>

#include "report/diff/assembly.h"
#include "report/diff/diff.h"
#include "report/diff/words.h"
#include "report/format/table.h"

enum {
    MOST_CHANGES = 4,
    WIDEST_NAME = 48,
    WIDEST_SOURCE = 80,
};

static const double LEAST_REST = 0.01, LEAST_REST_OF_CHANGE = 0.1;

static TextStyle verdict_style(const Difference *difference)
{
    return difference->failure || difference->verdict == RATIO_SLOWER ? TEXT_HOT
           : difference->verdict == RATIO_FASTER                      ? TEXT_GOOD
                                                                      : TEXT_BOLD;
}

static void method_add(Table *table, const Difference *difference, const MethodDelta *method)
{
    double part = method_delta_part(method);
    g_autofree char *name = text_fit(method->written, WIDEST_NAME);
    g_autofree char *last = NULL;
    for (guint i = 0; i < MIN(method->changes->len, MOST_CHANGES); i++) {
        const Change *change = method_delta_change(method, i);
        g_autofree char *place = diff_words_place(change);
        if (i > 0)
            table_text(table, NULL);
        else if (difference->status == DIFFERENCE_SHARES)
            table_cell(table, part > 0 ? TEXT_HOT : TEXT_GOOD, "%.0f%% to %.0f%%",
                       100 * method->costs[SIDE_OLD], 100 * method->costs[SIDE_NEW]);
        else
            table_cell(table, part > 0 ? TEXT_HOT : TEXT_GOOD, "%s", diff_spell_part(part).text);
        table_text(table, i ? NULL : name);
        table_text(table, g_strcmp0(place, last) ? place : NULL);
        table_cell(table, i ? TEXT_DIM : TEXT_PLAIN, "%s", change->text);
        g_free(last);
        last = g_steal_pointer(&place);
    }
}

static void methods_print(FILE *out, const Difference *difference)
{
    if (difference->methods->len == 0)
        return;
    g_autoptr(Table) table = table_new("  >|  |  |  ");
    for (guint i = 0; i < difference->methods->len; i++)
        method_add(table, difference, difference_method(difference, i));
    double rest = difference_rest(difference);
    if (difference->status == DIFFERENCE_TIMED &&
        fabs(rest) >= fmax(LEAST_REST, LEAST_REST_OF_CHANGE * fabs(difference->total - 1))) {
        table_text(table, diff_spell_part(rest).text);
        table_text(table, "the rest");
        table_text(table, NULL);
        table_cell(table, TEXT_DIM, "No one method's part of it is beyond chance.");
    }
    fputc('\n', out);
    table_print(out, table, TABLE_TEXT);

    const Change *cause = method_delta_change(difference_method(difference, 0), 0);
    g_autofree char *place = diff_words_place(cause);
    g_autofree char *source = cause->source ? text_fit(cause->source, WIDEST_SOURCE) : NULL;
    if (source)
        text_print(out, TEXT_SOURCE, "\n  %s  %s\n", place, source);
    if (cause->remedy)
        text_print(out, TEXT_PLAIN, "%s  Try: %s\n", source ? "" : "\n", cause->remedy);
}

static void difference_print(FILE *out, const Difference *difference, bool with_assembly)
{
    g_autofree char *verdict = diff_words_verdict(difference);
    g_autofree char *medians = diff_words_medians(difference);
    g_autofree char *budget = diff_words_budget(difference);
    if (difference->name) {
        g_autofree char *name = text_safe(difference->name);
        text_print(out, TEXT_BOLD, "%s\n", name);
    }
    text_print(out, verdict_style(difference), "%s\n", verdict);
    const char *lines[] = {medians, budget, diff_words_no_methods(difference)};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        if (lines[i])
            text_print(out, TEXT_PLAIN, "%s\n", lines[i]);
    methods_print(out, difference);
    for (guint i = 0; with_assembly && i < difference->methods->len; i++)
        assembly_print(out, difference_method(difference, i));
}

static void suite_print(FILE *out, const Diff *diff, bool with_assembly)
{
    g_autofree char *conclusion = diff_words_conclusion(diff);
    g_autoptr(GPtrArray) ranked = diff_ranked(diff);
    g_autoptr(Table) table = diff_table(diff, ranked, ranked->len);
    text_print(out, TEXT_BOLD, "%s\n\n", conclusion);
    table_print(out, table, TABLE_TEXT);
    for (guint i = 0; i < ranked->len; i++) {
        if (difference_is_notable(ranked->pdata[i])) {
            fputc('\n', out);
            difference_print(out, ranked->pdata[i], with_assembly);
        }
    }
}

void diff_print_text(FILE *out, const Diff *diff, bool with_assembly)
{
    if (diff->differences->len > 1)
        suite_print(out, diff, with_assembly);
    else
        difference_print(out, diff->differences->pdata[0], with_assembly);
    g_autoptr(Doubts) doubts = diff_words_doubts(diff);
    if (doubts->len)
        fputc('\n', out);
    text_print_doubts(out, TEXT_WARNING, "Note: ", doubts);
    g_autofree char *gate = diff_words_gate(diff);
    if (gate)
        text_print(out, diff_gate(diff) == GATE_FAILED ? TEXT_HOT : TEXT_PLAIN, "\n%s\n", gate);
}
