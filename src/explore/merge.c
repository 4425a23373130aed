/* Copies number their rows independently, so rows are matched by what they hold. A block or a pair
 * stays whole, and so compares only timings of one moment. Of those that are exactly alike, the
 * larger number is kept: none is ever counted twice.
 *
 * The chance of a false win stays as it was. The other copy's nominees come after ours, with less
 * of the error to spend; pairs of one nominee are pooled; and every win is judged again. */
#include "explore/merge.h"

#include "explore/confirm.h"
#include "explore/storage.h"

#include <string.h>

typedef struct {
    Exploration *into;
    const Exploration *from;
    Store *source;     /* of `from`, for its listings; NULL if they are not wanted */
    GPtrArray *places; /* for each study, a GArray (guint) of where its experiments went */
    guint added;       /* observations */
} Join;

static guint decision_place(Study *study, const Decision *decision)
{
    guint number = 0;
    while (number < study->decisions->len &&
           !g_str_equal(study_decision(study, number)->fingerprint, decision->fingerprint))
        number++;
    if (number == study->decisions->len)
        g_ptr_array_add(study->decisions, decision_copy(decision));
    return number;
}

static Changes *changes_renumber(Study *into, const Study *from, const Changes *changes)
{
    guint count;
    const guint *items = changes_items(changes, &count);
    Changes *renumbered = changes_none();
    for (guint i = 0; i < count; i++)
        changes_toggle(&renumbered, decision_place(into, study_decision(from, items[i])));
    return renumbered;
}

/* Code that one copy got counts, and so does harm that one copy saw. */
static void experiment_join(Join *join, guint study, Experiment *ours, const Experiment *theirs)
{
    bool gains_code = !ours->code_hash && theirs->code_hash;
    bool takes_outcome = ours->outcome <= OUTCOME_VOID &&
                         (gains_code || !ours->variant || theirs->outcome > OUTCOME_VOID);
    join->added += gains_code || takes_outcome;
    if (takes_outcome)
        experiment_fail(ours, theirs->outcome, theirs->detail);
    if (gains_code || !ours->variant) {
        g_free(ours->variant);
        ours->variant = g_strdup(theirs->variant);
        ours->code_hash = theirs->code_hash;
        ours->code_size = theirs->code_size;
        ours->num_cse = theirs->num_cse;
        ours->perf_score = theirs->perf_score;
        ours->saved = false;
    }
    if (gains_code && join->source)
        ours->listing =
            exploration_load_listing(join->source, join->from->id, study, ours->code_hash, NULL);
}

static GArray *experiments_join(Join *join, guint study)
{
    Study *into = exploration_study(join->into, study);
    const Study *from = exploration_study(join->from, study);
    g_autoptr(GHashTable) known = changes_table_new();
    for (guint i = 0; i < into->experiments->len; i++)
        g_hash_table_insert(known, g_bytes_ref(study_experiment(into, i)->changes),
                            GUINT_TO_POINTER(i));
    GArray *places = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < from->experiments->len; i++) {
        const Experiment *theirs = study_experiment(from, i);
        g_autoptr(Changes) changes = changes_renumber(into, from, theirs->changes);
        void *found = GUINT_TO_POINTER(into->experiments->len);
        if (!g_hash_table_contains(known, changes))
            g_array_append_vals(into->experiments, &(Experiment){g_bytes_ref(changes)}, 1);
        else
            found = g_hash_table_lookup(known, changes);
        guint place = GPOINTER_TO_UINT(found);
        experiment_join(join, study, study_experiment(into, place), theirs);
        g_array_append_val(places, place);
    }
    return places;
}

/* A bag counts things by their text. Takes the text, and returns the new count. */
static int bag_add(GHashTable *bag, char *text, int change)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(bag, text)) + change;
    g_hash_table_insert(bag, text, GINT_TO_POINTER(count));
    return count;
}

/* The text of the block at `*at`, which moves on to the next. `places` may be NULL. */
static char *block_text(const GArray *slices, const GArray *places, guint *at)
{
    GString *text = g_string_new(NULL);
    guint block = g_array_index(slices, Slice, *at).block;
    for (; *at < slices->len && g_array_index(slices, Slice, *at).block == block; ++*at) {
        const Slice *slice = &g_array_index(slices, Slice, *at);
        guint place = places ? g_array_index(places, guint, slice->experiment) : slice->experiment;
        g_string_append_printf(text, "%u %a %u/%u ", place, slice->cost, slice->samples.own,
                               slice->samples.total);
    }
    return g_string_free(text, false);
}

static void slices_join(Join *join, GArray *into, const GArray *from, const GArray *places)
{
    g_autoptr(GHashTable) bag = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint at = 0; at < into->len;)
        bag_add(bag, block_text(into, NULL, &at), 1);
    for (guint start = 0, end = 0; start < from->len; start = end) {
        if (bag_add(bag, block_text(from, places, &end), -1) >= 0)
            continue;
        guint block = into->len ? g_array_index(into, Slice, into->len - 1).block + 1 : 0;
        for (guint i = start; i < end; i++, join->added++) {
            const Slice *slice = &g_array_index(from, Slice, i);
            Slice moved = {block, g_array_index(places, guint, slice->experiment), slice->cost,
                           slice->samples};
            g_array_append_val(into, moved);
        }
    }
}

static char *pair_text(const Pair *pair)
{
    return g_strdup_printf("%a %a %a", pair->default_cost, pair->variant_cost, pair->seconds);
}

static void confirmation_join(Join *join, Confirmation *ours, const Confirmation *theirs)
{
    g_autoptr(GHashTable) bag = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < ours->pairs->len; i++)
        bag_add(bag, pair_text(&g_array_index(ours->pairs, Pair, i)), 1);
    for (guint i = 0; i < theirs->pairs->len; i++) {
        const Pair *pair = &g_array_index(theirs->pairs, Pair, i);
        if (bag_add(bag, pair_text(pair), -1) < 0) {
            g_array_append_vals(ours->pairs, pair, 1);
            join->added += 2;
        }
    }
    ours->voids = MAX(ours->voids, theirs->voids);
    ours->planned_look = ours->planned_look ? ours->planned_look : theirs->planned_look;
    if (theirs->state > ours->state) {
        ours->state = theirs->state;
        g_free(ours->detail);
        ours->detail = g_strdup(theirs->detail);
    }
}

static void confirmations_join(Join *join)
{
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    g_ptr_array_extend(unmatched, join->into->confirmations, NULL, NULL);
    guint studies = join->places->len;
    g_autofree int *nominees = g_new(int, studies);
    for (guint i = 0; i < join->from->confirmations->len; i++) {
        const Confirmation *theirs = join->from->confirmations->pdata[i];
        for (guint study = 0; study < studies; study++) {
            int number = confirmation_experiment(theirs, study);
            const GArray *places = join->places->pdata[study];
            nominees[study] =
                number == NO_EXPERIMENT ? number : (int)g_array_index(places, guint, number);
        }
        guint at = 0;
        while (at < unmatched->len &&
               memcmp(((Confirmation *)unmatched->pdata[at])->experiments->data, nominees,
                      studies * sizeof(int)) != 0)
            at++;
        Confirmation *ours = at < unmatched->len ? g_ptr_array_remove_index(unmatched, at)
                                                 : exploration_add_confirmation(join->into);
        memcpy(ours->experiments->data, nominees, studies * sizeof(int));
        confirmation_join(join, ours, theirs);
    }
}

/* Returns how many observations `into` has gained. */
static guint exploration_join(Exploration *into, const Exploration *from, Store *source)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Join join = {into, from, source, places};
    for (guint i = 0; i < from->studies->len; i++) {
        Study *ours = exploration_study(into, i);
        const Study *theirs = exploration_study(from, i);
        g_ptr_array_add(places, experiments_join(&join, i));
        slices_join(&join, ours->slices, theirs->slices, places->pdata[i]);
        doubts_merge(ours->method->doubts, theirs->method->doubts);
    }
    confirmations_join(&join);
    doubts_merge(into->doubts, from->doubts);
    into->trials += join.added;
    into->budget = MAX(into->budget, from->budget);
    into->spent = MAX(into->spent, from->spent);
    into->family = MAX(into->family, from->family);
    exploration_review_wins(into);
    if (g_strcmp0(into->inputs, from->inputs) != 0) {
        g_autofree char *ours = into->inputs;
        into->inputs =
            ours && from->inputs ? g_strconcat(ours, "\n", from->inputs, NULL) : g_strdup("{}");
        into->inputs_saved = false;
    }
    return join.added;
}

/* Each survey pins a profile of its own, and measures shares of its own. */
static bool share_a_survey(const Exploration *a, const Exploration *b)
{
    for (guint i = 0; i < a->studies->len && a->studies->len == b->studies->len; i++) {
        const WorkloadMethod *ours = exploration_study(a, i)->method;
        const WorkloadMethod *theirs = exploration_study(b, i)->method;
        if (!g_str_equal(ours->identity, theirs->identity) || ours->share != theirs->share)
            return false;
    }
    return a->studies->len == b->studies->len;
}

/* A failure to load or to save stays in the store's transaction. */
static Reconciled reconcile(Store *store, gint64 id, Store *other, gint64 other_id)
{
    g_autoptr(Exploration) ours = exploration_load(store, id, LOAD_TO_RESUME, NULL);
    g_autoptr(Exploration) theirs = exploration_load(other, other_id, LOAD_TO_RESUME, NULL);
    g_autoptr(Exploration) spare = exploration_load(other, other_id, LOAD_TO_REPORT, NULL);
    if (!ours || !theirs || !spare)
        return COPY_BEHIND;
    if (ours->studies->len == 0 || theirs->studies->len == 0)
        return ours->studies->len ? COPY_BEHIND : theirs->studies->len ? COPY_AHEAD : COPY_LEVEL;
    if (!share_a_survey(ours, theirs))
        return COPY_UNRELATED;
    bool we_have_more = exploration_join(spare, ours, NULL) > 0;
    if (exploration_join(ours, theirs, other) == 0)
        return we_have_more ? COPY_BEHIND : COPY_LEVEL;
    if (!we_have_more)
        return COPY_AHEAD;
    exploration_save(store, ours, NULL);
    return COPY_JOINED;
}

bool explorations_merge(Store *store, const char *other_folder, const char *key,
                        MergeCounts *counts, GError **error)
{
    return store_merge(store, other_folder, key, reconcile, counts, error);
}
