/* Everything that is read while a suite is prepared and run. Each reader gets every input. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "bdn/manifest.h"
#include "bdn/project.h"
#include "bdn/source.h"
#include "cluster/slurm_queue.h"
#include "run/metric.h"
#include "run/sources/benchmark.h"

/* A line for the metric to learn from, and then the others. */
static void read_values(const char *text)
{
    static const char *const patterns[] = {"=(\\S*)", "([0-9.]+) ms", "t (.*),"};
    g_autoptr(Metric) metric = metric_new(patterns[strlen(text) % 3], BETTER_UNSTATED, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 4);
    double first, second;
    for (char **line = lines; *line; line++)
        if (metric_read(metric, *line, &first, NULL) == LINE_VALUE)
            assert(first > 0 && 1 / first > 0);
    line_find_exception(text);
    if (line_read_iteration(text, &first, &second))
        assert(first > 0 && second > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(BdnJob));
    g_free(bdn_source_adapt(text, jobs, NULL));
    g_free(project_choose_framework(text, 10));
    g_hash_table_unref(queue_parse(text));
    bdn_manifest_free(bdn_manifest_parse(bytes, size, NULL));
    GPtrArray *launches = bdn_launches_parse(bytes, size, (const char *[]){"A=1", NULL}, NULL);
    g_clear_pointer(&launches, g_ptr_array_unref);
    read_values(text);
    return 0;
}
