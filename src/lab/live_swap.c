/* A swap sends the agent new rules and asks the runtime to recompile some methods. They then climb
 * through the tiers again, which eager tiering makes a matter of milliseconds, and land at new
 * addresses. Values and samples count only from when that code was in place. */
#include "host/clock.h"
#include "lab/live_private.h"

#include <string.h>

#define ACTIVATION_NS 200000 /* from the news of new code until callers reach it */
#define SLOW_SWAP_NS (20 * NS_PER_MS)

void live_note_module(Target *target G_GNUC_UNUSED, const TargetEvent *event, void *data)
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

bool live_step(Live *live, Attempt *attempt)
{
    return trial_step(live->trial, &attempt->error) &&
           !trial_went_wrong(live->trial, &attempt->result) && !live->trial->run->finished;
}

const Variant **live_variants_new(const Live *live)
{
    const Variant **variants = g_new(const Variant *, live->count);
    for (guint i = 0; i < live->count; i++)
        variants[i] = live->seats[i].variant ? live->seats[i].variant : live->none;
    return variants;
}

/* A process that is gone cannot be sent anything; the wait that follows finds out why. */
static void request_swap(Live *live, pid_t pid)
{
    g_autofree const Variant **variants = live_variants_new(live);
    g_autoptr(SteeringRules) rules = lab_rules(live->lab, variants);
    g_autoptr(GArray) methods = g_array_new(false, false, sizeof(RejitMethod));
    for (guint method = 0; method < live->count; method++) {
        const HotMethod *hot = lab_method(live->lab, method);
        for (guint i = 0; live->seats[method].old && i < live->modules->len; i++) {
            const LoadedModule *module = &g_array_index(live->modules, LoadedModule, i);
            if (module->pid == pid && memcmp(module->mvid, hot->mvid, MVID_SIZE) == 0)
                g_array_append_vals(methods, &(RejitMethod){module->id, hot->token}, 1);
        }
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
    const SubjectPace *pace = pace_of(live);
    uint64_t patience = 2 * NS_PER_SECOND + (pace->steady ? 10 * pace->value_ns : 0);
    uint64_t busy = CLAMP(trial->run->last_code_ns, requested, requested + 5 * patience);
    bool silent = !pace->steady || trial->run->timings.count == 0;
    return (silent ? clock_now_ns() : trial->run->timings.last_ns) > busy + patience;
}

/* A call under way finishes in the old code, which matters where a value can be shorter than a
 * call. Tiering up takes a whole call at the least, so the quickest swap bounds one. */
static uint64_t handover_ns(const Live *live, guint method)
{
    uint64_t call = live->seats[method].quickest_ns;
    bool may_span_values = call > SLOW_SWAP_NS && call > 10 * pace_of(live)->value_ns;
    return may_span_values && lab_method(live->lab, method)->tier != TIER_OSR ? call
                                                                              : ACTIVATION_NS;
}

/* The runtime remembers some of what a JIT tells it, such as that a callee is too long to inline. A
 * process in which that has changed the default is of no further use. */
static bool default_has_changed(Live *live, guint method, const CodeVersion *code)
{
    const Seat *seat = &live->seats[method];
    if (variant_size(seat->variant) > 0 || !seat->default_hash ||
        seat->default_hash == build_code_hash(code))
        return false;
    doubts_add(lab_method(live->lab, method)->doubts, "default-code-changed",
               "The default's code changed during the search, and the program was started again. "
               "The variants built just before may have been affected. Confirmed figures are not.");
    return true;
}

/* Between the request and its next call a method cannot be inlined, so it goes before its callers.
 */
static bool waits_for_a_callee(Live *live, guint method)
{
    for (guint i = 0; i < live->count; i++)
        if (i != method && live->seats[i].wanted &&
            reach_has_inlined(sample_clock_reach(live->clock),
                              trial_code(live->trial, method)->method,
                              trial_code(live->trial, i)->method))
            return true;
    return false;
}

/* Marks the wanted methods that can be swapped together. Returns the code of one, or NULL. */
static const CodeVersion *wave_choose(Live *live)
{
    const CodeVersion *any = NULL;
    for (int pass = 0; pass < 2 && !any; pass++) /* methods may inline each other */
        for (guint i = 0; i < live->count && !(pass && any); i++)
            if (live->seats[i].wanted && (pass || !waits_for_a_callee(live, i)))
                any = live->seats[i].old = trial_code(live->trial, i);
    for (Seat *seat = live->seats; seat < live->seats + live->count; seat++) {
        if (!seat->old)
            continue;
        variant_free(seat->variant);
        seat->variant = variant_copy(g_steal_pointer(&seat->wanted));
        seat->timed = true;
    }
    return any;
}

static bool has_arrived(Live *live, guint method)
{
    const CodeVersion *old = live->seats[method].old;
    const CodeVersion *code = old ? trial_code(live->trial, method) : NULL;
    return !old || (code->process == old->process && code->rejit_id > old->rejit_id);
}

static bool wave_await(Live *live, uint64_t requested, Attempt *attempt)
{
    for (guint method = 0; method < live->count;) {
        if (has_arrived(live, method)) {
            method++;
        } else if (swap_is_overdue(live, requested)) {
            attempt->not_compiled = true;
            for (; method < live->count && !attempt->seated; method++)
                if (!has_arrived(live, method))
                    live->seats[method].obstacle = NOT_RECOMPILED;
            return false;
        } else if (!live_step(live, attempt)) {
            return false;
        }
    }
    /* Lines written before the new code came may still be unread, and must not pass for new. */
    return run_step(live->trial->run, 0, &attempt->error);
}

static bool wave_land(Live *live, uint64_t requested)
{
    uint64_t now = clock_now_ns();
    for (guint i = 0; i < live->count; i++) {
        Seat *seat = &live->seats[i];
        if (!g_steal_pointer(&seat->old))
            continue;
        const CodeVersion *code = trial_code(live->trial, i);
        seat->quickest_ns = MIN(seat->quickest_ns, now - requested);
        seat->usable_ns = now + handover_ns(live, i);
        seat->placed = (Measurement){0};
        seat->timed = !build_check_applied(live->trial, code, seat->variant, &seat->placed);
        if (default_has_changed(live, i, code))
            return false;
    }
    return true;
}

bool live_swap(Live *live, Attempt *attempt)
{
    for (const CodeVersion *code; (code = wave_choose(live));) {
        uint64_t requested = clock_now_ns();
        request_swap(live, (pid_t)code->process->pid);
        if (!wave_await(live, requested, attempt) || !wave_land(live, requested))
            return false;
    }
    return true;
}
