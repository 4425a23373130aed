/* The method table for a spreadsheet. Shares are fractions of the whole. */
#include "report/profile/profile.h"

#include <math.h>

#include "report/format/table.h"

enum {
    DECIMALS = 6
};

static void row_write(Table *table, const Summary *summary, const MethodTally *row)
{
    const Tally *tally = summary->tally;
    table_text(table, row->method->name);
    table_text(table, row->method->signature);
    table_text(table, code_kind_name(row->method->kind));
    table_text(table, row->method->module ? row->method->module->path : NULL);
    table_number(table, (double)row->samples, 0);
    table_number(table, tally_share(tally, row->weight), DECIMALS);
    table_number(table, summary->profile->has_stacks ? tally_share(tally, row->total_weight) : NAN,
                 DECIMALS);
    for (Tier tier = TIER_0; tier < TIER_COUNT; tier++)
        table_number(table,
                     row->tier_weight[tier] ? tally_share(tally, row->tier_weight[tier]) : NAN,
                     DECIMALS);
    for (guint event = 0; event < summary->tallies->len; event++)
        table_number(table, summary_event_share(summary, row->method, event), DECIMALS);
}

void profile_write_csv(FILE *out, const Summary *summary)
{
    g_autoptr(Table) table = table_new("Method|Signature|Kind|Module|Samples|Share|TotalShare");
    for (Tier tier = TIER_0; tier < TIER_COUNT; tier++)
        table_column(table, "", tier_name(tier));
    for (guint event = 0; event < summary->tallies->len; event++)
        table_column(table, "", summary_event(summary, event)->name);
    for (guint i = 0; i < summary->rows->len; i++)
        row_write(table, summary, summary_row(summary, i)->tally);
    table_print(out, table, TABLE_CSV);
}
