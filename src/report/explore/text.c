#include "report/explore/explore.h"

#include "explore/confirm.h"
#include "host/string_list.h"
#include "report/annotate/diff.h"
#include "report/explore/details.h"
#include "report/format/text.h"
#include "stats/spell.h"

#include <math.h>

enum {
    FAILURES_SHOWN = 3,
    NOMINEE_NOTES_SHOWN = 3
};

static void print_line(FILE *out, TextStyle style, const char *indent, const char *text)
{
    g_autofree char *safe = text_safe(text);
    text_print(out, style, "%s%s\n", indent, safe);
}

/* A reason may quote a compiler or the program, over several lines. */
static void print_paragraph(FILE *out, TextStyle style, const char *indent, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        print_line(out, style, indent, *line);
}

static void print_decision(FILE *out, const Decision *decision)
{
    print_line(out, TEXT_BOLD, "    ", decision->label);
    if (decision->file && decision->source) {
        g_autofree char *file = g_path_get_basename(decision->file);
        g_autofree char *source = g_strstrip(g_strdup(decision->source));
        g_autofree char *place = g_strdup_printf("%s:%u  %s", file, decision->line, source);
        print_line(out, TEXT_SOURCE, "      ", place);
    }
}

static void print_changes(FILE *out, const MethodResult *method, guint experiment)
{
    guint count;
    const guint *items =
        changes_items(study_experiment(method->study, experiment)->changes, &count);
    for (guint i = 0; i < count; i++)
        print_decision(out, study_decision(method->study, items[i]));
}

static void print_failure(FILE *out, const MethodResult *method, guint index)
{
    const Experiment *experiment = study_experiment(method->study, index);
    g_autofree char *changes = result_changes_text(method, index);
    g_autofree char *line = g_strdup_printf("Experiment %u %s (%s): %s", index,
                                            experiment->outcome == OUTCOME_VOID ? "was void"
                                            : experiment->outcome == OUTCOME_MISCOMPILED
                                                ? "was miscompiled"
                                                : outcome_name(experiment->outcome),
                                            experiment->detail ? experiment->detail : "", changes);
    print_line(out, TEXT_HOT, "  ", line);
}

static void print_failures(FILE *out, const MethodResult *method)
{
    for (guint i = 0, shown = 0; i < method->experiments->len && shown < FAILURES_SHOWN; i++) {
        Outcome outcome = study_experiment(method->study, i)->outcome;
        if (outcome == OUTCOME_CRASHED || outcome == OUTCOME_HUNG) {
            print_failure(out, method, i);
            shown++;
        }
    }
}

static void print_answer(FILE *out, const Result *result, const char *indent)
{
    const ConfirmationResult *win = result_win(result);
    if (!win) {
        print_paragraph(out, TEXT_BOLD, indent, result->conclusion);
        return;
    }
    bool size = result->exploration->goal == GOAL_SIZE;
    g_autofree char *evidence = confirmation_evidence(result->exploration, win->confirmation);
    text_print(out, TEXT_GOOD, "%s%s: %s the %s", indent, size ? "Smaller" : "Faster",
               spell_ratio(win->ratio).text, size ? "code size" : "time");
    text_print(out, TEXT_PLAIN, ", confirmed in %s\n", evidence);
}

static void print_winner(FILE *out, const Result *result, const MethodResult *method)
{
    const Confirmation *win = result_win(result)->confirmation, *own = method->best.confirmation;
    Ratio inside = result_experiment(method, method->best.experiment)->method_ratio;
    details_print_head(out, "  ", method);
    print_changes(out, method, method->best.experiment);
    if (own != win)
        text_print(out, TEXT_PLAIN, "    Alone: %s the whole%s\n",
                   spell_ratio(method->best.ratio).text,
                   confirmation_includes(win, own)
                       ? ""
                       : ". It is not confirmed together with the best, and is in no plan");
    if (!isnan(inside.ratio))
        text_print(out, TEXT_DIM, "    The method itself: %s, by the search's samples\n",
                   spell_ratio(inside).text);
}

static void print_coverage(FILE *out, const Result *result)
{
    g_autofree char *coverage = result_coverage(result);
    if (coverage)
        print_line(out, TEXT_DIM, "", coverage);
}

/* Of a method with no winner among several, these would bury the answer. */
static bool is_minor(const Doubt *doubt)
{
    static const char *const codes[] = {"drift",
                                        "two-modes",
                                        "variants-void",
                                        "no-swapping",
                                        "pinned-code-differs",
                                        "default-code-changed",
                                        DOUBT_NOT_EXPLORED,
                                        NULL};
    return string_matches_any(doubt->code, codes);
}

static bool is_of_nominee(const Doubt *doubt)
{
    static const char *const codes[] = {"not-confirmed", "few-runs", "too-small", NULL};
    return string_matches_any(doubt->code, codes);
}

/* Each is said once, under its method's name unless all methods have it. */
static void print_notes(FILE *out, const Result *result, const char *lead)
{
    g_autoptr(Doubts) notes = doubts_new();
    guint left_out = 0, of_nominees = 0;
    for (guint i = 0; i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        for (const Doubt *doubt = method->doubts->items;
             doubt && doubt < method->doubts->items + method->doubts->len; doubt++) {
            if (result_shares_doubt(result, doubt))
                doubts_add(notes, doubt->code, "%s", doubt->text);
            else if (method->verdict == VERDICT_NONE &&
                     (is_minor(doubt) ||
                      (is_of_nominee(doubt) && ++of_nominees > NOMINEE_NOTES_SHOWN)))
                left_out++;
            else
                doubts_add(notes, doubt->code, "%s: %s", method->study->method->name, doubt->text);
        }
    }
    text_print_doubts(out, TEXT_WARNING, lead, notes);
    if (left_out > 0)
        text_print(out, TEXT_DIM, "%s--details has %u more on the methods with no winner.\n", lead,
                   left_out);
}

static void print_winners(FILE *out, const Result *result)
{
    for (guint i = 0; i < result->methods->len; i++)
        if (result_method(result, i)->verdict != VERDICT_NONE)
            print_winner(out, result, result_method(result, i));
}

void explore_print(FILE *out, const Result *result)
{
    print_answer(out, result, "");
    print_winners(out, result);
}

void explore_print_notes(FILE *out, const Result *result)
{
    fputc('\n', out);
    print_line(out, TEXT_DIM, "", result->exploration->name);
    print_coverage(out, result);
    for (guint i = 0; i < result->methods->len; i++)
        print_failures(out, result_method(result, i));
    print_notes(out, result, "Note: ");
}

void explore_print_brief(FILE *out, const Result *result)
{
    g_autofree char *name = text_safe(result->exploration->name);
    text_print(out, TEXT_BOLD, "%s", name);
    text_print(out, TEXT_DIM, "  (id %" G_GINT64_FORMAT ")\n", result->exploration->id);
    print_answer(out, result, "  ");
    print_winners(out, result);
    print_notes(out, result, "    Note: ");
}

void explore_print_diff(FILE *out, const MethodResult *method, guint experiment)
{
    const Listing *before = result_experiment(method, DEFAULT_EXPERIMENT)->listing;
    const Listing *after = result_experiment(method, experiment)->listing;
    fputc('\n', out);
    if (!before || !after) {
        text_print(out, TEXT_PLAIN, "The store has no assembly for experiment %u.\n", experiment);
        return;
    }
    g_autoptr(ListingDiff) diff = listing_diff_new(before, after);
    g_autofree char *label = g_strdup_printf("experiment %u", experiment);
    diff_print(out, diff, "default", label);
}

void explore_print_experiment(FILE *out, const MethodResult *method, guint experiment)
{
    const ExperimentResult *result = result_experiment(method, experiment);
    details_print_head(out, "", method);
    print_changes(out, method, experiment);
    if (result->experiment->outcome != OUTCOME_OK)
        print_failure(out, method, experiment);
    if (result->experiment->code_hash == 0)
        return;
    fputc('\n', out);
    details_print_row(out, method, experiment);
    explore_print_diff(out, method, experiment);
}
