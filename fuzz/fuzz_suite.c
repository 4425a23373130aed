/* Everything that is read while a suite is prepared and run. Each reader gets every input. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "bdn/manifest.h"
#include "bdn/project.h"
#include "bdn/source.h"
#include "cluster/slurm_queue.h"
#include "run/metric.h"

static void read_values(const char *line)
{
    static GRegex *metric;
    if (!metric)
        metric = g_regex_new("=(\\S*)", 0, 0, NULL);
    line_find_exception(line);
    double first, second;
    const char *unit;
    if (line_read_metric(line, metric, &first, &unit) == LINE_VALUE)
        assert(first > 0 && 1 / first > 0);
    if (line_read_iteration(line, &first, &second) == LINE_VALUE)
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
