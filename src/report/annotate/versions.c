/* One row for each code version, oldest first. Shares are of the whole recording. */
#include "report/annotate/versions.h"

#include <math.h>

#include "report/format/json.h"
#include "report/format/table.h"
#include "stats/spell.h"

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
    g_autoptr(Table) table = table_new("code>4|  tier<18| bytes>7| share>8| compiled>10| pid>8");
    for (guint i = 0; i < method->versions->len; i++) {
        const CodeVersion *code = method->versions->pdata[i];
        double seconds = compiled_seconds(profile, code);
        table_number(table, i + 1, 0);
        table_text(table, tier_name(code->tier));
        table_number(table, code->size, 0);
        table_cell(table, TEXT_PLAIN, "%.2f%%",
                   100 * tally_share(tally, tally->code_weight[code->index]));
        table_text(table, isnan(seconds) ? "before" : spell_duration(seconds).text);
        table_number(table, code->process ? code->process->pid : 0, 0);
    }
    table_print(out, table, TABLE_TEXT);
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
