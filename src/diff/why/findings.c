#include "diff/why/findings.h"

#include <math.h>
#include <string.h>

#include "host/string_list.h"

/* What the same instructions cost on both sides, even if `explain` lists it on one alone. */
static const char *const OF_THE_CODE[] = {"bounds-check", "not-inlined", "division",
                                          "spill",        "zeroing",     "shared-generic",
                                          "copy",         "untiered",    NULL};
/* What is inferred from where samples fall, and often comes with another cause. */
static const char *const SYMPTOMS[] = {"branch", "spill", NULL};
/* What brings those: its guard is mispredicted, and its call takes the loop's registers. */
static const char *const DISPATCHES[] = {"indirect-call", "stale-guard", NULL};

/* `explain` may leave out a finding below this share. */
static const double SURELY_LISTED = 0.05;
/* Only after the line that says that the IL changed. */
static const double SECONDARY_WEIGHT = BASIS_WEIGHT * 0.8;

/* The finding's share in the account. */
static double finding_share(const Inquiry *inquiry, const View *view, const Finding *finding)
{
    const Matching *matching = inquiry->ledger->matching;
    const Twin *twin = matching_twin(matching, finding->method), *own = inquiry->account->twin;
    if (twin == own || (matching_twin(matching, finding->subject) == own &&
                        g_str_equal(finding->kind, "not-inlined")))
        return fmin(finding->share, view->entry->share);
    if (!twin || !twin->is_merged)
        return 0;
    double inlined = 0;
    for (guint i = 0; g_hash_table_contains(view->inlinees, twin) && i < finding->spots->len; i++) {
        const FindingSpot *spot = &g_array_index(finding->spots, FindingSpot, i);
        inlined += fmin(spot->share, shares_get(view->entry->codes, spot->code) +
                                         shares_get(view->entry->bodies, spot->code));
    }
    return fmin(finding->share, inlined + shares_get(view->entry->called, twin));
}

/* Figures in the words are measured, and those in names are the compiler's. */
static bool words_agree(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static bool findings_agree(const Finding *a, const Finding *b, bool in_words)
{
    return g_str_equal(a->kind, b->kind) && (!in_words || words_agree(a->text, b->text));
}

static Weight finding_weigh(const Inquiry *inquiry, const Finding *finding, bool in_words)
{
    double shares[SIDES][MOST_TAKES] = {0};

    for (guint take = 0; take < inquiry->ledger->takes->count; take++) {
        for (Side side = 0; side < SIDES; side++) {
            const Explanation *explanation = inquiry->explanations[side][take];
            for (guint i = 0; i < explanation->findings->len; i++) {
                const Finding *other = explanation_finding(explanation, i);
                if (findings_agree(finding, other, in_words))
                    shares[side][take] +=
                        finding_share(inquiry, &inquiry->views[side][take], other);
            }
        }
    }
    return inquiry_weigh(inquiry, shares);
}

static bool count_grew(const Inquiry *inquiry, guint (*count)(const View *))
{
    for (guint take = 0; take < inquiry->ledger->takes->count; take++)
        if (count(&inquiry->views[inquiry->dear][take]) <=
            count(&inquiry->views[inquiry->cheap][take]))
            return false;
    return true;
}

/* Whether the cheap side really lacks the cost, as opposed to having too little of it to list. */
static bool finding_is_borne_out(const Inquiry *inquiry, const Finding *finding, bool is_new)
{
    if (g_str_equal(finding->kind, "bounds-check"))
        return count_grew(inquiry, view_bounds_checks);
    if (!inquiry->is_same_code || inquiry->method->basis == BASIS_IL)
        return true;
    if (string_matches_any(finding->kind, OF_THE_CODE))
        return false;
    double share = finding_share(inquiry, &inquiry->views[inquiry->dear][0], finding);
    double of_account = share / inquiry->views[inquiry->dear][0].entry->share;
    return !is_new || of_account * inquiry->views[inquiry->cheap][0].entry->share >= SURELY_LISTED;
}

static bool inline_is_lost(const Inquiry *inquiry, const Finding *finding)
{
    const Twin *callee = matching_twin(inquiry->ledger->matching, finding->subject);
    return g_str_equal(finding->kind, "not-inlined") &&
           (callee == inquiry->account->twin ? inquiry->views[inquiry->cheap][0].is_inlined
                                             : inquiry_inlines(inquiry, inquiry->cheap, callee));
}

static const char *finding_words(const Inquiry *inquiry, const Finding *finding, bool is_new)
{
    static const char refused[] = " is not inlined";
    Difference *difference = inquiry->difference;
    bool came = inquiry->dear == SIDE_NEW;
    const char *verb = strstr(finding->text, refused);
    if (verb && inline_is_lost(inquiry, finding))
        return difference_text(difference, "%.*s is %s inlined%s", (int)(verb - finding->text),
                               finding->text, came ? "no longer" : "now",
                               came ? verb + strlen(refused) : ".");
    if (g_str_equal(finding->kind, "bounds-check"))
        return came ? "A bounds check is now in the loop." : "A bounds check has left the loop.";
    return difference_text(difference, "%s: %s",
                           is_new ? (came ? "New" : "Gone") : (came ? "More" : "Less"),
                           finding->text);
}

static void finding_consider(Inquiry *inquiry, const Finding *finding)
{
    Weight own = finding_weigh(inquiry, finding, true);
    /* A line that names another type or callee than before is no larger for that. */
    double weight = fmin(own.excess, finding_weigh(inquiry, finding, false).whole);
    if (weight < LEAST_WEIGHT || !finding_is_borne_out(inquiry, finding, own.is_new))
        return;
    /* New work has checks and calls of its own, which are not why it takes time. */
    bool is_new_work =
        inquiry->method->basis == BASIS_IL && string_matches_any(finding->kind, OF_THE_CODE) &&
        (g_str_equal(finding->kind, "not-inlined") ? !inline_is_lost(inquiry, finding)
                                                   : count_grew(inquiry, view_loops));
    if (is_new_work)
        weight = fmin(weight, SECONDARY_WEIGHT);
    else if (string_matches_any(finding->kind, SYMPTOMS))
        weight /= 2;
    else if (inline_is_lost(inquiry, finding) || g_str_equal(finding->kind, "bounds-check"))
        /* These also cost what the JIT no longer does around them, which no sample shows. */
        weight = fmin(2 * weight, 1);
    /* Too few of its samples to rank it by: the instructions decide, in causes.c. */
    if (!is_new_work && weight <= BASIS_WEIGHT && g_str_equal(finding->kind, "bounds-check"))
        return;
    bool came = inquiry->dear == SIDE_NEW;
    inquiry_add(inquiry, (Change){finding->kind, finding_words(inquiry, finding, own.is_new),
                                  came ? finding->remedy : NULL, finding->evidence, finding->file,
                                  finding->source, finding->line, inquiry->dear, weight});
}

static void symptoms_credit(GArray *changes)
{
    Change *dispatch = NULL;
    double symptoms = 0;
    for (guint i = 0; i < changes->len; i++) {
        Change *change = &g_array_index(changes, Change, i);
        if (string_matches_any(change->kind, SYMPTOMS))
            symptoms += change->weight;
        else if (string_matches_any(change->kind, DISPATCHES) &&
                 (!dispatch || change->weight > dispatch->weight))
            dispatch = change;
    }
    if (dispatch)
        dispatch->weight = fmin(dispatch->weight + symptoms, 1);
}

void findings_compare(Inquiry *inquiry)
{
    const Explanation *explanation = inquiry->explanations[inquiry->dear][0];
    const View *view = &inquiry->views[inquiry->dear][0];
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (guint i = 0; i < explanation->findings->len; i++) {
        const Finding *finding = explanation_finding(explanation, i);
        /* Callees are compared from the samples, since `explain` lists only the largest. */
        bool is_spent =
            g_str_equal(finding->kind, "callee") || finding_share(inquiry, view, finding) == 0;
        for (guint other = 0; !is_spent && other < seen->len; other++)
            is_spent = findings_agree(finding, seen->pdata[other], true);
        if (is_spent)
            continue;
        g_ptr_array_add(seen, (void *)finding);
        finding_consider(inquiry, finding);
    }
    symptoms_credit(inquiry->method->changes);
}
