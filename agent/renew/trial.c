/* The runtime can only go back to a method's first code. One that an earlier trial renewed is put
 * back by compiling it again from the profile that was kept. */
#include "renew/trial.h"

#include "agent.h"
#include "describe.h"
#include "host/clock.h"
#include "jit/calls.h"
#include "jit/hook.h"
#include "renew/profiles.h"
#include "renew/state.h"
#include "steer/steer.h"

#include <poll.h>
#include <stdlib.h>

enum {
    /* A method that waits for its next call cannot be inlined, so it is given time for that call
     * before another is compiled. */
    STAGGER_MS = 20
};

Renewal renewal;

Renewed *renewed_find(ModuleId module, Token token)
{
    Renewed *method = renewal.methods;
    while (method && (method->module != module || method->token != token))
        method = method->next;
    return method;
}

static Renewed *renewed_admit(RejitMethod wanted)
{
    Renewed *method = renewed_find(wanted.module, wanted.token);
    if (method || !module_allows_rejit(wanted.module) || !(method = malloc(sizeof *method)))
        return method;
    *method = (Renewed){renewal.methods, wanted.module, wanted.token, RENEW_PUT_BACK};
    renewal.methods = method;
    return method;
}

static HResult renewed_recompile(Renewed *method, RenewStep step)
{
    method->step = step;
    return clr_request_rejit(agent.info, 1, &method->module, &method->token);
}

static void renewed_put_back(Renewed *method)
{
    if (!method || !atomic_exchange(&method->on_trial, false) || agent.shut_down)
        return;
    if (method->has_kept_code && !clr_failed(renewed_recompile(method, RENEW_AS_BEFORE))) {
        poll(NULL, 0, STAGGER_MS);
        return;
    }
    HResult status = S_OK;
    clr_request_revert(agent.info, 1, &method->module, &method->token, &status);
    method->step = RENEW_PUT_BACK;
    method->has_kept_code = false;
}

/* Only finished code can be kept. */
static void trial_end(bool keep)
{
    profiles_settle(keep);
    steer_settle(keep);
    for (Renewed *method = renewal.methods; method; method = method->next) {
        RenewStep step = method->step;
        bool is_ours = step == RENEW_AFRESH || step == RENEW_STEERED;
        if (keep && method->on_trial && (is_ours || step == RENEW_THROUGH_TIERS)) {
            method->has_kept_code = is_ours;
            method->step = method->has_kept_code ? RENEW_AS_BEFORE : RENEW_PUT_BACK;
            method->on_trial = false;
        }
        renewed_put_back(method);
    }
    renewal.deadline_ns = 0;
}

static HResult methods_recompile(const RenewMessage *request)
{
    if (request->step != RENEW_THROUGH_TIERS && !(jit_hook_runtime() && jit_calls_are_recognised()))
        return RENEW_NO_HOOK;
    for (uint32_t i = 0; i < RENEW_MAX_RECEIVERS; i++)
        renewal.receivers[i] = i < request->receiver_count ? request->receivers[i] : 0;
    if (request->step == RENEW_AFRESH)
        profiles_freeze();
    if (request->step == RENEW_STEERED && request->count == 0) {
        steer_prepare();
        return S_OK;
    }
    if (request->step == RENEW_STEERED && !steer_try(request->rules))
        return E_INVALIDARG;
    HResult result = E_INVALIDARG;
    for (uint32_t i = 0; i < request->count; i++) {
        Renewed *method = renewed_admit(request->methods[i]);
        if (!method)
            continue;
        method->on_trial = true;
        if (!clr_failed(renewed_recompile(method, request->step)))
            result = S_OK;
    }
    return result;
}

HResult renew_obey(const RenewMessage *request)
{
    bool ends = request->step == RENEW_KEEP || request->step == RENEW_ABANDON;
    if (renewal.has_lapsed) {
        renewal.has_lapsed = !ends;
        return RENEW_LAPSED;
    }
    if (ends) {
        trial_end(request->step == RENEW_KEEP);
        return S_OK;
    }
    renewal.deadline_ns = clock_now_ns() + RENEW_LEASE_MS * NS_PER_MS;
    if (request->step != RENEW_PUT_BACK)
        return request->step == RENEW_HOLD ? S_OK : methods_recompile(request);
    for (uint32_t i = 0; i < request->count; i++)
        renewed_put_back(renewed_find(request->methods[i].module, request->methods[i].token));
    return S_OK;
}

uint64_t renew_deadline_ns(void)
{
    return renewal.deadline_ns;
}

void renew_check_deadline(void)
{
    if (!renewal.deadline_ns || clock_now_ns() < renewal.deadline_ns)
        return;
    trial_end(false);
    renewal.has_lapsed = true;
}

void renew_abandon(void)
{
    trial_end(false);
    renewal.has_lapsed = false;
}

bool renew_needs_callbacks(void)
{
    const Renewed *method = renewal.methods;
    while (method && !method->has_kept_code)
        method = method->next;
    return method != NULL;
}
