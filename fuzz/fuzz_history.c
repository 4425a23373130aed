/* A comparison's cached runs, one document to a line. Whatever is taken in must be fit to judge. */
#include <string.h>

#include "compare/cause.h"
#include "compare/judge.h"
#include "report/compare/compare.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void comparison_explain(Comparison *comparison, const History *history)
{
    const GPtrArray *before = history->observations[0], *after = history->observations[1];
    ConfigOutcome *outcome = &comparison->outcomes[1];
    if (before->len > 0 && after->len > 0)
        outcome->changes = explain_changes(before->pdata[0], after->pdata[0], 2);
    outcome->mode_cause = explain_modes(after, (Modes){.low = 1, .high = 2});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) configs =
        configs_parse((const char *[]){"a:", "b:TieredPGO=0", NULL}, NULL);
    g_autoptr(History) history = history_new(configs->len);
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) documents = g_strsplit(text, "\n", -1);
    for (char **document = documents; *document; document++)
        history_read(history, *document, strlen(*document));

    g_autoptr(Comparison) comparison = comparison_new("fuzz", configs);
    judge_comparison(comparison, history, 0.02);
    comparison_explain(comparison, history);
    g_autoptr(GPtrArray) comparisons = g_ptr_array_new();
    g_ptr_array_add(comparisons, comparison);
    g_autoptr(json_t) document = comparisons_json(comparisons);
    g_assert_cmpuint(json_array_size(json_object_get(document, "configs")), ==, configs->len);
    FILE *out = fopen("/dev/null", "w");
    comparisons_print(out, comparisons);
    fclose(out);
    return 0;
}
