/* A process at work, which was attached to or launched under a load, and what can be asked of its
 * agent. Methods are recompiled on trial (RENEW_STEERED in wire/messages.h): straight to optimised
 * code, and under a lease that only service_step keeps alive. Freeing hangs up, upon which the
 * agent puts back what is on trial.
 *
 * Sampling is off until it is asked for. Whatever waits fails on Ctrl-C, and when the process or
 * its load is over, which sets `is_over`.
 */
#pragma once

#include "decision/steering.h"
#include "lab/preparation.h"
#include "run/run.h"

typedef struct {
    Target *target;
    Recorder *recorder;
    Steering *steering;
    Run *run;  /* which then owns the first two; NULL after an attach */
    pid_t pid; /* that trials go to. After a launch it is for the caller to find */
    bool is_over;
    uint64_t recompiled, recompiled_bytes; /* bodies, which the runtime never frees */

    /* Private. */
    GArray *modules;
    bool is_ready, is_metered;
    MeterMessage meter;
    uint32_t request;
    int64_t status;
    uint64_t hold_at_ns; /* 0 between trials */
} Service;

typedef struct {
    bool with_knobs;    /* which takes a second copy of the JIT */
    bool learns_inputs; /* these two for a launch */
    bool show_output;
} ServiceOptions;

/* Returns once the process has described its code. */
Service *service_attach(pid_t pid, ServiceOptions options, GError **error);
/* Returns at once. The subject has a load (run/sources/load.h), and must outlive the service. */
Service *service_launch(Subject *subject, ServiceOptions options, GError **error);
void service_free(Service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_free)

/* Waits a few milliseconds for news, and takes in all there is. */
bool service_step(Service *service, GError **error);
bool service_meter(Service *service, MeterMessage *meter, GError **error);

/* Has the agent hook the JIT, and fails if this process cannot be steered safely. */
bool service_prepare(Service *service, GError **error);
/* False for a method whose assembly is collectible, or is not loaded. */
bool service_can_recompile(const Service *service, const HotMethod *hot);

/* Begins a trial of these variants, which are by method and NULL for one that is left alone. Each
 * is compiled at its method's next call. */
bool service_try(Service *service, const GPtrArray *methods, const Variant *const *variants,
                 bool *accepted, GError **error);
/* `*held` is false if the lease ran out meanwhile, and the old code came back early. */
bool service_end_trial(Service *service, bool keep, bool *held, GError **error);

/* The method's newest code in the process of the trials, or in any before that is known; or NULL.
 * With `first`, only the code that the runtime made of its own accord. */
const CodeVersion *service_code(Service *service, const HotMethod *hot, bool first);
