#include "explore/search/follow.h"

/* The logarithm of a ratio, from which a change is not worth following. */
static const double PLAINLY_WORSE = 0.05;

enum {
    SEQUELS = 2, /* for each variant that is followed */
    LONGEST_CHAIN = 4
};

static bool is_bold(const Decision *decision)
{
    return decision->stage == STAGE_SHAPE && !decision->by_default &&
           decision->trust == TRUST_SAFE && decision->impact >= BOLD_IMPACT;
}

/* NO_CODE if it was not built, or made none. */
static int code_of(const Space *space, const Evidence *evidence, const Changes *changes)
{
    int experiment = space_find(space, changes);
    if (experiment == NO_EXPERIMENT || (guint)experiment >= evidence->code_of->len)
        return NO_CODE;
    return evidence_code_of(evidence, experiment);
}

/* The variant at the follower's place if it is a chain of bold changes, or else NULL. */
static Changes *chain_at(const Study *study, guint place)
{
    if (place < study->offered)
        return is_bold(study_decision(study, place)) ? g_bytes_new(&place, sizeof place) : NULL;
    Changes *changes = study_experiment(study, place - study->offered)->changes;
    guint count;
    const guint *items = changes_items(changes, &count);
    for (guint i = 0; i < count; i++)
        if (!is_bold(study_decision(study, items[i])))
            return NULL;
    return count > 1 && count < LONGEST_CHAIN ? g_bytes_ref(changes) : NULL;
}

/* One that only gives the code of an earlier experiment has nothing to add. */
static bool is_promising(const Space *space, const Evidence *evidence, const Changes *chain)
{
    int experiment = space_find(space, chain), code = code_of(space, evidence, chain);
    if (experiment == NO_EXPERIMENT)
        return true;
    if (code <= DEFAULT_CODE || evidence_code(evidence, code)->failed ||
        evidence_code(evidence, code)->experiment != (guint)experiment)
        return false;
    Estimate estimate = evidence_estimate(evidence, code);
    return estimate.count == 0 || estimate.value < PLAINLY_WORSE * evidence->scale;
}

/* Whether screening could not have shown what the decision does. */
static bool is_sequel(const Space *space, const Evidence *evidence, guint decision)
{
    g_autoptr(Changes) alone = g_bytes_new(&decision, sizeof decision);
    return is_bold(study_decision(evidence->study, decision)) &&
           (decision >= evidence->study->offered ||
            code_of(space, evidence, alone) <= DEFAULT_CODE);
}

/* What only a change has uncovered comes first. */
static gint by_promise(gconstpointer a, gconstpointer b, gpointer data)
{
    const Study *study = data;
    guint first = *(const guint *)a, second = *(const guint *)b;
    double one = study_decision(study, first)->impact + (first >= study->offered);
    double other = study_decision(study, second)->impact + (second >= study->offered);
    return (one < other) - (one > other);
}

static Changes *sequel_untried(const Space *space, const Evidence *evidence, const Changes *chain,
                               const Changes *offers)
{
    guint count;
    const guint *items = changes_items(offers, &count);
    g_autoptr(GArray) sequels = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < count; i++)
        if (!changes_has(chain, items[i]) && is_sequel(space, evidence, items[i]))
            g_array_append_val(sequels, items[i]);
    g_array_sort_with_data(sequels, by_promise, (gpointer)evidence->study);
    for (guint i = 0; i < MIN(sequels->len, SEQUELS); i++) {
        g_autoptr(Changes) wanted = g_bytes_ref((Changes *)chain);
        space_toggle(space, &wanted, g_array_index(sequels, guint, i));
        if (!space_has_tried(space, wanted))
            return g_steal_pointer(&wanted);
    }
    return NULL;
}

bool follow_next(Follower *follower, Space *space, const Evidence *evidence, double room,
                 Changes **wanted, GError **error)
{
    const Study *study = evidence->study;
    *wanted = NULL;
    for (; follower->next < study->offered + study->experiments->len && follower->proposals < room;
         follower->next++) {
        g_autoptr(Changes) chain = chain_at(study, follower->next);
        if (!chain || !is_promising(space, evidence, chain))
            continue;
        const Changes *offers = space_offers(space, chain, error);
        if (!offers)
            return false;
        if ((*wanted = sequel_untried(space, evidence, chain, offers))) {
            follower->proposals++;
            break;
        }
    }
    return true;
}
