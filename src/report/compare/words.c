#include "report/compare/words.h"

#include <math.h>

#include "stats/spell.h"

static char *count_text(double count)
{
    if (count >= 1e9)
        return g_strconcat(spell_number(count / 1e9).text, "G", NULL);
    return count >= 1e6 ? g_strconcat(spell_number(count / 1e6).text, "M", NULL)
                        : g_strdup_printf("%.0f", count);
}

char *words_value(const Comparison *comparison, FigureKind kind, double value)
{
    if (isnan(value))
        return g_strdup("-");
    if (kind == FIGURE_METRIC)
        return g_strconcat(spell_number(value).text, *comparison->unit ? " " : "", comparison->unit,
                           NULL);
    if (kind == FIGURE_MEMORY)
        return g_strdup(spell_size(value).text);
    return kind >= FIGURE_FIRST_COUNTER ? count_text(value) : g_strdup(spell_duration(value).text);
}

const char *words_verdict(const Comparison *comparison, const ConfigOutcome *outcome,
                          FigureKind kind)
{
    return outcome == comparison->outcomes ? "baseline"
                                           : ratio_verdict_name(outcome->figures[kind].verdict);
}

bool comparison_has_figure(const Comparison *comparison, FigureKind kind)
{
    for (guint i = 0; i < comparison->outcome_count; i++)
        if (comparison->outcomes[i].figures[kind].values->len > 0)
            return true;
    return false;
}

const char *words_figure_title(const Comparison *comparison, FigureKind kind)
{
    static const char *const titles[] = {
        [FIGURE_METRIC] = "steady state", [FIGURE_WALL] = "wall time",
        [FIGURE_CPU] = "CPU time",        [FIGURE_MEMORY] = "peak memory",
        [FIGURE_STARTUP] = "start-up",    [FIGURE_SETTLE] = "steady after",
    };
    if (kind == FIGURE_METRIC && !comparison_has_figure(comparison, FIGURE_SETTLE))
        return "metric";
    return kind < FIGURE_FIRST_COUNTER ? titles[kind]
                                       : comparison->counters[kind - FIGURE_FIRST_COUNTER];
}

char *words_change(const MethodChange *change)
{
    if (change->inlined_before != change->inlined_after)
        return g_strdup(change->inlined_after ? "now inlined" : "no longer inlined");
    if (change->tier_before == change->tier_after || change->tier_before == TIER_UNKNOWN ||
        change->tier_after == TIER_UNKNOWN)
        return g_strdup("");
    return g_strdup_printf("%s to %s", tier_name(change->tier_before),
                           tier_name(change->tier_after));
}

char *words_break_even(const Comparison *comparison, const ConfigOutcome *outcome)
{
    if (isnan(outcome->break_even_s))
        return NULL;
    const char *own = outcome->config->name, *baseline = comparison->outcomes[0].config->name;
    bool gains = comparison_headline(comparison, outcome)->verdict == RATIO_FASTER;
    return g_strdup_printf("%s wins runs shorter than about %s, and %s wins longer ones.",
                           gains ? baseline : own, spell_duration(outcome->break_even_s).text,
                           gains ? own : baseline);
}

char *words_method(const Comparison *comparison)
{
    if (comparison->under_load)
        return g_strdup("CPU time and counts cover all the loads. A load that lasts a fixed time "
                        "gives a faster server more work.");
    guint runs = 0, ended = 0;
    for (guint i = 0; i < comparison->outcome_count; i++) {
        runs += comparison->outcomes[i].runs;
        ended += comparison->outcomes[i].figures[FIGURE_WALL].values->len;
    }
    if (comparison->stopped_s == 0 || ended == runs)
        return NULL;
    return g_strdup_printf("%s stopped after %s (--run-seconds), so CPU time and counts "
                           "are for equal time, not equal work.",
                           ended ? "Some runs were" : "Each run was",
                           spell_duration(comparison->stopped_s).text);
}

/* The names of the configurations with that verdict, as "a, b and c". */
static guint names_with_verdict(const Comparison *comparison, RatioVerdict verdict, GString *names)
{
    guint count = 0;
    gssize last_comma = 0;
    g_string_truncate(names, 0);
    for (guint i = 1; i < comparison->outcome_count; i++) {
        const ConfigOutcome *outcome = &comparison->outcomes[i];
        if (outcome->failure || comparison_headline(comparison, outcome)->verdict != verdict)
            continue;
        last_comma = (gssize)names->len;
        g_string_append_printf(names, "%s%s", count++ ? ", " : "", outcome->config->name);
    }
    if (count > 1)
        g_string_insert(g_string_erase(names, last_comma, 1), last_comma, " and");
    return count;
}

char *words_conclusion(const Comparison *comparison)
{
    static const struct {
        RatioVerdict verdict;
        const char *words;
    } clauses[] = {
        {RATIO_SLOWER, "slower"}, {RATIO_SAME, "within 2% of it"}, {RATIO_UNCLEAR, "undecided"}};
    if (comparison->outcomes[0].failure)
        return g_strdup("Nothing could be compared, because the baseline failed.");

    const ConfigOutcome *winner = comparison->winner;
    const char *baseline = comparison->outcomes[0].config->name;
    GString *text = g_string_new(NULL);
    if (winner && winner != comparison->outcomes) {
        g_string_printf(text, "%s is fastest, at %s the cost of %s", winner->config->name,
                        spell_ratio(comparison_headline(comparison, winner)->ratio).text, baseline);
    } else {
        g_string_printf(text, winner ? "%s is fastest" : "Nothing was found faster than %s",
                        baseline);
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++) {
        guint count = names_with_verdict(comparison, clauses[i].verdict, names);
        if (count > 0)
            g_string_append_printf(text, "; %s %s %s", names->str, count > 1 ? "are" : "is",
                                   clauses[i].words);
    }
    return g_string_free(g_string_append_c(text, '.'), false);
}

char *words_overall_conclusion(const GPtrArray *comparisons)
{
    const Comparison *first = comparisons->pdata[0];
    if (comparisons->len == 1)
        return words_conclusion(first);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Against %s on %u benchmarks", first->outcomes[0].config->name,
                    comparisons->len);
    for (guint config = 1; config < first->outcome_count; config++) {
        guint faster = 0, slower = 0;
        for (guint i = 0; i < comparisons->len; i++) {
            const Comparison *comparison = comparisons->pdata[i];
            RatioVerdict verdict =
                comparison_headline(comparison, &comparison->outcomes[config])->verdict;
            faster += verdict == RATIO_FASTER;
            slower += verdict == RATIO_SLOWER;
        }
        g_string_append_printf(text, "%s %s is faster on %u and slower on %u",
                               config > 1 ? ";" : ",", first->outcomes[config].config->name, faster,
                               slower);
    }
    return g_string_free(g_string_append_c(text, '.'), false);
}

static void doubt_modes(Doubts *doubts, const Comparison *comparison, const ConfigOutcome *outcome)
{
    FigureKind kind = comparison->headline;
    Modes modes = outcome->modes;
    g_autofree char *quick =
        words_value(comparison, kind, comparison_metric_value(comparison, modes.low));
    g_autofree char *slow =
        words_value(comparison, kind, comparison_metric_value(comparison, modes.high));
    doubts_add(doubts, "two-modes", "%s has two modes: about %s, and %s in %.0f%% of its runs.%s%s",
               outcome->config->name, quick, slow, 100 * modes.high_share,
               outcome->mode_cause ? " " : "", outcome->mode_cause ? outcome->mode_cause : "");
}

Doubts *words_doubts(const Comparison *comparison)
{
    Doubts *doubts = doubts_new();
    for (guint i = 0; i < comparison->outcome_count; i++) {
        const ConfigOutcome *outcome = &comparison->outcomes[i];
        if (outcome->failure)
            doubts_add(doubts, "config-failed", "%s failed: %s", outcome->config->name,
                       outcome->failure);
        if (outcome->modes.found)
            doubt_modes(doubts, comparison, outcome);
    }
    doubts_merge(doubts, comparison->doubts);
    return doubts;
}
