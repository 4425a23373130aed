#include "explore/search/propose.h"

#include "stats/sample.h"

#include <math.h>

/* Screening, and enumeration where there are other kinds of decision too, may each take this part
 * of the room that is left. */
static const double PART_OF_ROOM = 0.6;
/* A neighbour is worth a build if it might be better by this much, at this many deviations. */
static const double WORTHWHILE_GAIN = 0.005;
static const double OPTIMISM = 1.5;

enum {
    LARGEST_BUNDLE = 6,
    MOST_ENUMERATED = 20,
    LASTING_SLICES = 6,
    WANDER_ATTEMPTS = 60
};

Changes *study_without_cses(const Study *study)
{
    Changes *changes = changes_none();
    for (guint i = 0; i < study->offered; i++)
        if (study_decision(study, i)->mask_bit >= 0)
            changes_toggle(&changes, i);
    return changes;
}

static Changes *if_untried(const Proposer *proposer, Changes *wanted)
{
    if (space_has_tried(proposer->space, wanted))
        g_clear_pointer(&wanted, g_bytes_unref);
    return wanted;
}

static const Changes *code_changes(const Proposer *proposer, guint code)
{
    guint experiment = evidence_code(proposer->evidence, code)->experiment;
    return study_experiment(proposer->evidence->study, experiment)->changes;
}

static bool was_in_inert_bundle(const Proposer *proposer, guint decision)
{
    const Evidence *evidence = proposer->evidence;
    for (guint i = 0; i < evidence->code_of->len; i++)
        if (evidence_code_of(evidence, i) == DEFAULT_CODE &&
            changes_has(study_experiment(evidence->study, i)->changes, decision))
            return true;
    return false;
}

/* Most decisions leave a small method's code as it is, and a bundle shows that in one build. So
 * among many methods, each build in a row that changed nothing doubles the next. */
static guint inert_run_size(const Evidence *evidence)
{
    guint size = 1;
    for (guint i = evidence->code_of->len; i > 1 && size < LARGEST_BUNDLE; i--, size *= 2)
        if (evidence_code_of(evidence, i - 1) != DEFAULT_CODE)
            break;
    return size;
}

/* Whether the decision, taken alone, left the code as it was or made none. */
static bool is_inert(const Proposer *proposer, guint decision)
{
    g_autoptr(Changes) alone = g_bytes_new(&decision, sizeof decision);
    int experiment = space_find(proposer->space, alone);
    if (experiment == NO_EXPERIMENT)
        return proposer->among_many && was_in_inert_bundle(proposer, decision);
    if ((guint)experiment >= proposer->evidence->code_of->len)
        return false;
    int code = evidence_code_of(proposer->evidence, experiment);
    return code <= DEFAULT_CODE || evidence_code(proposer->evidence, code)->failed;
}

/* What findings point at comes before all guesses, the largest finding's first. */
static double decision_promise(const Study *study, guint index)
{
    const Decision *decision = study_decision(study, index);
    double found = decision_feature(decision, FEATURE_FINDING);
    return isnan(found) ? decision->impact : 1 + found + decision->impact / 100;
}

static gint by_impact(gconstpointer a, gconstpointer b, gpointer study)
{
    double first = decision_promise(study, *(const guint *)a);
    double second = decision_promise(study, *(const guint *)b);
    return (first < second) - (first > second);
}

/* The default's offers that no experiment has taken yet, likeliest first. Refusing all CSEs at once
 * says little about each, so it does not count. */
static GArray *unscreened(const Study *study, const Changes *without_cses)
{
    g_autofree bool *taken = g_new0(bool, study->decisions->len);
    for (guint i = 0; i < study->experiments->len; i++) {
        const Changes *changes = study_experiment(study, i)->changes;
        guint count;
        const guint *items = changes_items(changes, &count);
        if (count > 1 && g_bytes_equal(changes, without_cses))
            continue;
        for (guint j = 0; j < count; j++)
            taken[items[j]] = true;
    }
    GArray *left = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < study->offered; i++)
        if (!taken[i] && study_decision(study, i)->trust != TRUST_WITHDRAWN)
            g_array_append_val(left, i);
    g_array_sort_with_data(left, by_impact, (gpointer)study);
    return left;
}

/* Without the room to try each decision alone, the likeliest left is joined by the least likely of
 * its stage. A bundle that does well is taken apart by the climb. */
static Changes *bundle(const Proposer *proposer, const GArray *left, guint size)
{
    const Study *study = proposer->evidence->study;
    guint first = g_array_index(left, guint, 0);
    Changes *wanted = g_bytes_new(&first, sizeof first);
    for (guint i = left->len - 1; i > 0 && changes_count(wanted) < size; i--) {
        guint other = g_array_index(left, guint, i);
        if (study_decision(study, other)->stage == study_decision(study, first)->stage &&
            !decision_excludes(study_decision(study, other), study_decision(study, first)))
            space_toggle(proposer->space, &wanted, other);
    }
    return wanted;
}

static Changes *screen(Proposer *proposer, double room)
{
    const Study *study = proposer->evidence->study;
    g_autoptr(Changes) without_cses = study_without_cses(study);
    g_autoptr(GArray) left = unscreened(study, without_cses);
    for (; left->len > 0 && decision_promise(study, g_array_index(left, guint, 0)) > 1;
         g_array_remove_index(left, 0)) {
        Changes *wanted = if_untried(proposer, bundle(proposer, left, 1));
        if (wanted)
            return wanted;
    }
    if (!space_has_tried(proposer->space, without_cses))
        return g_steal_pointer(&without_cses);
    double least = proposer->among_many ? inert_run_size(proposer->evidence) : 1;
    double size = fmin(fmax(left->len / fmax(PART_OF_ROOM * room, 1), least), LARGEST_BUNDLE);
    for (; left->len > 0; g_array_remove_index(left, 0)) {
        Changes *wanted = if_untried(proposer, bundle(proposer, left, (guint)lround(size)));
        if (wanted)
            return wanted;
    }
    return NULL;
}

/* What toggling a decision in some changes is expected to do. */
static Belief toggle_effect(const Proposer *proposer, const Changes *changes, guint decision)
{
    Belief effect = model_effect(proposer->model, decision);
    if (changes_has(changes, decision))
        effect.mean = -effect.mean;
    return effect;
}

/* The decisions that can be toggled in some changes: those on offer, and those already taken. */
static GArray *moves_from(Proposer *proposer, const Changes *changes, GError **error)
{
    const Changes *offers = space_offers(proposer->space, changes, error);
    if (!offers)
        return NULL;
    guint count;
    const guint *items = changes_items(changes, &count);
    GArray *moves = g_array_new(false, false, sizeof(guint));
    g_array_append_vals(moves, items, count);
    items = changes_items(offers, &count);
    for (guint i = 0; i < count; i++)
        if (!changes_has(changes, items[i]))
            g_array_append_val(moves, items[i]);
    return moves;
}

/* First only the moves that the model is sure of, then all that it favours. */
static Changes *combine(Proposer *proposer, const Changes *leader, const GArray *moves)
{
    static const double deviations[] = {1, 0.3};
    for (gsize pass = 0; pass < G_N_ELEMENTS(deviations); pass++) {
        Changes *wanted = g_bytes_ref((Changes *)leader);
        for (guint i = 0; i < moves->len; i++) {
            guint move = g_array_index(moves, guint, i);
            Belief effect = toggle_effect(proposer, leader, move);
            if (effect.mean + deviations[pass] * effect.deviation < 0 &&
                changes_has(wanted, move) == changes_has(leader, move))
                space_toggle(proposer->space, &wanted, move);
        }
        if ((wanted = if_untried(proposer, wanted)))
            return wanted;
    }
    return NULL;
}

/* Multiplying by an odd number permutes the subsets, so that each block holds unlike ones. */
static Changes *enumerate(Proposer *proposer, double room)
{
    const guint64 scramble = 0x9e3779b1;
    const Study *study = proposer->evidence->study;
    g_autoptr(Changes) all = study_without_cses(study);
    guint count;
    const guint *cses = changes_items(all, &count);
    if (count > MOST_ENUMERATED)
        return NULL;
    guint64 subsets = G_GUINT64_CONSTANT(1) << count;
    if (count < study->offered)
        room *= PART_OF_ROOM;
    else
        room += (double)study->experiments->len - (double)proposer->next_subset;
    if ((double)(subsets - proposer->next_subset) > room)
        return NULL;
    for (; proposer->next_subset < subsets; proposer->next_subset++) {
        guint64 subset = proposer->next_subset * scramble;
        Changes *wanted = changes_none();
        for (guint i = 0; i < count; i++)
            if (subset >> i & 1)
                changes_toggle(&wanted, cses[i]);
        if ((wanted = if_untried(proposer, wanted)))
            return wanted;
    }
    return NULL;
}

/* Dropping a change is always worth a build, since the simpler variant may be as good. A decision
 * that was inert may wake up beside others, but is asked last, and only of a leader that has
 * lasted. */
static double move_promise(const Proposer *proposer, const Changes *leader, bool lasting,
                           guint move)
{
    Belief effect = toggle_effect(proposer, leader, move);
    double promise = OPTIMISM * effect.deviation - effect.mean;
    if (changes_has(leader, move))
        return fmax(promise, WORTHWHILE_GAIN);
    if (is_inert(proposer, move))
        return lasting ? WORTHWHILE_GAIN : 0;
    return promise + WORTHWHILE_GAIN * study_decision(proposer->evidence->study, move)->impact;
}

static Changes *climb(Proposer *proposer, const Changes *leader, const GArray *moves)
{
    const Code *code = evidence_code(proposer->evidence, model_leader(proposer->model));
    bool lasting = proposer->evidence->goal == GOAL_SIZE || code->ratios->len >= LASTING_SLICES;
    Changes *best = NULL;
    double best_promise = 0;
    for (guint i = 0; i < moves->len; i++) {
        guint move = g_array_index(moves, guint, i);
        double promise = move_promise(proposer, leader, lasting, move);
        if (promise < WORTHWHILE_GAIN || promise <= best_promise)
            continue;
        Changes *wanted = g_bytes_ref((Changes *)leader);
        space_toggle(proposer->space, &wanted, move);
        if (!(wanted = if_untried(proposer, wanted)))
            continue;
        g_bytes_unref(best);
        best = wanted;
        best_promise = promise;
    }
    return best;
}

static guint move_drawn(Proposer *proposer, const Changes *from, const GArray *moves, double heat)
{
    guint best = 0;
    double best_draw = INFINITY;
    for (guint i = 0; i < moves->len; i++) {
        guint move = g_array_index(moves, guint, i);
        Belief effect = toggle_effect(proposer, from, move);
        double draw = effect.mean + heat * effect.deviation * random_normal(proposer->random);
        if (draw < best_draw) {
            best_draw = draw;
            best = move;
        }
    }
    return best;
}

/* Each attempt that hits a tried variant makes the next bolder and longer. */
static Changes *wander(Proposer *proposer, const Changes *leader, GArray *moves)
{
    for (guint i = moves->len; i-- > 0;) {
        guint move = g_array_index(moves, guint, i);
        if (!changes_has(leader, move) && is_inert(proposer, move))
            g_array_remove_index_fast(moves, i);
    }
    for (int attempt = 0; attempt < WANDER_ATTEMPTS && moves->len > 0; attempt++) {
        Changes *wanted = g_bytes_ref((Changes *)leader);
        for (int steps = g_rand_int_range(proposer->random, 2, 5 + attempt / 8); steps > 0; steps--)
            space_toggle(proposer->space, &wanted,
                         move_drawn(proposer, leader, moves, 2.0 + attempt));
        if ((wanted = if_untried(proposer, wanted)))
            return wanted;
    }
    return NULL;
}

static bool proposed(Proposal *proposal, Source source, Changes *wanted)
{
    *proposal = (Proposal){.source = wanted ? source : SOURCE_NONE, .wanted = wanted};
    return wanted != NULL;
}

static bool likely_ones_are_screened(const Study *study)
{
    g_autoptr(Changes) without_cses = study_without_cses(study);
    g_autoptr(GArray) left = unscreened(study, without_cses);
    return left->len == 0 || decision_promise(study, g_array_index(left, guint, 0)) < BOLD_IMPACT;
}

bool propose_next(Proposer *proposer, double room, Proposal *proposal, GError **error)
{
    Changes *sequel = NULL;
    if (likely_ones_are_screened(proposer->evidence->study) &&
        !follow_next(&proposer->follower, proposer->space, proposer->evidence, room, &sequel,
                     error))
        return false;
    if (proposed(proposal, SOURCE_SCREEN, sequel ? sequel : screen(proposer, room)))
        return true;
    guint code = model_leader(proposer->model);
    if (!evidence_stands_out(proposer->evidence, code))
        code = DEFAULT_CODE;
    const Changes *leader = code_changes(proposer, code);
    g_autoptr(GArray) moves = moves_from(proposer, leader, error);
    if (!moves)
        return false;
    if (evidence_is_coarse(proposer->evidence)) {
        if (code == DEFAULT_CODE ||
            !proposed(proposal, SOURCE_COMBINE, combine(proposer, leader, moves)))
            proposed(proposal, SOURCE_CLIMB, climb(proposer, leader, moves));
        return true;
    }
    if (!proposed(proposal, SOURCE_COMBINE, combine(proposer, leader, moves)) &&
        !proposed(proposal, SOURCE_ENUMERATE, enumerate(proposer, room)) &&
        !proposed(proposal, SOURCE_CLIMB, climb(proposer, leader, moves)) &&
        proposer->wandered_out != code + 1 &&
        !proposed(proposal, SOURCE_WANDER, wander(proposer, leader, moves)))
        proposer->wandered_out = code + 1;
    return true;
}
