#include "report/explore/winner.h"

#include "explore/planning.h"
#include "report/annotate/diff.h"
#include "report/explore/patch.h"
#include "report/format/table.h"
#include "stats/sample.h"
#include "stats/spell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BLOCK_BYTES = 16000,
    SHORTEST_FENCE = 3
};

/* Users' text cannot close the fence, which is longer than any of its own. */
static void block_print(FILE *out, const char *language, const char *text)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    guint count = g_strv_length(lines), shown = 0;
    count -= count > 0 && !*lines[count - 1];
    for (; shown < count && safe->len + strlen(lines[shown]) < MOST_BLOCK_BYTES; shown++) {
        g_autofree char *line = text_safe(lines[shown]);
        g_string_append_printf(safe, "%s\n", g_strchomp(line));
    }
    size_t longest = SHORTEST_FENCE - 1;
    for (const char *at = safe->str; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    fprintf(out, "\n%s%s\n%s%s\n", fence, language, safe->str, fence);
    if (shown < count)
        fprintf(out, "\n%u more lines do not fit in a comment.\n", count - shown);
}

static void paragraph_print(FILE *out, const char *lead, const char *text)
{
    g_autofree char *escaped = text_markdown(text);
    fprintf(out, "%s%s\n", lead, escaped);
}

static void facts_print(FILE *out, const Result *result, const MethodResult *method)
{
    const WorkloadMethod *about = method->study->method;
    g_auto(GStrv) target = g_strsplit(about->plan_target ? about->plan_target : "", ":", -1);
    bool known = g_strv_length(target) >= TARGET_FIELDS;
    g_autoptr(Table) table = table_new("Measured|On");
    table_text(table, "Method");
    table_cell(table, TEXT_PLAIN, "%s in %s, at %s, with %.0f%% of the samples", about->name,
               known ? target[TARGET_ASSEMBLY] : "memory", about->tier, 100 * about->share);
    table_text(table, "Program");
    table_text(table, result->exploration->name);
    table_text(table, "Runtime");
    table_cell(table, TEXT_PLAIN, ".NET %s on Linux, libclrjit.so with build id %s",
               known ? target[TARGET_RUNTIME] : "unknown", known ? target[TARGET_JIT] : "unknown");
    table_text(table, "Machine");
    table_text(table, result->exploration->machine);
    table_text(table, "Report");
    table_text(table, "jitscope " JITSCOPE_VERSION);
    table_print(out, table, TABLE_MARKDOWN);
}

static void decision_print(FILE *out, const Decision *decision)
{
    paragraph_print(out, "- ", decision->label);
    if (decision->source)
        paragraph_print(out, "  - Source: ", decision->source + strspn(decision->source, " \t"));
    g_autoptr(GString) facts = g_string_new(decision->fingerprint);
    if (decision->il_offset >= 0)
        g_string_append_printf(facts, ", IL offset 0x%x", (unsigned)decision->il_offset);
    for (guint i = 0; i < decision->features->len; i++) {
        const DecisionFeature *feature = &g_array_index(decision->features, DecisionFeature, i);
        g_string_append_printf(facts, ", %s %g", feature->name, feature->value);
    }
    paragraph_print(out, "  - ", facts->str);
}

static void decisions_print(FILE *out, const MethodResult *method)
{
    guint count;
    const guint *items =
        changes_items(study_experiment(method->study, method->best.experiment)->changes, &count);
    fputs("\n**What the JIT should have done**\n\n", out);
    for (guint i = 0; i < count; i++)
        decision_print(out, study_decision(method->study, items[i]));
}

static double pairs_median(const GArray *pairs, bool varied)
{
    g_autofree double *costs = g_new(double, pairs->len);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        costs[i] = varied ? pair->variant_cost : pair->default_cost;
    }
    return sample_median(costs, pairs->len);
}

static void side_add(Table *table, const MethodResult *method, bool varied)
{
    const Experiment *experiment =
        study_experiment(method->study, varied ? method->best.experiment : DEFAULT_EXPERIMENT);
    table_text(table, varied ? "Winner" : "Default");
    table_text(table, spell_number(pairs_median(method->best.confirmation->pairs, varied)).text);
    table_number(table, experiment->code_size, 0);
    table_number(table, experiment->num_cse, 0);
}

static void figures_print(FILE *out, const Result *result, const MethodResult *method)
{
    const Exploration *exploration = result->exploration;
    const Confirmation *confirmation = method->best.confirmation;
    bool timed = exploration->goal == GOAL_SPEED;
    fprintf(out,
            "\n**Figures**\n\n%s%s %s of the default's (95%% interval), over %u pairs of fresh "
            "processes with the program's own settings.\n\n",
            confirmation_study(confirmation) == CONFIRMATION_JOINT
                ? "Together with the other winners: "
                : "",
            timed ? "The program's cost is" : "The code's size is",
            spell_ratio(method->best.ratio).text, confirmation->pairs->len);
    g_autofree char *cost =
        g_strdup_printf("Median, %s", !timed                                    ? "bytes"
                                      : exploration->unit && *exploration->unit ? exploration->unit
                                                                                : "of the metric");
    g_autoptr(Table) table = table_new("Code");
    table_column(table, ">", cost);
    table_column(table, ">", "Bytes");
    table_column(table, ">", "CSEs");
    side_add(table, method, false);
    side_add(table, method, true);
    table_print(out, table, TABLE_MARKDOWN);
}

static void assembly_print(FILE *out, const MethodResult *method)
{
    const Listing *before = result_experiment(method, DEFAULT_EXPERIMENT)->listing;
    const Listing *after = result_experiment(method, method->best.experiment)->listing;
    char *text = NULL;
    size_t size;
    FILE *memory = before && after ? open_memstream(&text, &size) : NULL;
    if (!memory)
        return;
    g_autoptr(ListingDiff) diff = listing_diff_new(before, after);
    diff_print(memory, diff, "default", "winner");
    fclose(memory);
    fputs("\n**Assembly**, with both sides under one recorded profile\n", out);
    block_print(out, "diff", text);
    free(text);
}

static void repetition_print(FILE *out, const Result *result, const MethodResult *method)
{
    g_autoptr(Patch) patch = winner_patch(method);
    g_autoptr(GString) diff = patch_diff(patch);
    fputs("\n**On a stock runtime**\n\n", out);
    for (guint i = 0; i < patch->parts->len; i++) {
        g_autofree char *summary = patch_part_summary(patch_part(patch, i));
        g_autofree char *line = g_strdup_printf("%s. %s", summary, patch_part(patch, i)->note);
        paragraph_print(out, "- ", line);
    }
    if (patch_is_partial(patch))
        fputs("\n" PATCH_IS_PARTIAL "\n", out);
    if (diff->len > 0)
        block_print(out, "diff", diff->str);

    g_autoptr(Plan) plan = plan_new();
    if (!winner_plan(result, method, plan, NULL))
        return;
    g_autofree char *text = plan_format(plan);
    fputs(
        "\n<details><summary>The exact change, as a plan</summary>\n\n"
        "`jitscope run --plan plan.json -- COMMAND` applies it, and `DOTNET_JitDisasm` then shows "
        "the code. On another JIT, `jitscope explore --from plan.json` measures it again.\n",
        out);
    block_print(out, "json", text);
    fputs("\n</details>\n", out);
}

char *winner_markdown(const Result *result, const MethodResult *method)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return g_strdup("");
    g_autofree char *title = g_strdup_printf("%s: %s", method->study->method->name,
                                             spell_ratio(method->best.ratio).text);
    paragraph_print(out, "\n#### ", title);
    fputc('\n', out);
    facts_print(out, result, method);
    decisions_print(out, method);
    figures_print(out, result, method);
    assembly_print(out, method);
    repetition_print(out, result, method);
    fclose(out);
    return text;
}
