#include "report/explore/details.h"

#include "report/format/table.h"
#include "stats/spell.h"

#include <math.h>

enum {
    BEST_SHOWN = 5,
    HELPFUL_SHOWN = 4,
    HARMFUL_SHOWN = 5,
    CHANGES_SHOWN = 3,
    CHANGES_WIDTH = 72,
    FIGURE_COLUMNS = 6
};

static void print_coverage(FILE *out, const MethodResult *method, const Exploration *exploration)
{
    text_print(out, TEXT_DIM, "  %u experiments made %u distinct codes", method->experiments->len,
               method->codes);
    if (method->exhaustive)
        text_print(out, TEXT_DIM, ", from all %.0f subsets of the CSEs",
                   ldexp(1, (int)method->cses));
    if (!isnan(method->default_cost))
        text_print(out, TEXT_DIM, ". The default takes %.4g%s%s", method->default_cost,
                   *exploration->unit ? " " : "", exploration->unit);
    if (!isnan(method->noise))
        text_print(out, TEXT_DIM, "; a slice varies by %.1f%%", 100 * method->noise);
    text_print(out, TEXT_DIM, ".\n");
}

static TextStyle ratio_style(Ratio ratio)
{
    return ratio.high < 1 ? TEXT_GOOD : ratio.low > 1 ? TEXT_HOT : TEXT_PLAIN;
}

static bool lacks_all_cses(const MethodResult *method, const ExperimentResult *result)
{
    return method->cses > 1 && result->has_mask &&
           changes_count(result->experiment->changes) == method->cses;
}

/* One to a row, in the table's last two columns. */
static void add_changes(Table *table, const MethodResult *method, const ExperimentResult *result)
{
    guint count;
    const guint *items = changes_items(result->experiment->changes, &count);
    if (count == 0 || lacks_all_cses(method, result)) {
        table_text(table, NULL);
        table_text(table, count ? "refuse every CSE" : "default");
        return;
    }
    for (guint i = 0; i < MIN(count, CHANGES_SHOWN); i++) {
        g_autofree char *label =
            text_fit(study_decision(method->study, items[i])->label, CHANGES_WIDTH);
        for (guint column = 0; i > 0 && column < FIGURE_COLUMNS; column++)
            table_text(table, NULL);
        table_text(table, i ? "+" : NULL);
        if (i + 1 == CHANGES_SHOWN && count > CHANGES_SHOWN)
            table_cell(table, TEXT_PLAIN, "%s + %u more%s", label, count - CHANGES_SHOWN,
                       experiment_trust(method->study, result->index) == TRUST_SAFE
                           ? ""
                           : " (experimental)");
        else
            table_text(table, label);
    }
}

static void add_row(Table *table, const MethodResult *method, const ExperimentResult *result)
{
    table_number(table, result->index, 0);
    table_cell(table, result->confirmed ? TEXT_GOOD : TEXT_PLAIN, "%s",
               spell_ratio(result->ratio).text);
    table_cell(table, TEXT_GOOD, result->confirmed ? "*" : "");
    table_number(table, result->slices, 0);
    table_number(table, result->experiment->code_size, 0);
    table_number(table, result->experiment->num_cse, 0);
    add_changes(table, method, result);
}

/* By the upper bound, so that a lucky slice or two does not head the table. */
static gint by_promise(gconstpointer a, gconstpointer b)
{
    const ExperimentResult *first = *(ExperimentResult *const *)a,
                           *second = *(ExperimentResult *const *)b;
    if (first->confirmed != second->confirmed)
        return second->confirmed - first->confirmed;
    return (first->ratio.high > second->ratio.high) - (first->ratio.high < second->ratio.high);
}

static GPtrArray *rows_to_show(const MethodResult *method)
{
    GPtrArray *rows = g_ptr_array_new();
    for (guint code = DEFAULT_CODE + 1; code < method->codes; code++) {
        guint experiment = evidence_code(method->evidence, code)->experiment;
        if (method->verdict != VERDICT_NONE &&
            evidence_code_of(method->evidence, method->best.experiment) == (int)code)
            experiment = method->best.experiment;
        ExperimentResult *result = result_experiment(method, experiment);
        if (result->experiment->outcome == OUTCOME_OK && !isnan(result->ratio.ratio))
            g_ptr_array_add(rows, result);
    }
    g_ptr_array_sort(rows, by_promise);
    g_ptr_array_set_size(rows, MIN((int)rows->len, BEST_SHOWN));
    for (guint i = 0; i < method->experiments->len; i++) {
        ExperimentResult *result = result_experiment(method, i);
        if (lacks_all_cses(method, result) && result->experiment->outcome == OUTCOME_OK &&
            !g_ptr_array_find(rows, result, NULL))
            g_ptr_array_add(rows, result);
    }
    return rows;
}

/* With the default's row. */
static Table *experiments_table(const MethodResult *method)
{
    Table *table =
        table_new(method->evidence->goal == GOAL_SIZE
                      ? "  #>4|  size<21|<1| slices>6| bytes>6| CSEs>4|<2|changes"
                      : "  #>4|  time [95% interval]<21|<1| slices>6| bytes>6| CSEs>4|<2|changes");
    add_row(table, method, result_experiment(method, DEFAULT_EXPERIMENT));
    return table;
}

static void print_table(FILE *out, const MethodResult *method)
{
    g_autoptr(GPtrArray) rows = rows_to_show(method);
    g_autoptr(Table) table = experiments_table(method);
    for (guint i = 0; i < rows->len; i++)
        add_row(table, method, g_ptr_array_index(rows, i));
    table_print(out, table, TABLE_TEXT);
    if (rows->len > 0 && method->evidence->goal == GOAL_SPEED)
        text_print(
            out, TEXT_DIM,
            "  Only a figure with a * is confirmed. The search's own flatter the best rows.\n");
}

static void add_effect(Table *table, const Effect *effect)
{
    table_cell(table, ratio_style(effect->ratio), "%s", spell_ratio(effect->ratio).text);
    table_cell(table, TEXT_PLAIN, "%+.0f bytes", effect->size_change);
    table_text(table, effect->decision->label);
}

static void print_effects(FILE *out, const GArray *effects)
{
    g_autoptr(Table) table = table_new("        <21|  >18| ");
    guint helpful = 0, harmful = 0;
    for (guint i = 0; i < effects->len; i++)
        if (g_array_index(effects, Effect, i).ratio.high < 1 && helpful++ < HELPFUL_SHOWN)
            add_effect(table, &g_array_index(effects, Effect, i));
    for (guint i = effects->len; i-- > 0;)
        if (g_array_index(effects, Effect, i).ratio.low > 1 && harmful++ < HARMFUL_SHOWN)
            add_effect(table, &g_array_index(effects, Effect, i));
    if (helpful + harmful > 0)
        text_print(
            out, TEXT_DIM,
            "\n  The decisions that mattered most, each against the same variant without it:\n");
    table_print(out, table, TABLE_TEXT);
}

void details_print_head(FILE *out, const char *indent, const MethodResult *method)
{
    const WorkloadMethod *about = method->study->method;
    g_autofree char *name = text_safe(about->name);
    text_print(out, TEXT_BOLD, "%s%s", indent, name);
    text_print(out, TEXT_DIM, "  %s, %.*f%% of samples\n", about->tier, about->share < 0.02,
               100 * about->share);
}

static void print_method(FILE *out, const Result *result, const MethodResult *method)
{
    fputc('\n', out);
    details_print_head(out, "", method);
    if (result->methods->len > 1 && method->verdict == VERDICT_NONE) {
        g_autofree char *conclusion = text_safe(method->conclusion);
        text_print(out, TEXT_PLAIN, "  %s\n", conclusion);
    }
    if (method->experiments->len > 1) {
        print_coverage(out, method, result->exploration);
        print_table(out, method);
        print_effects(out, method->effects);
    }
    g_autoptr(Doubts) own = doubts_new();
    for (guint i = 0; result->methods->len > 1 && i < method->doubts->len; i++)
        if (!result_shares_doubt(result, &method->doubts->items[i]))
            doubts_merge(own, &(Doubts){&method->doubts->items[i], 1});
    text_print_doubts(out, TEXT_WARNING, "  Note: ", own);
}

void details_print(FILE *out, const Result *result)
{
    for (guint i = 0; i < result->methods->len; i++)
        print_method(out, result, result_method(result, i));
}

void details_print_row(FILE *out, const MethodResult *method, guint experiment)
{
    g_autoptr(Table) table = experiments_table(method);
    if (experiment != DEFAULT_EXPERIMENT)
        add_row(table, method, result_experiment(method, experiment));
    table_print(out, table, TABLE_TEXT);
}
