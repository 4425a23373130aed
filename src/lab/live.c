/* A swap sends the agent new rules and asks the runtime to recompile the method. The method then
 * climbs through the tiers again, which eager tiering makes a matter of milliseconds, and lands at
 * a new address. Values count only once they began after that code was in place.
 *
 * Each stage below returns false when it cannot go on. The reason is then in the Attempt (an error
 * or an outcome) or in the process (it has ended, or no longer calls the method). */
#include "lab/live.h"

#include "host/clock.h"

#include <string.h>

#define ACTIVATION_NS 200000 /* from the news of new code until callers reach it */
#define SLOW_SWAP_NS (20 * NS_PER_MS)
#define JIT_QUIET_NS (40 * NS_PER_MS)
#define LONGEST_WARM_UP_NS (2 * NS_PER_SECOND)

enum {
    SWAPS_PER_PROCESS = 1500, /* each leaks a few KB in the runtime, and slows the next */
    FRESH_STARTS = 2,
};

typedef struct {
    pid_t pid;
    uint64_t id;
    uint8_t mvid[MVID_SIZE];
} LoadedModule;

struct Live {
    Lab *lab;
    Variant *none;
    const char *obstacle;
    uint64_t *quickest_ns; /* by method: of its swaps so far */

    Trial *trial;
    GArray *modules; /* LoadedModule */
    guint swaps;
    uint64_t *default_hashes; /* by method: of its default code in this process; 0 while starting */
    guint method;             /* the last one swapped; all others run their default */
    Variant *variant;         /* that it runs */
    uint64_t usable_ns;       /* from when its values count */
    bool timed;               /* this placement has had its slice */
};

typedef struct {
    Measurement *result;
    GError *error;
    bool not_compiled;
} Attempt;

Live *live_new(Lab *lab)
{
    Live *live = g_new0(Live, 1);
    live->lab = lab;
    live->none = variant_new();
    live->modules = g_array_new(false, false, sizeof(LoadedModule));
    live->default_hashes = g_new0(uint64_t, lab->preparation->methods->len);
    live->quickest_ns = g_new(uint64_t, lab->preparation->methods->len);
    for (guint i = 0; i < lab->preparation->methods->len; i++) {
        live->quickest_ns[i] = UINT64_MAX;
        if (lab_method(lab, i)->tier == TIER_OSR)
            live->obstacle = "the hot method ran as OSR code, and a swap yields only Tier1 code";
    }
    if (!lab->options.untimed && !lab->preparation->pace.steady)
        live->obstacle = lab->subject->source->whole
                             ? "the program is timed whole (a --metric that it prints often is "
                               "far quicker)"
                             : "the program prints its metric too seldom";
    return live;
}

void live_stop(Live *live)
{
    g_clear_pointer(&live->trial, trial_free);
    g_clear_pointer(&live->variant, variant_free);
    g_array_set_size(live->modules, 0);
    live->swaps = 0;
    memset(live->default_hashes, 0, live->lab->preparation->methods->len * sizeof(uint64_t));
}

void live_free(Live *live)
{
    if (!live)
        return;
    live_stop(live);
    variant_free(live->none);
    g_array_unref(live->modules);
    g_free(live->quickest_ns);
    g_free(live->default_hashes);
    g_free(live);
}

const char *live_obstacle(const Live *live)
{
    return live->obstacle;
}

static void on_event(Target *target G_GNUC_UNUSED, const TargetEvent *event, void *data)
{
    GArray *modules = ((Live *)data)->modules;
    const Message *message = &event->message;
    if (event->kind != TARGET_MESSAGE)
        return;
    if (message->type == MESSAGE_MODULE) {
        LoadedModule module = {.pid = event->pid, .id = message->module.id};
        memcpy(module.mvid, message->module.mvid, MVID_SIZE);
        g_array_append_val(modules, module);
    }
    for (guint i = modules->len; message->type == MESSAGE_MODULE_UNLOAD && i-- > 0;) {
        const LoadedModule *module = &g_array_index(modules, LoadedModule, i);
        if (module->pid == event->pid && module->id == message->unload.id)
            g_array_remove_index_fast(modules, i);
    }
}

static bool step(Live *live, Attempt *attempt)
{
    return trial_step(live->trial, &attempt->error) &&
           !trial_went_wrong(live->trial, attempt->result) && !live->trial->run->finished;
}

/* The default for all methods but one. The caller frees the array. */
static const Variant **variants_new(const Live *live, guint method, const Variant *variant)
{
    guint count = live->lab->preparation->methods->len;
    const Variant **variants = g_new(const Variant *, count);
    for (guint i = 0; i < count; i++)
        variants[i] = i == method ? variant : live->none;
    return variants;
}

/* A process that is gone cannot be sent anything; the wait that follows finds out why. */
static void request_swap(Live *live, pid_t pid, guint method, const Variant *variant)
{
    const HotMethod *hot = lab_method(live->lab, method);
    g_autofree const Variant **variants = variants_new(live, method, variant);
    g_autoptr(SteeringRules) rules = lab_rules(live->lab, variants);
    g_autoptr(GArray) methods = g_array_new(false, false, sizeof(RejitMethod));
    for (guint i = 0; i < live->modules->len; i++) {
        const LoadedModule *module = &g_array_index(live->modules, LoadedModule, i);
        if (module->pid == pid && memcmp(module->mvid, hot->mvid, MVID_SIZE) == 0)
            g_array_append_vals(methods, &(RejitMethod){module->id, hot->token}, 1);
    }
    steering_forget(live->trial->steering);
    Message message = {
        .type = MESSAGE_REJIT,
        .rejit = {++live->swaps, methods->len, (const RejitMethod *)(void *)methods->data},
    };
    if (steering_send(live->trial->steering, (uint32_t)pid, rules, NULL))
        target_send(live->trial->run->target, pid, &message);
}

/* The runtime accepts a request for a method that is never called again, and does nothing. The
 * wait goes on while the JIT works through its queue, and a silent program is left to hang. */
static bool swap_is_overdue(const Live *live, uint64_t requested)
{
    const Trial *trial = live->trial;
    const SubjectPace *pace = &live->lab->preparation->pace;
    uint64_t patience = 2 * NS_PER_SECOND + (pace->steady ? 10 * pace->value_ns : 0);
    uint64_t busy = CLAMP(trial->run->last_code_ns, requested, requested + 5 * patience);
    uint64_t now = trial->run->timings.count ? trial->run->timings.last_ns : clock_now_ns();
    return now > busy + patience;
}

/* A call under way finishes in the old code, which matters where a value can be shorter than a
 * call. Tiering up takes a whole call at the least, so the quickest swap bounds one. */
static uint64_t handover_ns(const Live *live, guint method)
{
    uint64_t call = live->quickest_ns[method];
    bool may_span_values = call > SLOW_SWAP_NS && call > 10 * live->lab->preparation->pace.value_ns;
    return may_span_values ? call : ACTIVATION_NS;
}

/* The runtime remembers some of what a JIT tells it, such as that a callee is too long to inline. A
 * process in which that has changed the default is of no further use. */
static bool default_has_changed(Live *live, guint method, const CodeVersion *code)
{
    if (!live->default_hashes[method] || live->default_hashes[method] == build_code_hash(code))
        return false;
    doubts_add(lab_method(live->lab, method)->doubts, "default-code-changed",
               "The default's code changed during the search, and the program was started again. "
               "The variants built just before may have been affected. Confirmed figures are not.");
    return true;
}

static bool swap(Live *live, guint method, const Variant *variant, Attempt *attempt)
{
    Trial *trial = live->trial;
    const CodeVersion *old = trial_code(trial, method), *code = old;
    uint64_t requested = clock_now_ns();
    request_swap(live, (pid_t)old->process->pid, method, variant);
    g_clear_pointer(&live->variant, variant_free);
    live->variant = variant_copy(variant);
    live->method = method;
    live->timed = true;
    while (code->process != old->process || code->rejit_id <= old->rejit_id) {
        attempt->not_compiled = swap_is_overdue(live, requested);
        if (attempt->not_compiled || !step(live, attempt))
            return false;
        code = trial_code(trial, method);
    }
    /* Lines written before the new code came may still be unread, and must not pass for new. */
    if (!run_step(trial->run, 0, &attempt->error))
        return false;
    uint64_t now = clock_now_ns();
    live->quickest_ns[method] = MIN(live->quickest_ns[method], now - requested);
    live->usable_ns = now + handover_ns(live, method);
    if (variant_size(variant) == 0 && default_has_changed(live, method, code))
        return false;
    live->timed = !build_check_applied(trial, code, variant, attempt->result);
    return !live->timed;
}

static bool all_optimised(Live *live)
{
    for (guint i = 0; i < live->lab->preparation->methods->len; i++)
        if (!trial_code(live->trial, i))
            return false;
    return true;
}

/* The first optimised code is never used: it may predate the values of `static readonly` fields. */
static bool warm_up(Live *live, Attempt *attempt)
{
    const Trial *trial = live->trial;
    const Lab *lab = live->lab;
    while (!all_optimised(live)) {
        attempt->not_compiled =
            clock_now_ns() - trial->run->start_ns > lab_optimise_patience_ns(lab);
        if (attempt->not_compiled || !step(live, attempt))
            return false;
    }
    while (lab->preparation->pace.steady && trial->run->timings.count == 0)
        if (!step(live, attempt))
            return false;
    uint64_t deadline = clock_now_ns() + LONGEST_WARM_UP_NS;
    while (clock_now_ns() < MIN(deadline, trial->run->last_code_ns + JIT_QUIET_NS))
        if (!step(live, attempt))
            return false;
    return true;
}

static bool start(Live *live, Attempt *attempt)
{
    g_autofree const Variant **variants = variants_new(live, 0, live->none);
    TrialOptions options = {
        .activity = "warming up",
        .pin = PIN_REPLAY_EAGER,
        .watch = WATCH_CODE | WATCH_DETAIL,
        .variants = variants,
    };
    live->trial = trial_start(live->lab, &options, &attempt->error);
    if (!live->trial)
        return false;
    target_subscribe(live->trial->run->target, on_event, live);
    if (!warm_up(live, attempt))
        return false;
    live->trial->activity = "measuring";
    /* Twice, since the first may wait behind the rest of the JIT's queue. */
    for (guint i = 0; i < 2 * live->lab->preparation->methods->len; i++)
        if (!swap(live, i / 2, live->none, attempt))
            return false;
    for (guint i = 0; i < live->lab->preparation->methods->len; i++)
        live->default_hashes[i] = build_code_hash(trial_code(live->trial, i));
    return true;
}

static bool place(Live *live, guint method, const Variant *variant, Attempt *attempt)
{
    if (live->method == method && !live->timed &&
        g_str_equal(variant_text(live->variant), variant_text(variant)))
        return true;
    if (live->method != method && variant_size(live->variant) > 0 &&
        !swap(live, live->method, live->none, attempt))
        return false;
    return swap(live, method, variant, attempt);
}

static bool slice(Live *live, Attempt *attempt)
{
    live->timed = true;
    return trial_slice(live->trial, live->usable_ns, attempt->result, &attempt->error) &&
           attempt->result->outcome == OUTCOME_OK && !live->trial->run->finished;
}

static bool use(Live *live, guint method, const Variant *variant, BuildReport *report,
                Attempt *attempt)
{
    if (!place(live, method, variant, attempt))
        return false;
    if (!report)
        return slice(live, attempt);
    timing_log_forget(&live->trial->run->timings);
    return build_describe(live->trial, trial_code(live->trial, method), report, &attempt->error);
}

bool live_try(Live *live, guint method, const Variant *variant, BuildReport *report,
              Measurement *result, GError **error)
{
    if (live->swaps >= SWAPS_PER_PROCESS)
        live_stop(live);
    for (int starts = 0; starts < FRESH_STARTS;) {
        Attempt attempt = {.result = result};
        *result = (Measurement){0};
        bool fresh = !live->trial;
        bool started = !fresh || start(live, &attempt);
        if (started && use(live, method, variant, report, &attempt))
            return true;
        if (started && result->outcome == OUTCOME_VOID && !live->trial->run->failed)
            return true;
        live_stop(live);
        if (attempt.error) {
            g_propagate_error(error, attempt.error);
            return false;
        }
        if (!started && (attempt.not_compiled || result->outcome != OUTCOME_OK)) {
            live->obstacle = attempt.not_compiled
                                 ? "the hot method was not recompiled on request, as happens when "
                                   "it is inlined or no longer called"
                                 : "the program fails with the settings that swapping needs";
            return true;
        }
        if (result->outcome != OUTCOME_OK)
            return true;
        if (fresh && attempt.not_compiled)
            return measurement_fail(result, OUTCOME_VOID, "the method never reached its tier");
        starts += fresh;
    }
    live->obstacle = "the program ends too soon";
    return true;
}
