/* The method table for a spreadsheet. Shares are fractions of the whole. */
#include "report/profile/profile.h"

#include <math.h>

#include "report/format/csv.h"

enum {
    DECIMALS = 6
};

static void titles_write(Csv *csv, const Summary *summary)
{
    static const char *const titles[] = {"Method",  "Signature", "Kind",      "Module",
                                         "Samples", "Share",     "TotalShare"};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        csv_text(csv, titles[i]);
    for (Tier tier = TIER_0; tier < TIER_COUNT; tier++)
        csv_text(csv, tier_name(tier));
    for (guint event = 0; event < summary->tallies->len; event++)
        csv_text(csv, summary_event(summary, event)->name);
    csv_end_row(csv);
}

static void row_write(Csv *csv, const Summary *summary, const MethodTally *row)
{
    const Tally *tally = summary->tally;
    csv_text(csv, row->method->name);
    csv_text(csv, row->method->signature);
    csv_text(csv, code_kind_name(row->method->kind));
    csv_text(csv, row->method->module ? row->method->module->path : NULL);
    csv_integer(csv, (int64_t)row->samples);
    csv_number(csv, tally_share(tally, row->weight), DECIMALS);
    csv_number(csv, summary->profile->has_stacks ? tally_share(tally, row->total_weight) : NAN,
               DECIMALS);
    for (Tier tier = TIER_0; tier < TIER_COUNT; tier++)
        csv_number(csv, row->tier_weight[tier] ? tally_share(tally, row->tier_weight[tier]) : NAN,
                   DECIMALS);
    for (guint event = 0; event < summary->tallies->len; event++)
        csv_number(csv, summary_event_share(summary, row->method, event), DECIMALS);
    csv_end_row(csv);
}

void profile_write_csv(FILE *out, const Summary *summary)
{
    Csv csv = {.out = out};
    titles_write(&csv, summary);
    for (guint i = 0; i < summary->rows->len; i++)
        row_write(&csv, summary, summary_row(summary, i)->tally);
}
