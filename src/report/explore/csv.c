#include "report/explore/explore.h"

#include "report/format/table.h"

#include <math.h>

enum {
    RATIO_DECIMALS = 4,
    SCORE_DECIMALS = 2,
    COST_DIGITS = 6
};

/* The features that have a column. JSON has whichever a decision carries. */
static const struct {
    const char *column, *name;
} features[] = {
    {"Defs", "defs"},
    {"Uses", "uses"},
    {"DefWeight", "def_weight"},
    {"UseWeight", "use_weight"},
    {"Cost", "cost"},
    {"Size", "size"},
    {"InInlinee", "in_inlinee"},
    {"ILSize", "il_size"},
    {"CallSites", "call_sites"},
    {"Direct", "direct"},
    {"Aggressive", "aggressive"},
    {"Value", "value"},
    {"DefaultValue", "default_value"},
};

static void csv_ratio(Table *table, Ratio ratio)
{
    table_number(table, ratio.ratio, RATIO_DECIMALS);
    table_number(table, ratio.low, RATIO_DECIMALS);
    table_number(table, ratio.high, RATIO_DECIMALS);
}

/* Costs run from the inverse of a rate in millions to whole seconds in microseconds. */
static int cost_decimals(double cost)
{
    return isnormal(cost) ? CLAMP(COST_DIGITS - 1 - (int)floor(log10(cost)), 0, 4 * COST_DIGITS)
                          : 0;
}

static void csv_hex(Table *table, bool present, int digits, guint64 value)
{
    if (present)
        table_cell(table, TEXT_PLAIN, "%0*" G_GINT64_MODIFIER "x", digits, value);
    else
        table_cell(table, TEXT_PLAIN, "%s", "");
}

static void experiment_row(Table *table, const Exploration *exploration, const MethodResult *method,
                           guint index)
{
    const ExperimentResult *result = result_experiment(method, index);
    const Experiment *experiment = result->experiment;
    bool built = experiment->code_hash != 0;
    Ratio time = exploration->goal == GOAL_SPEED ? result->ratio : (Ratio){NAN, NAN, NAN};
    g_autofree char *changes = result_changes_text(method, index);
    table_text(table, exploration->name);
    table_number(table, index, 0);
    csv_hex(table, result->has_mask, 8, result->mask);
    table_number(table, built ? (double)experiment->num_cse : NAN, 0);
    table_number(table, built ? (double)experiment->code_size : NAN, 0);
    table_number(table, experiment->perf_score, SCORE_DECIMALS);
    table_number(table, result->perf_score_ratio, RATIO_DECIMALS);
    table_number(table, result->cost, cost_decimals(result->cost));
    table_number(table, time.ratio, RATIO_DECIMALS);
    table_text(table, method->study->method->name);
    table_text(table, changes);
    table_text(table, result->confirmed ? "true" : "false");
    table_number(table, time.low, RATIO_DECIMALS);
    table_number(table, time.high, RATIO_DECIMALS);
    table_number(table, result->slices, 0);
    table_text(table, exploration->unit);
    csv_hex(table, built, 16, experiment->code_hash);
    table_number(table, result->same_code_as != NO_EXPERIMENT ? (double)result->same_code_as : NAN,
                 0);
    table_text(table, outcome_name(experiment->outcome));
    table_text(table, experiment->detail);
    table_text(table, experiment->variant);
    csv_ratio(table, result->method_ratio);
}

void explore_csv(FILE *out, const Result *result)
{
    g_autoptr(Table) table = table_new(
        "Benchmark|Index|Mask|NumCse|CodeSize|PerfScore|PerfScoreRatio|Perf|PerfRatio|Method|"
        "Changes|Confirmed|PerfRatioLow|PerfRatioHigh|Slices|Unit|CodeHash|SameCodeAs|Outcome|"
        "Detail|Variant|MethodRatio|MethodRatioLow|MethodRatioHigh");
    for (guint i = 0; result && i < result->methods->len; i++)
        for (guint j = 0; j < result_method(result, i)->experiments->len; j++)
            experiment_row(table, result->exploration, result_method(result, i), j);
    (result ? table_print_rows : table_print)(out, table, TABLE_CSV);
}

static void effect_row(Table *table, const Exploration *exploration, const MethodResult *method,
                       const Effect *effect)
{
    const Decision *decision = effect->decision;
    table_text(table, exploration->name);
    table_text(table, method->study->method->name);
    table_text(table, goal_name(exploration->goal));
    table_text(table, decision_kind_name(decision->kind));
    table_text(table, decision->fingerprint);
    table_text(table, decision->label);
    table_text(table, decision->by_default ? "true" : "false");
    table_text(table, decision->file);
    table_number(table, decision->line > 0 ? (double)decision->line : NAN, 0);
    table_number(table, decision->il_offset >= 0 ? (double)decision->il_offset : NAN, 0);
    csv_ratio(table, effect->ratio);
    table_number(table, effect->matches, 0);
    table_text(table, effect->inert ? "true" : "false");
    csv_ratio(table, effect->alone_ratio);
    table_number(table, effect->size_change, 1);
    for (gsize i = 0; i < G_N_ELEMENTS(features); i++)
        table_number(table, decision_feature(decision, features[i].name), SCORE_DECIMALS);
}

void effects_csv(FILE *out, const Result *result)
{
    g_autoptr(Table) table = table_new(
        "Benchmark|Method|Goal|Kind|Fingerprint|Change|ByDefault|File|Line|ILOffset|Effect|"
        "EffectLow|EffectHigh|Matches|Inert|Alone|AloneLow|AloneHigh|SizeChange");
    for (gsize i = 0; i < G_N_ELEMENTS(features); i++)
        table_column(table, "", features[i].column);
    for (guint i = 0; result && i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        for (guint j = 0; j < method->effects->len; j++)
            effect_row(table, result->exploration, method,
                       &g_array_index(method->effects, Effect, j));
    }
    (result ? table_print_rows : table_print)(out, table, TABLE_CSV);
}
