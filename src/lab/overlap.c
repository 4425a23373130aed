#include "lab/overlap.h"

#include "host/clock.h"
#include "lab/fresh.h"
#include "run/turns.h"

#include <math.h>
#include <signal.h>

enum {
    WARMING_WAIT_MS = 2,
    PATIENCE_IN_TIMINGS = 20
};

struct Overlap {
    Lab *lab;
    Guard *guard; /* made on first use, when the survey has shown what it can */
    bool uncut;
    bool given_up;
    const char *mishap; /* of the latest pair that was not done, unless the guard objected */
};

typedef struct {
    Overlap *overlap;
    Fresh sides[2];
} Couple;

/* A guarded process has changed nothing, so it has nothing to put away either. Neither its lifetime
 * nor its end says when the program ends by itself. */
static void couple_clear(Couple *couple)
{
    Lab *lab = couple->overlap->lab;
    uint64_t ending_ns = lab->ending_ns;
    for (guint i = 0; i < 2; i++) {
        Trial *trial = couple->sides[i].trial;
        if (trial && couple->overlap->guard && !trial->run->finished)
            target_stop(trial->run->target, SIGKILL, 0);
        if (trial)
            turns_release(trial->run);
        trial_free(trial);
    }
    lab->ending_ns = ending_ns;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Couple, couple_clear)

Overlap *overlap_new(Lab *lab)
{
    Overlap *overlap = g_new0(Overlap, 1);
    overlap->lab = lab;
    return overlap;
}

void overlap_free(Overlap *overlap)
{
    if (overlap)
        guard_free(overlap->guard);
    g_free(overlap);
}

/* A program that is timed whole has no warm work to take turns at. */
static bool overlap_is_wanted(const Overlap *overlap)
{
    const Lab *lab = overlap->lab;
    return lab->options.overlap != OVERLAP_NEVER && !lab->options.untimed &&
           lab->preparation->pace.steady && !overlap->given_up;
}

static bool side_is_well(const Fresh *side)
{
    return side->result->outcome == OUTCOME_OK && !run_is_over(side->trial->run);
}

static bool couple_is_well(const Couple *couple)
{
    return side_is_well(&couple->sides[0]) && side_is_well(&couple->sides[1]) &&
           !guard_objection(couple->overlap->guard);
}

/* Tiering mostly waits for its timers, so two take little longer than one. */
static bool couple_warm_up(Couple *couple, GError **error)
{
    Run *const runs[] = {couple->sides[0].trial->run, couple->sides[1].trial->run};
    bool warm[2] = {false, false};
    while (!(warm[0] && warm[1]) && couple_is_well(couple)) {
        progress_update(couple->overlap->lab->options.progress, PROGRESS_SAME, "confirming");
        guard_check_memory(couple->overlap->guard, runs);
        for (guint i = 0; i < 2; i++) {
            if (!run_step(runs[i], warm[i] ? 0 : WARMING_WAIT_MS, error))
                return false;
            if (!warm[i] && (warm[i] = fresh_is_warm(&couple->sides[i])))
                turns_hold(runs[i]);
        }
    }
    return true;
}

static bool couple_is_superseded(void *data)
{
    const Couple *couple = data;
    return fresh_superseded_at(&couple->sides[0]) || fresh_superseded_at(&couple->sides[1]);
}

static bool couple_take_turns(Couple *couple, double costs[2], GError **error)
{
    Overlap *overlap = couple->overlap;
    const SubjectPace *pace = &overlap->lab->preparation->pace;
    Turns turns = {
        .runs = {couple->sides[0].trial->run, couple->sides[1].trial->run},
        .workers = {couple->sides[0].worker, couple->sides[1].worker},
        .value_ns = pace->value_ns,
        .from_index = pace->warm_values,
        .patience_ns = 5 * NS_PER_SECOND + PATIENCE_IN_TIMINGS * pace->value_ns,
        .random = overlap->lab->random,
        .guard = overlap->guard,
        .spoiled = couple_is_superseded,
        .data = couple,
        .uncut = overlap->uncut,
    };
    bool taken = turns_take(&turns, costs, error);
    overlap->uncut = turns.uncut;
    if (couple_is_superseded(couple))
        overlap->mishap = "the OSR code gave way to Tier1 too soon";
    return taken;
}

/* Code that is amiss in a healthy process has nothing to do with the other. */
static bool side_is_void(const Fresh *side)
{
    return side->result->outcome == OUTCOME_VOID && !side->trial->run->finished;
}

static bool side_has_failed(const Fresh *side)
{
    const Run *run = side->trial->run;
    return run->failed || (run->finished && target_exit(run->target)->status != 0);
}

bool overlap_time(Overlap *overlap, const Variant *const *const sides[2], Measurement results[2],
                  bool *done, GError **error)
{
    Lab *lab = overlap->lab;
    *done = false;
    if (!overlap_is_wanted(overlap))
        return true;
    if (!overlap->guard && lab->options.overlap == OVERLAP_IF_SAFE)
        overlap->guard = guard_new(lab->subject);
    if (guard_objection(overlap->guard))
        return true;
    overlap->mishap = "they failed or ended too soon when two were alive at once";
    g_auto(Couple) couple = {overlap};
    for (guint i = 0; i < 2; i++)
        if (!fresh_begin(&couple.sides[i], lab, overlap->guard, sides[i], &results[i], error))
            return false;
    if (!couple_warm_up(&couple, error))
        return false;
    if (!couple_is_well(&couple)) {
        *done = (side_is_void(&couple.sides[0]) || side_is_void(&couple.sides[1])) &&
                !outcome_is_failure(results[0].outcome) && !outcome_is_failure(results[1].outcome);
        return true;
    }
    double costs[2];
    if (!couple_take_turns(&couple, costs, error))
        return false;
    *done = !isnan(costs[0]) && !side_has_failed(&couple.sides[0]) &&
            !side_has_failed(&couple.sides[1]);
    for (guint i = 0; *done && i < 2; i++) {
        results[i].cost = costs[i];
        trial_check_lines(couple.sides[i].trial, &results[i]);
    }
    return true;
}

void overlap_give_up(Overlap *overlap)
{
    if (!overlap_is_wanted(overlap))
        return;
    overlap->given_up = true;
    const char *objection = guard_objection(overlap->guard);
    doubts_add(overlap->lab->preparation->doubts, "no-overlap",
               "Fresh processes ran one after the other, which is noisier, because %s.%s",
               objection ? objection : overlap->mishap,
               objection ? " If two copies can safely be alive at once, give --overlap." : "");
}
