#include "explain/finding.h"

const char *certainty_name(Certainty certainty)
{
    return certainty == CERTAINTY_CERTAIN ? "certain" : "likely";
}

void finding_free(Finding *finding)
{
    g_array_unref(finding->parts);
    g_array_unref(finding->spots);
    g_free(finding);
}

const FindingSpot *finding_spot_in(const Finding *finding, const CodeVersion *code)
{
    for (guint i = 0; i < finding->spots->len; i++)
        if (g_array_index(finding->spots, FindingSpot, i).code == code)
            return &g_array_index(finding->spots, FindingSpot, i);
    return NULL;
}

void explanation_free(Explanation *explanation)
{
    if (!explanation)
        return;
    g_ptr_array_unref(explanation->findings);
    g_array_unref(explanation->hot_methods);
    doubts_free(explanation->doubts);
    g_string_chunk_free(explanation->strings);
    g_free(explanation);
}

guint explanation_count(const Explanation *explanation, bool all, double *share)
{
    guint count = 0;
    *share = 0;
    for (guint i = 0; i < explanation->findings->len; i++) {
        const Finding *finding = explanation_finding(explanation, i);
        if (all || finding->matters) {
            count++;
            *share += finding->share;
        }
    }
    return count;
}
