#include "explore/search/search.h"

#include "explore/search/nominee.h"
#include "explore/search/propose.h"
#include "explore/search/race.h"

#include <math.h>

/* The last part of a run builds nothing new while there are contenders to tell apart. */
static const double FINAL_RACE = 0.2;
/* A gain this large is plain. The search then ends once this part of its time has brought no
 * better. */
static const double PLAIN_GAIN = 0.1;
static const double PATIENCE = 0.25;

enum {
    NEW_IN_A_BLOCK = 4,
    NEW_WHILE_WANDERING = 3,
    /* Many builds give no new code. After this many, what there is gets timed. */
    BUILDS_FOR_A_BLOCK = 12,
    FINAL_BLOCKS = 4,
    /* With time for fewer slices than this, none are spent on the report's sake until the end. */
    AMPLE_SLICES = 300,
    /* Proposals in a row that brought no new code, after which wandering is given up. */
    MOST_BARREN = 80,
    MOST_EXPERIMENTS = 20000,
};

struct Search {
    Trials *trials;
    guint index;
    Study *study;
    Goal goal;
    Space *space;
    Evidence *evidence;
    Model *model;
    Race *race;
    Proposer proposer;
    Source source; /* of the latest proposal */
    guint barren;
    guint company;      /* the searches that share its time, with itself */
    double record;      /* the best that a leader has been believed to be */
    double record_time; /* when that last improved */
    double patience;    /* seconds */
    bool finished;
};

Search *search_open(Trials *trials, guint study, guint kinds, GError **error)
{
    g_autoptr(Search) search = g_new(Search, 1);
    *search = (Search){
        .trials = trials,
        .index = study,
        .study = exploration_study(trials->exploration, study),
        .goal = trials->exploration->goal,
        .space = space_open(trials, study, kinds, error),
    };
    if (!search->space)
        return NULL;
    search->evidence = evidence_new(search->study, search->goal);
    search->evidence->searching = true;
    evidence_update(search->evidence);
    search->model = model_new(search->evidence);
    search->race = race_new(trials, study, search->evidence, search->model);
    search->proposer =
        (Proposer){search->space, search->evidence, search->model, trials->random,
                   ((const WorkloadMethod *)trials->workload->methods->pdata[study])->joins};
    return g_steal_pointer(&search);
}

void search_free(Search *search)
{
    if (!search)
        return;
    race_free(search->race);
    model_free(search->model);
    evidence_free(search->evidence);
    space_free(search->space);
    g_free(search);
}

static double search_time_left(const Search *search, double deadline)
{
    return deadline - trials_now(search->trials);
}

static double slice_seconds(const Search *search)
{
    const Trials *trials = search->trials;
    if (search->goal == GOAL_SIZE)
        return 0;
    return pace_seconds(trials->slices.count > 1 ? trials->slices : trials->builds);
}

/* How many variants fit: each takes a build, and its part of a block if its code is new. */
static double search_room(const Search *search, double deadline)
{
    if (search->trials->builds.count < 2)
        return INFINITY;
    double novel = (search->evidence->codes->len + 1.0) / (search->study->experiments->len + 1.0);
    double slices = novel * (BLOCK_CODES + 1) / NEW_IN_A_BLOCK;
    return search_time_left(search, deadline) /
           (search->company * pace_seconds(search->trials->builds) +
            slices * slice_seconds(search));
}

static bool search_build_one(Search *search, double deadline, GError **error)
{
    Proposal proposal = {.source = SOURCE_NONE};
    guint codes = search->evidence->codes->len;
    if (search->study->experiments->len < MOST_EXPERIMENTS &&
        !propose_next(&search->proposer, search_room(search, deadline), &proposal, error))
        return false;
    g_autoptr(Changes) wanted = proposal.wanted;
    bool given_up = proposal.source == SOURCE_WANDER && search->barren >= MOST_BARREN;
    search->source = given_up ? SOURCE_NONE : proposal.source;
    if (search->source != SOURCE_NONE && !space_try(search->space, wanted, error))
        return false;
    evidence_update(search->evidence);
    if (search->evidence->codes->len > codes)
        search->barren = 0;
    else if (search->source == SOURCE_WANDER)
        search->barren++;
    return true;
}

/* Builds until the block has its part of new codes. */
static bool search_add_new(Search *search, Block *block, double deadline, GError **error)
{
    for (guint builds = 0;; builds++) {
        guint limit = search->source == SOURCE_WANDER ? NEW_WHILE_WANDERING : NEW_IN_A_BLOCK;
        race_add_new(search->race, block, BLOCK_CODES);
        if (block->count >= limit || builds == BUILDS_FOR_A_BLOCK ||
            search_time_left(search, deadline) <= 0)
            return true;
        if (!search_build_one(search, deadline, error))
            return false;
        if (search->source == SOURCE_NONE)
            return true;
    }
}

static bool search_fill_block(Search *search, Block *block, double building_ends, double deadline,
                              GError **error)
{
    if (!search_add_new(search, block, building_ends, error))
        return false;
    bool ample = search_time_left(search, deadline) > AMPLE_SLICES * slice_seconds(search);
    if (ample || search->source != SOURCE_SCREEN)
        race_add_thin(search->race, block, MIN(block->count + 1, BLOCK_CODES), false);
    race_add_contenders(search->race, block, BLOCK_CODES);
    race_add_thin(search->race, block, BLOCK_CODES, false);
    if (block->count == 0 && !search_add_new(search, block, deadline, error))
        return false;
    if (ample || block->count == 0)
        race_add_thin(search->race, block, BLOCK_CODES, true);
    return true;
}

static bool search_plan_block(Search *search, Block *block, double seconds, double deadline,
                              GError **error)
{
    double final_blocks = FINAL_BLOCKS * (BLOCK_CODES + 1) * slice_seconds(search);
    double building_ends =
        deadline - CLAMP(final_blocks, FINAL_RACE * seconds, 2 * FINAL_RACE * seconds);
    *block = (Block){0};
    if (!search_fill_block(search, block, building_ends, deadline, error))
        return false;
    search->finished = block->count == 0 && search->source == SOURCE_NONE;
    return true;
}

static bool searches_step_speed(Search *const *searches, guint count, double seconds,
                                double deadline, GError **error)
{
    Race *races[MOST_TOGETHER];
    Block blocks[MOST_TOGETHER];
    guint racing = 0;
    for (guint i = 0; i < count; i++) {
        if (!search_plan_block(searches[i], &blocks[racing], seconds, deadline, error))
            return false;
        if (blocks[racing].count > 0)
            races[racing++] = searches[i]->race;
    }
    double fit = search_time_left(searches[0], deadline) / slice_seconds(searches[0]);
    for (guint i = 0; i < racing; i++)
        if (fit < blocks[i].count + 1)
            blocks[i].count = MIN(blocks[i].count, (guint)fmax(fit - 1, 1));
    if (racing > 0 && !race_run(races, blocks, racing, error))
        return false;
    for (guint i = 0; i < count; i++) {
        evidence_update(searches[i]->evidence);
        searches[i]->finished |= race_is_given_up(searches[i]->race);
    }
    return true;
}

static bool search_step_size(Search *search, double deadline, GError **error)
{
    if (!search_build_one(search, deadline, error))
        return false;
    search->finished = search->source == SOURCE_NONE;
    return true;
}

/* Among codes that all hold the same large gain the lead keeps changing hands, and each new leader
 * has new neighbours. So patience also ends a climb, though never a screening or an enumeration. */
static void search_check_patience(Search *search)
{
    Belief leader = model_code(search->model, model_leader(search->model));
    double now = trials_now(search->trials), bound = leader.mean + 2 * leader.deviation;
    if (bound < search->record - fmax(goal_least_gain(search->goal), 2 * leader.deviation)) {
        search->record = bound;
        search->record_time = now;
    }
    bool plain = search->goal == GOAL_SIZE || bound * search->evidence->scale < -PLAIN_GAIN;
    bool open_ended = search->source != SOURCE_SCREEN && search->source != SOURCE_ENUMERATE;
    if (plain && open_ended && now - search->record_time > search->patience)
        search->finished = true;
}

void search_review(Search *search)
{
    guint leader = search->patience > 0 ? model_leader(search->model) : DEFAULT_CODE;
    evidence_update(search->evidence);
    if (evidence_code(search->evidence, leader)->barred) {
        model_update(search->model);
        search->finished = false;
        search->record = 0;
        search->record_time = trials_now(search->trials);
    }
}

static void search_begin(Search *search, double seconds)
{
    if (search->patience == 0) {
        search->patience = PATIENCE * seconds;
        search->record_time = trials_now(search->trials);
    }
}

/* Those that still have something to learn, and can learn it in company. */
static guint searches_active(Search *const *searches, guint count, Search **active)
{
    guint found = 0;
    for (guint i = 0; i < count; i++) {
        const Search *search = searches[i];
        const WorkloadMethod *method = search->trials->workload->methods->pdata[search->index];
        if (!search->finished && (count == 1 || method->joins))
            active[found++] = searches[i];
    }
    for (guint i = 0; i < found; i++)
        active[i]->company = found;
    return found;
}

bool search_run_together(Search *const *searches, guint count, double deadline, GError **error)
{
    double seconds = search_time_left(searches[0], deadline);
    for (guint i = 0; i < count; i++)
        search_begin(searches[i], seconds);
    Search *active[MOST_TOGETHER];
    for (guint found; search_time_left(searches[0], deadline) > 0 &&
                      (found = searches_active(searches, count, active));) {
        if (!(active[0]->goal == GOAL_SIZE
                  ? search_step_size(active[0], deadline, error)
                  : searches_step_speed(active, found, seconds, deadline, error)))
            return false;
        for (guint i = 0; i < found; i++) {
            model_update(active[i]->model);
            search_check_patience(active[i]);
        }
    }
    return true;
}

bool search_run(Search *search, double deadline, GError **error)
{
    return search_run_together(&search, 1, deadline, error);
}

bool search_is_finished(const Search *search)
{
    return search->finished;
}

int search_nominee(const Search *search)
{
    return nominee_choose(search->trials->exploration, search->index, search->evidence,
                          search->model);
}

double search_nominee_weight(const Search *search)
{
    return nominee_weight(search->evidence, search_nominee(search));
}

void search_dismiss(Search *search, guint experiment)
{
    evidence_code(search->evidence, evidence_code_of(search->evidence, experiment))->dismissed =
        true;
}

bool search_build(Search *search, const Changes *changes, int *experiment, GError **error)
{
    if (!space_has_tried(search->space, changes) && !space_try(search->space, changes, error))
        return false;
    evidence_update(search->evidence);
    *experiment = space_find(search->space, changes);
    return true;
}

bool search_time(Search *search, const int *experiments, guint count, double *logarithms,
                 GError **error)
{
    Block block = {0};
    guint before[BLOCK_CODES][GAUGE_COUNT];
    for (guint i = 0; i < count; i++) {
        guint code = evidence_code_of(search->evidence, experiments[i]);
        for (Gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
            before[i][gauge] = evidence_code(search->evidence, code)->series[gauge]->len;
        if (code != DEFAULT_CODE && search->goal == GOAL_SPEED)
            block.codes[block.count++] = code;
    }
    if (block.count > 0 && !race_run(&search->race, &block, 1, error))
        return false;
    evidence_update(search->evidence);
    model_update(search->model);
    for (guint i = 0; i < count; i++) {
        guint code = evidence_code_of(search->evidence, experiments[i]);
        const GArray *ratios = evidence_code(search->evidence, code)->ratios;
        guint latest = before[i][evidence_code(search->evidence, code)->gauge];
        if (code == DEFAULT_CODE || search->goal == GOAL_SIZE)
            logarithms[i] = evidence_estimate(search->evidence, code).value;
        else
            logarithms[i] = ratios->len > latest ? g_array_index(ratios, double, latest) : NAN;
    }
    return true;
}

Belief search_effect(const Search *search, guint decision)
{
    Belief effect = model_effect(search->model, decision);
    double scale = search->evidence->scale;
    return (Belief){effect.mean * scale, effect.deviation * scale};
}

Estimate search_difference(const Search *search, int with, int without)
{
    const Evidence *evidence = search->evidence;
    Estimate first = evidence_estimate(evidence, evidence_code_of(evidence, with));
    Estimate second = evidence_estimate(evidence, evidence_code_of(evidence, without));
    return (Estimate){.value = first.value - second.value,
                      .error = hypot(first.error, second.error),
                      .freedom = MIN(first.freedom, second.freedom),
                      .count = first.count};
}
