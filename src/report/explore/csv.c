#include "report/explore/explore.h"

#include "report/format/csv.h"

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

static void csv_ratio(Csv *csv, Ratio ratio)
{
    csv_number(csv, ratio.ratio, RATIO_DECIMALS);
    csv_number(csv, ratio.low, RATIO_DECIMALS);
    csv_number(csv, ratio.high, RATIO_DECIMALS);
}

/* Costs run from the inverse of a rate in millions to whole seconds in microseconds. */
static int cost_decimals(double cost)
{
    return isnormal(cost) ? CLAMP(COST_DIGITS - 1 - (int)floor(log10(cost)), 0, 4 * COST_DIGITS)
                          : 0;
}

static void csv_optional(Csv *csv, bool present, int64_t value)
{
    if (present)
        csv_integer(csv, value);
    else
        csv_text(csv, NULL);
}

static void csv_hex(Csv *csv, bool present, int digits, guint64 value)
{
    char text[sizeof "0123456789abcdef"];
    g_snprintf(text, sizeof text, "%0*" G_GINT64_MODIFIER "x", digits, value);
    csv_text(csv, present ? text : NULL);
}

void explore_csv_header(FILE *out)
{
    fputs("Benchmark,Index,Mask,NumCse,CodeSize,PerfScore,PerfScoreRatio,Perf,PerfRatio,Method,"
          "Changes,Confirmed,"
          "PerfRatioLow,PerfRatioHigh,Slices,Unit,CodeHash,SameCodeAs,Outcome,Detail,Variant\n",
          out);
}

static void experiment_row(Csv *csv, const Exploration *exploration, const MethodResult *method,
                           guint index)
{
    const ExperimentResult *result = result_experiment(method, index);
    const Experiment *experiment = result->experiment;
    bool built = experiment->code_hash != 0;
    Ratio time = exploration->goal == GOAL_SPEED ? result->ratio : (Ratio){NAN, NAN, NAN};
    g_autofree char *changes = result_changes_text(method, index);
    csv_text(csv, exploration->name);
    csv_integer(csv, index);
    csv_hex(csv, result->has_mask, 8, result->mask);
    csv_optional(csv, built, experiment->num_cse);
    csv_optional(csv, built, experiment->code_size);
    csv_number(csv, experiment->perf_score, SCORE_DECIMALS);
    csv_number(csv, result->perf_score_ratio, RATIO_DECIMALS);
    csv_number(csv, result->cost, cost_decimals(result->cost));
    csv_number(csv, time.ratio, RATIO_DECIMALS);
    csv_text(csv, method->study->method->name);
    csv_text(csv, changes);
    csv_text(csv, result->confirmed ? "true" : "false");
    csv_number(csv, time.low, RATIO_DECIMALS);
    csv_number(csv, time.high, RATIO_DECIMALS);
    csv_integer(csv, result->slices);
    csv_text(csv, exploration->unit);
    csv_hex(csv, built, 16, experiment->code_hash);
    csv_optional(csv, result->same_code_as != NO_EXPERIMENT, result->same_code_as);
    csv_text(csv, outcome_name(experiment->outcome));
    csv_text(csv, experiment->detail);
    csv_text(csv, experiment->variant);
    csv_end_row(csv);
}

void explore_csv_rows(FILE *out, const Result *result)
{
    Csv csv = {.out = out};
    for (guint i = 0; i < result->methods->len; i++)
        for (guint j = 0; j < result_method(result, i)->experiments->len; j++)
            experiment_row(&csv, result->exploration, result_method(result, i), j);
}

void effects_csv_header(FILE *out)
{
    fputs("Benchmark,Method,Goal,Kind,Fingerprint,Change,ByDefault,File,Line,ILOffset,Effect,"
          "EffectLow,EffectHigh,"
          "Matches,Inert,Alone,AloneLow,AloneHigh,SizeChange",
          out);
    for (gsize i = 0; i < G_N_ELEMENTS(features); i++)
        fprintf(out, ",%s", features[i].column);
    fputc('\n', out);
}

static void effect_row(Csv *csv, const Exploration *exploration, const MethodResult *method,
                       const Effect *effect)
{
    const Decision *decision = effect->decision;
    csv_text(csv, exploration->name);
    csv_text(csv, method->study->method->name);
    csv_text(csv, goal_name(exploration->goal));
    csv_text(csv, decision_kind_name(decision->kind));
    csv_text(csv, decision->fingerprint);
    csv_text(csv, decision->label);
    csv_text(csv, decision->by_default ? "true" : "false");
    csv_text(csv, decision->file);
    csv_optional(csv, decision->line > 0, decision->line);
    csv_optional(csv, decision->il_offset >= 0, decision->il_offset);
    csv_ratio(csv, effect->ratio);
    csv_integer(csv, effect->matches);
    csv_text(csv, effect->inert ? "true" : "false");
    csv_ratio(csv, effect->alone_ratio);
    csv_number(csv, effect->size_change, 1);
    for (gsize i = 0; i < G_N_ELEMENTS(features); i++)
        csv_number(csv, decision_feature(decision, features[i].name), SCORE_DECIMALS);
    csv_end_row(csv);
}

void effects_csv_rows(FILE *out, const Result *result)
{
    Csv csv = {.out = out};
    for (guint i = 0; i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        for (guint j = 0; j < method->effects->len; j++)
            effect_row(&csv, result->exploration, method,
                       &g_array_index(method->effects, Effect, j));
    }
}
