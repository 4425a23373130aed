/* The rules travel in the environment, so the method is steered from its first compilation.
 *
 * A program that yields timings steadily is stopped after a window of them. The window is a range
 * of their indexes, so that all processes are timed on the same pieces of work. One that is not
 * warm by then moves the window on, for itself and for those after it. Any other program runs to
 * its end. */
#include "lab/fresh.h"

#include "host/clock.h"

#include <math.h>

#define WINDOW_NS (150 * NS_PER_MS)
#define SETTLE_MARGIN_NS (15 * NS_PER_MS)

enum {
    WINDOW_TIMINGS = 3,
    MARGIN_PARTS = 8, /* the window moves on by one more, so that it seldom has to */
};

typedef struct {
    Trial *trial;
    const Variant *const *variants;
    Measurement *result;
} Fresh;

static guint method_count(const Fresh *fresh)
{
    return fresh->trial->lab->preparation->methods->len;
}

/* A steered method that has not reached its tier, or NULL. */
static const HotMethod *still_awaited(const Fresh *fresh)
{
    for (guint i = 0; i < method_count(fresh); i++)
        if (fresh->variants[i] && !trial_code(fresh->trial, i))
            return lab_method(fresh->trial->lab, i);
    return NULL;
}

static bool all_applied(const Fresh *fresh)
{
    for (guint i = 0; i < method_count(fresh); i++)
        if (fresh->variants[i] && !build_check_applied(fresh->trial, trial_code(fresh->trial, i),
                                                       fresh->variants[i], fresh->result))
            return false;
    return true;
}

static bool await_code(const Fresh *fresh, GError **error)
{
    Trial *trial = fresh->trial;
    for (const HotMethod *awaited; (awaited = still_awaited(fresh));) {
        if (trial_went_wrong(trial, fresh->result))
            return true;
        bool late = clock_now_ns() - trial->run->start_ns > lab_optimise_patience_ns(trial->lab);
        /* A program that is silent as well may be hung, which is a finding. */
        bool alive = trial->run->timings.count || lab_is_silent(trial->lab);
        if (trial->run->finished || (late && alive))
            return measurement_fail(fresh->result, OUTCOME_VOID, "the method never reached %s: %s",
                                    tier_name(awaited->tier), awaited->name);
        if (!trial_step(trial, error))
            return false;
    }
    all_applied(fresh);
    return true;
}

/* When OSR code under test gave way to a higher tier, or 0. */
static uint64_t superseded_at(const Fresh *fresh)
{
    for (guint i = 0; i < method_count(fresh); i++) {
        bool osr = fresh->variants[i] && lab_method(fresh->trial->lab, i)->tier == TIER_OSR;
        const CodeVersion *successor = osr ? trial_code_in_tier(fresh->trial, i, TIER_1) : NULL;
        if (successor)
            return successor->load_time;
    }
    return 0;
}

bool fresh_warm_up(Trial *trial, Measurement *result, uint64_t *warm_index, GError **error)
{
    if (!run_step(trial->run, 0, error))
        return false;
    const SubjectPace *pace = &trial->lab->preparation->pace;
    Window settled = {clock_now_ns() + pace->settle_ns + SETTLE_MARGIN_NS};
    Selection warm;
    while ((warm = timing_log_select(&trial->run->timings, settled)).length == 0 &&
           !trial_went_wrong(trial, result) && !trial->run->finished)
        if (!trial_step(trial, error))
            return false;
    *warm_index = warm.length ? warm.first->index : trial->run->timings.count;
    return true;
}

static bool time_window(const Fresh *fresh, GError **error)
{
    Trial *trial = fresh->trial;
    Lab *lab = trial->lab;
    const SubjectPace *pace = &lab->preparation->pace;
    uint64_t warm = 0;
    if (!fresh_warm_up(trial, fresh->result, &warm, error))
        return false;
    Window window = {.from_index = MAX(lab->window_index, pace->warm_values)};
    if (warm > window.from_index)
        window.from_index = warm + (pace->ends ? 0 : warm / MARGIN_PARTS);
    window.to_index = window.from_index + MAX(WINDOW_NS / pace->value_ns, WINDOW_TIMINGS);
    while (!trial_went_wrong(trial, fresh->result)) {
        window.to_ns = superseded_at(fresh);
        if (trial->run->timings.count >= window.to_index || trial->run->finished || window.to_ns) {
            Selection taken = timing_log_select(&trial->run->timings, window);
            lab->window_index = taken.length ? window.from_index : 0;
            fresh->result->first_index = window.from_index;
            fresh->result->cost = selection_median(taken);
            return taken.length > 0 || measurement_fail(fresh->result, OUTCOME_VOID,
                                                        "no timing fell in the right tier");
        }
        if (!trial_step(trial, error))
            return false;
    }
    return true;
}

static bool time_to_the_end(const Fresh *fresh, GError **error)
{
    Trial *trial = fresh->trial;
    while (!trial_went_wrong(trial, fresh->result)) {
        if (trial->run->finished) {
            Selection all = timing_log_select(&trial->run->timings, (Window){0});
            if (all.moments == 0)
                return measurement_fail(fresh->result, OUTCOME_VOID, "the program gave no timing");
            fresh->result->cost = selection_median(all);
            return true;
        }
        if (!trial_step(trial, error))
            return false;
    }
    return true;
}

static void note_code(const Fresh *fresh)
{
    Measurement *result = fresh->result;
    for (guint i = 0; i < method_count(fresh); i++) {
        if (!fresh->variants[i])
            continue;
        const CodeVersion *code = trial_code(fresh->trial, i);
        result->code_hash = 31 * result->code_hash + build_code_hash(code);
        result->code_size += code->size;
    }
}

Trial *fresh_start(Lab *lab, PinMode pin, const Variant *const *variants, Measurement *result,
                   GError **error)
{
    /* Describing code in detail slows start-up, which counts in a whole run's time. */
    bool detailed = lab->preparation->pace.steady || lab->options.untimed;
    TrialOptions options = {
        .activity = pin == PIN_NONE ? "confirming" : "measuring",
        .pin = pin,
        .watch = WATCH_CODE | (detailed ? WATCH_DETAIL : 0),
        .variants = variants,
    };
    g_autoptr(Trial) trial = trial_start(lab, &options, error);
    Fresh fresh = {trial, variants, result};
    *result = (Measurement){0};
    if (!trial || !await_code(&fresh, error))
        return NULL;
    if (result->outcome == OUTCOME_OK)
        note_code(&fresh);
    return g_steal_pointer(&trial);
}

bool fresh_time(Lab *lab, PinMode pin, const Variant *const *variants, Measurement *result,
                GError **error)
{
    g_autoptr(Trial) trial = fresh_start(lab, pin, variants, result, error);
    Fresh fresh = {trial, variants, result};
    if (!trial || result->outcome != OUTCOME_OK)
        return trial != NULL;
    if (pin == PIN_NONE && lab->options.untimed) {
        result->cost = NAN;
        return true;
    }
    if (!(lab->preparation->pace.steady ? time_window : time_to_the_end)(&fresh, error))
        return false;
    trial_check_lines(trial, result);
    return true;
}

bool fresh_build(Lab *lab, guint method, const Variant *const *variants, BuildReport *report,
                 Measurement *result, GError **error)
{
    TrialOptions options = {
        .activity = "compiling",
        .pin = PIN_REPLAY,
        .watch = WATCH_CODE | WATCH_DETAIL,
        .variants = variants,
    };
    g_autoptr(Trial) trial = trial_start(lab, &options, error);
    Fresh fresh = {trial, variants, result};
    *result = (Measurement){0};
    if (!trial || !await_code(&fresh, error))
        return false;
    return result->outcome != OUTCOME_OK ||
           build_describe(trial, trial_code(trial, method), report, error);
}
