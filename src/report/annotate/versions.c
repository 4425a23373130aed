/* One row for each code version, oldest first. Shares are of the whole recording. */
#include "report/annotate/versions.h"

#include <math.h>

#include "report/format/json.h"
#include "report/format/text.h"

/* NAN for code that was there before the recording began. */
static double compiled_seconds(const Profile *profile, const CodeVersion *code)
{
    if (code->tier == TIER_READY_TO_RUN || code->load_time < profile->start_time)
        return NAN;
    return (double)(code->load_time - profile->start_time) / 1e9;
}

void versions_print(FILE *out, const Profile *profile, const Tally *tally, const Method *method)
{
    g_autofree char *name = g_strconcat(method->name, method->signature, NULL);
    g_autofree char *safe = text_safe(name);
    text_print(out, TEXT_BOLD, "%s\n", safe);
    text_print(out, TEXT_DIM, "%4s  %-18s %7s %8s %10s %8s\n", "code", "tier", "bytes", "share",
               "compiled", "pid");
    for (guint i = 0; i < method->versions->len; i++) {
        const CodeVersion *code = method->versions->pdata[i];
        double seconds = compiled_seconds(profile, code);
        g_autofree char *when =
            isnan(seconds) ? g_strdup("before") : g_strdup_printf("%.3f s", seconds);
        text_print(out, TEXT_PLAIN, "%4u  %-18s %7u %7.2f%% %10s %8u\n", i + 1,
                   tier_name(code->tier), code->size,
                   100 * tally_share(tally, tally->code_weight[code->index]), when,
                   code->process ? code->process->pid : 0);
    }
}

json_t *versions_json(const Profile *profile, const Tally *tally, const Method *method)
{
    json_t *versions = json_array();
    for (guint i = 0; i < method->versions->len; i++) {
        const CodeVersion *code = method->versions->pdata[i];
        json_array_append_new(
            versions, json_pack("{si ss sI sf so sI}", "code", (int)i + 1, "tier",
                                tier_name(code->tier), "code_size", (json_int_t)code->size, "share",
                                tally_share(tally, tally->code_weight[code->index]), "compiled_s",
                                json_figure(compiled_seconds(profile, code)), "pid",
                                (json_int_t)(code->process ? code->process->pid : 0)));
    }
    return versions;
}
