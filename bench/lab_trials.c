/* Drives a lab directly, without the search, and prints a row for each variant.
 *
 *     lab_trials SLICES MOST_CSES METRIC COMMAND...
 *
 * Every subset of the first MOST_CSES default CSEs is built. Each distinct code then gets SLICES
 * slices, in blocks of eight variants with the default, in random order. */
#include "host/clock.h"
#include "host/interrupt.h"
#include "lab/lab.h"
#include "stats/sample.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    BLOCK = 8
};

typedef struct {
    Variant *variant;
    guint64 code_hash;
    guint code_size;
    double perf_score;
    GArray *ratios; /* double */
} Row;

static void row_clear(void *data)
{
    Row *row = data;
    variant_free(row->variant);
    g_array_unref(row->ratios);
}

static GPtrArray *default_cses(Workload *workload, guint most, GError **error)
{
    g_autoptr(Variant) none = variant_new();
    g_auto(Build) build = {0};
    if (!workload->ops->build(workload, 0, none, &build, error))
        return NULL;
    GPtrArray *cses = decision_list_new();
    for (guint i = 0; i < build.offers->len && cses->len < most; i++)
        if (((const Decision *)build.offers->pdata[i])->mask_bit >= 0)
            g_ptr_array_add(cses, decision_copy(build.offers->pdata[i]));
    return cses;
}

static bool build_subsets(Workload *workload, const GPtrArray *cses, GArray *rows, guint *built,
                          GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint refused = 0; refused < 1u << cses->len; refused++) {
        g_autoptr(Variant) variant = variant_new();
        g_auto(Build) build = {0};
        for (guint bit = 0; bit < cses->len; bit++)
            if (refused >> bit & 1)
                variant_add(variant, cses->pdata[bit]);
        if (!workload->ops->build(workload, 0, variant, &build, error))
            return false;
        *built += build.outcome == OUTCOME_OK;
        if (build.outcome != OUTCOME_OK ||
            !g_hash_table_add(seen, GSIZE_TO_POINTER(build.code_hash)))
            continue;
        Row row = {g_steal_pointer(&variant), build.code_hash, build.code_size, build.perf_score,
                   g_array_new(false, false, sizeof(double))};
        g_array_append_val(rows, row);
    }
    return true;
}

/* `members` are rows. The default runs too, in the place after the last of them. */
static bool slice_block(Workload *workload, GArray *rows, const guint *members, guint count,
                        GRand *random, GError **error)
{
    guint order[BLOCK + 1];
    Measurement results[BLOCK + 1];
    random_order(random, order, count + 1);
    for (guint i = 0; i <= count; i++) {
        const Row *row = &g_array_index(rows, Row, order[i] == count ? 0 : members[order[i]]);
        if (!workload->ops->slice(workload, 0, row->variant, &results[order[i]], error))
            return false;
    }
    for (guint i = 0; i < count && results[count].outcome == OUTCOME_OK; i++) {
        double ratio = results[i].cost / results[count].cost;
        if (results[i].outcome == OUTCOME_OK)
            g_array_append_val(g_array_index(rows, Row, members[i]).ratios, ratio);
    }
    return true;
}

static bool slice_all(Workload *workload, GArray *rows, guint slices, GError **error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree guint *order = g_new(guint, rows->len);
    for (guint round = 0; round < slices; round++) {
        random_order(random, order, rows->len);
        for (guint at = 0; at < rows->len; at += BLOCK)
            if (!slice_block(workload, rows, order + at, MIN(BLOCK, rows->len - at), random, error))
                return false;
    }
    return true;
}

static void print_rows(const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        const double *ratios = (const double *)(void *)row->ratios->data;
        if (row->ratios->len)
            printf("variant %u %.2f %.4f %.4f\n", row->code_size, row->perf_score,
                   sample_median(ratios, row->ratios->len),
                   sample_spread(ratios, row->ratios->len));
    }
}

static bool run(char **argv, GError **error)
{
    g_autoptr(Subject) subject =
        subject_new_command((const char *const *)argv + 4, argv[3], false, error);
    if (!subject)
        return false;
    double began = clock_now_seconds();
    g_autofree char *skipped = NULL;
    LabOptions options = {.top = 1, .budget = 60};
    g_autoptr(Workload) workload = lab_open(subject, &options, &skipped, error);
    if (skipped)
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, skipped);
    if (!workload)
        return false;
    double surveyed = clock_now_seconds();
    g_autoptr(GPtrArray) cses = default_cses(workload, strtoul(argv[2], NULL, 10), error);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    g_array_set_clear_func(rows, row_clear);
    double warm = clock_now_seconds();
    guint built = 0;
    if (!cses || !build_subsets(workload, cses, rows, &built, error))
        return false;
    double compiled = clock_now_seconds();
    if (!slice_all(workload, rows, strtoul(argv[1], NULL, 10), error))
        return false;
    print_rows(rows);
    printf("subsets %u\nlive %d\nsurvey_s %.3f\nwarm_up_s %.3f\nbuild_s %.3f\nslice_s %.3f\n",
           built, workload->live, surveyed - began, warm - surveyed, compiled - warm,
           clock_now_seconds() - compiled);
    const WorkloadMethod *method = workload->methods->pdata[0];
    for (guint i = 0; i < method->doubts->len; i++)
        printf("doubt %s\n", method->doubts->items[i].text);
    for (guint i = 0; i < workload->doubts->len; i++)
        printf("doubt %s\n", workload->doubts->items[i].text);
    return true;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    interrupt_catch();
    if (argc > 4 && run(argv, &error))
        return 0;
    fprintf(stderr, "%s\n",
            error ? error->message : "usage: lab_trials SLICES MOST_CSES METRIC COMMAND...");
    return 1;
}
