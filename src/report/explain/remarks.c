#include "report/explain/explain.h"

void listing_add_findings(Listing *listing, const CodeVersion *code, const Explanation *explanation)
{
    for (guint i = 0; i < explanation->findings->len; i++) {
        const Finding *finding = explanation_finding(explanation, i);
        const FindingSpot *spot = finding_spot_in(finding, code);
        if (!spot)
            continue;
        g_autofree char *text = finding_describe(finding);
        ListingRemark remark = {.number = i + 1,
                                .kind = listing_keep(listing, finding->kind),
                                .is_certain = finding->certainty == CERTAINTY_CERTAIN,
                                .share = finding->share,
                                .instruction = listing_instruction_at(listing, spot->offset),
                                .file = listing_keep(listing, finding->file),
                                .line = finding->line,
                                .text = listing_keep(listing, text),
                                .remedy = listing_keep(listing, finding->remedy)};
        g_array_append_val(listing->remarks, remark);
    }
}
