/* The rules travel in the environment, so the method is steered from its first compilation.
 *
 * A program that yields timings steadily is stopped after a window of them. The window is a range
 * of their indexes, so that all processes are timed on the same pieces of work. One that is not
 * warm by then moves the window on, for itself and for those after it. Any other program runs to
 * its end. */
#include "lab/fresh.h"

#include "host/clock.h"
#include "run/yardstick.h"

#include <math.h>

#define WINDOW_NS (150 * NS_PER_MS)
#define LONG_VALUE_NS (40 * NS_PER_MS)
#define SETTLE_MARGIN_NS (15 * NS_PER_MS)

enum {
    WINDOW_TIMINGS = 3,
    MARGIN_PARTS = 8, /* the window moves on by one more, so that it seldom has to */
};

static guint method_count(const Fresh *fresh)
{
    return fresh->trial->lab->preparation->methods->len;
}

/* Whether every steered method is in its tier with its variant. Once that cannot come true, the
 * result says why. */
static bool has_code(const Fresh *fresh)
{
    Trial *trial = fresh->trial;
    for (guint i = 0; i < method_count(fresh); i++) {
        const CodeVersion *code = fresh->variants[i] ? trial_code(trial, i) : NULL;
        if (!fresh->variants[i] ||
            (code && build_check_applied(trial, code, fresh->variants[i], fresh->result)))
            continue;
        const HotMethod *hot = lab_method(trial->lab, i);
        bool late = clock_now_ns() - trial->run->start_ns > lab_optimise_patience_ns(trial->lab);
        /* A program that is silent as well may be hung, which is a finding. */
        bool alive = trial->run->timings.count || lab_is_silent(trial->lab);
        if (!code && !trial_went_wrong(trial, fresh->result) &&
            (trial->run->finished || (late && alive)))
            measurement_fail(fresh->result, OUTCOME_VOID, "the method never reached %s: %s",
                             tier_name(hot->tier), hot->name);
        if (fresh->result->outcome == OUTCOME_VOID && !trial->run->failed)
            fresh->result->culprit = i + 1;
        return false;
    }
    return true;
}

static void note_code(Fresh *fresh)
{
    Measurement *result = fresh->result;
    for (guint i = 0; i < method_count(fresh); i++) {
        if (!fresh->variants[i])
            continue;
        const CodeVersion *code = trial_code(fresh->trial, i);
        result->code_hash = 31 * result->code_hash + build_code_hash(code);
        result->code_size += code->size;
        fresh->worker = (pid_t)code->process->pid;
    }
    fresh->settled_ns =
        clock_now_ns() + fresh->trial->lab->preparation->pace.settle_ns + SETTLE_MARGIN_NS;
}

static bool await_code(Fresh *fresh, GError **error)
{
    while (!has_code(fresh) && fresh->result->outcome == OUTCOME_OK)
        if (!trial_step(fresh->trial, error))
            return false;
    /* Lines that are waiting to be read were written before the code came. */
    if (!run_step(fresh->trial->run, 0, error))
        return false;
    if (fresh->result->outcome == OUTCOME_OK)
        note_code(fresh);
    return true;
}

uint64_t fresh_superseded_at(const Fresh *fresh)
{
    for (guint i = 0; i < method_count(fresh); i++) {
        bool osr = fresh->variants[i] && lab_method(fresh->trial->lab, i)->tier == TIER_OSR;
        const CodeVersion *successor = osr ? trial_code_in_tier(fresh->trial, i, TIER_1) : NULL;
        if (successor)
            return successor->load_time;
    }
    return 0;
}

static Selection warm_timings(const Fresh *fresh)
{
    return timing_log_select(&fresh->trial->run->timings, (Window){fresh->settled_ns});
}

/* Short timings may wait in the program's buffer, so one must have come through. A long one under
 * way is not waited for, but the first holds the start-up and says nothing of the pace. */
bool fresh_is_warm(Fresh *fresh)
{
    if (!fresh->worker && has_code(fresh))
        note_code(fresh);
    if (!fresh->worker || trial_went_wrong(fresh->trial, fresh->result))
        return false;
    if (fresh->trial->lab->preparation->pace.value_ns < LONG_VALUE_NS)
        return warm_timings(fresh).length > 0;
    return clock_now_ns() > fresh->settled_ns && fresh->trial->run->timings.count > 1;
}

static bool time_window(const Fresh *fresh, GError **error)
{
    Trial *trial = fresh->trial;
    Lab *lab = trial->lab;
    const SubjectPace *pace = &lab->preparation->pace;
    Selection settled;
    while ((settled = warm_timings(fresh)).length == 0 && !trial_went_wrong(trial, fresh->result) &&
           !trial->run->finished)
        if (!trial_step(trial, error))
            return false;
    uint64_t warm = settled.length ? settled.first->index : trial->run->timings.count;
    Window window = {.from_index = MAX(lab->window_index, pace->warm_values)};
    if (warm > window.from_index)
        window.from_index = warm + (pace->ends ? 0 : warm / MARGIN_PARTS);
    window.to_index = window.from_index + MAX(WINDOW_NS / pace->value_ns, WINDOW_TIMINGS);
    Yardstick yardstick = {0};
    while (!trial_went_wrong(trial, fresh->result)) {
        window.to_ns = fresh_superseded_at(fresh);
        if (trial->run->timings.count >= window.to_index || trial->run->finished || window.to_ns) {
            Selection taken = timing_log_select(&trial->run->timings, window);
            lab->window_index = taken.length ? window.from_index : 0;
            fresh->result->first_index = window.from_index;
            fresh->result->cost = selection_median(taken);
            fresh->result->slowness = yardstick_slowness(&yardstick);
            return taken.length > 0 || measurement_fail(fresh->result, OUTCOME_VOID,
                                                        "no timing fell in the right tier");
        }
        if (trial->run->timings.count >= window.from_index)
            yardstick_step(&yardstick, fresh->worker);
        if (!trial_step(trial, error))
            return false;
    }
    return true;
}

static bool time_to_the_end(const Fresh *fresh, GError **error)
{
    Trial *trial = fresh->trial;
    Yardstick yardstick = {0};
    while (!trial_went_wrong(trial, fresh->result)) {
        if (trial->run->finished) {
            Selection all = timing_log_select(&trial->run->timings, (Window){0});
            if (all.moments == 0)
                return measurement_fail(fresh->result, OUTCOME_VOID, "the program gave no timing");
            fresh->result->cost = selection_median(all);
            fresh->result->slowness = yardstick_slowness(&yardstick);
            return true;
        }
        yardstick_step(&yardstick, fresh->worker);
        if (!trial_step(trial, error))
            return false;
    }
    return true;
}

static bool fresh_launch(Fresh *fresh, Lab *lab, TrialOptions options, Measurement *result,
                         GError **error)
{
    /* Describing code in detail slows start-up, which counts in a whole run's time. */
    bool detailed = lab->preparation->pace.steady || lab->options.untimed;
    options.watch |= WATCH_CODE | WATCH_SCATTERED | (detailed ? WATCH_DETAIL : 0);
    *result = (Measurement){0};
    *fresh = (Fresh){trial_start(lab, &options, error), options.variants, result};
    return fresh->trial != NULL;
}

/* `*trial` is the caller's to free, whatever comes of it. */
static bool fresh_await(Fresh *fresh, Trial **trial, Lab *lab, TrialOptions options,
                        Measurement *result, GError **error)
{
    bool launched = fresh_launch(fresh, lab, options, result, error);
    *trial = fresh->trial;
    return launched && await_code(fresh, error);
}

bool fresh_begin(Fresh *fresh, Lab *lab, Guard *guard, const Variant *const *variants,
                 Measurement *result, GError **error)
{
    TrialOptions options = {.activity = "confirming", .variants = variants, .guard = guard};
    return fresh_launch(fresh, lab, options, result, error);
}

bool fresh_time(Lab *lab, PinMode pin, const Variant *const *variants, Measurement *result,
                GError **error)
{
    TrialOptions options = {
        .activity = pin == PIN_NONE ? "confirming" : "measuring",
        .pin = pin,
        .variants = variants,
    };
    Fresh fresh;
    g_autoptr(Trial) trial = NULL;
    if (!fresh_await(&fresh, &trial, lab, options, result, error))
        return false;
    if (result->outcome != OUTCOME_OK)
        return true;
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
        .watch = WATCH_DETAIL,
        .variants = variants,
    };
    Fresh fresh;
    g_autoptr(Trial) trial = NULL;
    if (!fresh_await(&fresh, &trial, lab, options, result, error))
        return false;
    return result->outcome != OUTCOME_OK ||
           build_describe(trial, trial_code(trial, method), report, error);
}
