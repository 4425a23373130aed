/* Making a branch in a loop a conditional move. */
#include "decision/steering.h"

#include <math.h>
#include <string.h>

enum {
    CALL_WEIGHT = 100 /* the JIT's weight for a block that runs once a call */
};

#define ALL "select:all=yes"
#define HINT "compute the value without a branch, such as with a mask or a bool as a number"
#define IMPACT_OF_ALL 1.0
#define IMPACT_OF_SELECT 0.9 /* for the branch of a method that can be mispredicted most */
#define LEAST_RARER 0.001    /* an inlinee's profile is that of all its callers, and may mislead */

static double branch_stake(const SelectReport *branch)
{
    return branch->weight * CLAMP(branch->rarer, LEAST_RARER, 1);
}

static void select_add(const Offering *offering, const SelectReport *branch, double most)
{
    g_autofree char *fingerprint = g_strdup_printf("select:%08x=yes", branch->id);
    Decision *decision = decision_new(fingerprint, NULL);
    decision->by_default = branch->converted;
    decision->il_offset = branch->il_offset;
    offering_locate(offering, decision, offering->report->token, branch->il_offset);
    offering_label(offering, decision, "use a conditional move for the branch", branch->in_inlinee);
    decision->impact = IMPACT_OF_SELECT * sqrt(branch_stake(branch) / most);
    decision->hint = g_strdup(HINT);
    decision_add_feature(decision, "weight", branch->weight / CALL_WEIGHT);
    decision_add_feature(decision, "rarer", branch->rarer);
    decision_add_feature(decision, "in_inlinee", branch->in_inlinee);
    g_ptr_array_add(offering->offers, decision);
}

/* Branches may pay only together, as where one is nested in another. */
static void selects_offer(const Offering *offering, Cursor all)
{
    double most = G_MINDOUBLE;
    guint count = 0;
    Cursor seen = all;
    for (SelectReport branch = {0};
         select_report_lay_out(&(Codec){.in = &seen}, &branch), !seen.failed;) {
        most = MAX(most, branch_stake(&branch));
        count += !branch.converted;
    }
    /* Those that are converted take part in the labelling, so that one nested in them on the same
     * line gets a number. */
    guint first = offering->offers->len;
    for (SelectReport branch = {0};
         select_report_lay_out(&(Codec){.in = &all}, &branch), !all.failed;)
        select_add(offering, &branch, most);
    for (guint i = offering->offers->len; i-- > first;)
        if (((const Decision *)offering->offers->pdata[i])->by_default)
            g_ptr_array_remove_index(offering->offers, i);
    if (count < 2 || strstr(offering->report->variant, "select:"))
        return;
    Decision *decision =
        decision_new(ALL, "use conditional moves for all simple branches in loops");
    decision->impact = IMPACT_OF_ALL;
    decision->hint = g_strdup(HINT);
    g_ptr_array_add(offering->offers, decision);
}

const Kind select_kind = {"conditional moves", STAGE_SHAPE, .adding = {"select", 1 << 4},
                          .offer = selects_offer};
