/* The rules travel in the environment, so the method is steered from its first compilation.
 *
 * A program that yields values steadily is stopped after a window of them. The window is a fixed
 * number of values, and opens no earlier than a fixed one, so that both sides of a comparison are
 * timed on the same pieces of work unless one settles late. Any other program runs to its end. */
#include "lab/fresh.h"

#include "host/clock.h"

#include <math.h>

#define WINDOW_NS (150 * NS_PER_MS)
#define SETTLE_MARGIN_NS (15 * NS_PER_MS)

enum {
    WINDOW_ENTRIES = 3
};

typedef struct {
    Trial *trial;
    const Variant *const *variants;
    Timing *timing;
} Fresh;

static guint method_count(const Fresh *fresh)
{
    return fresh->trial->setup->preparation->methods->len;
}

/* A steered method that has not reached its tier, or NULL. */
static const HotMethod *still_awaited(const Fresh *fresh)
{
    for (guint i = 0; i < method_count(fresh); i++)
        if (fresh->variants[i] && !trial_code(fresh->trial, i))
            return setup_method(fresh->trial->setup, i);
    return NULL;
}

static bool all_applied(const Fresh *fresh)
{
    for (guint i = 0; i < method_count(fresh); i++)
        if (fresh->variants[i] && !build_check_applied(fresh->trial, trial_code(fresh->trial, i),
                                                       fresh->variants[i], fresh->timing))
            return false;
    return true;
}

static bool await_code(const Fresh *fresh, GError **error)
{
    Trial *trial = fresh->trial;
    for (const HotMethod *awaited; (awaited = still_awaited(fresh));) {
        if (trial_went_wrong(trial, fresh->timing))
            return true;
        bool late =
            clock_now_ns() - trial->run->start_ns > setup_optimise_patience_ns(trial->setup);
        /* A program that is silent as well may be hung, which is a finding. */
        bool alive = trial->run->timings.count || setup_is_silent(trial->setup);
        if (trial->run->finished || (late && alive))
            return timing_fail(fresh->timing, OUTCOME_VOID, "the method never reached %s: %s",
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
        bool osr = fresh->variants[i] && setup_method(fresh->trial->setup, i)->tier == TIER_OSR;
        const CodeVersion *successor = osr ? trial_code_in_tier(fresh->trial, i, TIER_1) : NULL;
        if (successor)
            return successor->load_time;
    }
    return 0;
}

Window fresh_window(const Setup *setup)
{
    const SubjectPace *pace = &setup->preparation->pace;
    return (Window){clock_now_ns() + pace->settle_ns + SETTLE_MARGIN_NS,
                    .from_index = pace->warm_values};
}

static bool time_window(const Fresh *fresh, GError **error)
{
    Trial *trial = fresh->trial;
    const SubjectPace *pace = &trial->setup->preparation->pace;
    if (!run_step(trial->run, 0, error))
        return false;
    Window window = fresh_window(trial->setup);
    while (!trial_went_wrong(trial, fresh->timing)) {
        window.to_ns = superseded_at(fresh);
        Selection taken = timing_log_select(&trial->run->timings, window);
        bool full = taken.moments >= WINDOW_ENTRIES && taken.count >= WINDOW_NS / pace->value_ns;
        if (full || trial->run->finished || window.to_ns) {
            if (taken.moments == 0)
                return timing_fail(fresh->timing, OUTCOME_VOID, "no timing fell in the right tier");
            fresh->timing->cost = selection_median(taken);
            return true;
        }
        if (!trial_step(trial, error))
            return false;
    }
    return true;
}

static bool time_to_the_end(const Fresh *fresh, GError **error)
{
    Trial *trial = fresh->trial;
    while (!trial_went_wrong(trial, fresh->timing)) {
        if (trial->run->finished) {
            Selection all = timing_log_select(&trial->run->timings, (Window){0});
            if (all.moments == 0)
                return timing_fail(fresh->timing, OUTCOME_VOID, "the program gave no timing");
            fresh->timing->cost = selection_median(all);
            return true;
        }
        if (!trial_step(trial, error))
            return false;
    }
    return true;
}

static void note_code(const Fresh *fresh)
{
    Timing *timing = fresh->timing;
    for (guint i = 0; i < method_count(fresh); i++) {
        if (!fresh->variants[i])
            continue;
        const CodeVersion *code = trial_code(fresh->trial, i);
        timing->code_hash = 31 * timing->code_hash + build_code_hash(code);
        timing->code_size += code->size;
    }
}

Trial *fresh_start(Setup *setup, PinMode pin, const Variant *const *variants, Timing *timing,
                   GError **error)
{
    /* Describing code in detail slows start-up, which counts in a whole run's time. */
    bool detailed = setup->preparation->pace.steady || setup->options.untimed;
    TrialOptions options = {
        .activity = pin == PIN_NONE ? "confirming" : "measuring",
        .pin = pin,
        .watch = WATCH_CODE | (detailed ? WATCH_DETAIL : 0),
        .variants = variants,
    };
    g_autoptr(Trial) trial = trial_start(setup, &options, error);
    Fresh fresh = {trial, variants, timing};
    *timing = (Timing){0};
    if (!trial || !await_code(&fresh, error))
        return NULL;
    if (timing->outcome == OUTCOME_OK)
        note_code(&fresh);
    return g_steal_pointer(&trial);
}

bool fresh_time(Setup *setup, PinMode pin, const Variant *const *variants, Timing *timing,
                GError **error)
{
    g_autoptr(Trial) trial = fresh_start(setup, pin, variants, timing, error);
    Fresh fresh = {trial, variants, timing};
    if (!trial || timing->outcome != OUTCOME_OK)
        return trial != NULL;
    if (pin == PIN_NONE && setup->options.untimed) {
        timing->cost = NAN;
        return true;
    }
    if (!(setup->preparation->pace.steady ? time_window : time_to_the_end)(&fresh, error))
        return false;
    trial_check_lines(trial, timing);
    return true;
}

bool fresh_build(Setup *setup, guint method, const Variant *const *variants, BuildReport *report,
                 Timing *timing, GError **error)
{
    TrialOptions options = {
        .activity = "compiling",
        .pin = PIN_REPLAY,
        .watch = WATCH_CODE | WATCH_DETAIL,
        .variants = variants,
    };
    g_autoptr(Trial) trial = trial_start(setup, &options, error);
    Fresh fresh = {trial, variants, timing};
    *timing = (Timing){0};
    if (!trial || !await_code(&fresh, error))
        return false;
    return timing->outcome != OUTCOME_OK ||
           build_describe(trial, trial_code(trial, method), report, error);
}
