#include "service/service.h"

#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "record/clock/sample_clock.h"
#include "target/process.h"

#include <string.h>

#define LONGEST_STEP_NS (20 * NS_PER_MS) /* a talkative agent never leaves the target idle */
#define HOLD_NS (RENEW_LEASE_MS * NS_PER_MS / 6)
#define GRACE_SECONDS 0.5

enum {
    MOST_FREQUENCY = 5999,
    WAIT_MS = 10,
    ANSWER_SECONDS = 60,
    UNANSWERED = -1,
};

typedef struct {
    pid_t pid;
    uint64_t id;
    uint8_t mvid[MVID_SIZE];
} LoadedModule;

static void modules_follow(GArray *modules, const TargetEvent *event)
{
    const Message *message = &event->message;
    if (message->type != MESSAGE_MODULE || message->module.flags & MODULE_COLLECTIBLE)
        return;
    LoadedModule module = {.pid = event->pid, .id = message->module.id};
    memcpy(module.mvid, message->module.mvid, MVID_SIZE);
    g_array_append_val(modules, module);
}

static void service_listen(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *data)
{
    Service *service = data;
    const Message *message = &event->message;
    if (event->kind != TARGET_MESSAGE)
        return;
    modules_follow(service->modules, event);
    service->is_ready |= message->type == MESSAGE_READY;
    if (message->type == MESSAGE_METER) {
        service->meter = message->meter;
        service->is_metered = true;
    }
    if (message->type == MESSAGE_REJIT_DONE && message->rejit_done.request == service->request)
        service->status = message->rejit_done.status;
    if (message->type == MESSAGE_CODE && message->code.rejit_id && message->time_ns) {
        service->recompiled++;
        service->recompiled_bytes += message->code.size;
    }
}

static Service *service_new(void)
{
    Service *service = g_new0(Service, 1);
    service->modules = g_array_new(false, false, sizeof(LoadedModule));
    return service;
}

static Recorder *recorder_for_service(GError **error)
{
    return sample_clock_recorder_new(
        MIN(sample_clock_frequency(g_get_num_processors()), MOST_FREQUENCY), error);
}

static uint32_t watch_for(ServiceOptions options)
{
    return SAMPLE_CLOCK_WATCH | WATCH_REQUESTS | WATCH_SPARING |
           (options.with_knobs ? 0 : WATCH_NO_KNOBS);
}

static void service_subscribe(Service *service)
{
    target_subscribe(service->target, service_listen, service);
    service->steering = steering_new(service->target);
    recorder_set_sampling(service->recorder, false);
}

static bool answer_await(Service *service, bool (*has_come)(const Service *), GError **error)
{
    for (double deadline = clock_now_seconds() + ANSWER_SECONDS; !has_come(service);) {
        if (clock_now_seconds() > deadline)
            return error_set(error, JITSCOPE_ERROR_TIMEOUT,
                             "process %d did not answer within %d s. Is it stopped?", service->pid,
                             ANSWER_SECONDS);
        if (!service_step(service, error))
            return false;
    }
    return true;
}

static bool is_ready(const Service *service)
{
    return service->is_ready;
}

Service *service_attach(pid_t pid, ServiceOptions options, GError **error)
{
    g_autoptr(Service) service = service_new();
    service->pid = pid;
    if (!(service->recorder = recorder_for_service(error)) ||
        !(service->target = target_attach(pid, watch_for(options), error)) ||
        !recorder_start(service->recorder, service->target, error))
        return NULL;
    service_subscribe(service);
    return answer_await(service, is_ready, error) ? g_steal_pointer(&service) : NULL;
}

Service *service_launch(Subject *subject, ServiceOptions options, GError **error)
{
    g_autoptr(Service) service = service_new();
    /* A runtime that is stopped by a signal would leave these endpoints behind in TMPDIR. */
    const char *const environment[] = {"DOTNET_EnableDiagnostics_IPC=0",
                                       "DOTNET_EnableDiagnostics_Debugger=0", NULL};
    RunOptions how = {
        .launch = {.environment = environment,
                   .accesses =
                       inputs_listener(options.learns_inputs ? subject->inputs : NULL, false),
                   .echo = options.show_output,
                   .watch = watch_for(options)},
        .recorder = recorder_for_service(error),
    };
    if (!how.recorder || !(service->run = run_start(subject, &how, error)))
        return NULL;
    service->target = service->run->target;
    service->recorder = service->run->recorder;
    service_subscribe(service);
    return g_steal_pointer(&service);
}

void service_free(Service *service)
{
    if (!service)
        return;
    steering_free(service->steering);
    if (service->run) {
        run_stop(service->run, GRACE_SECONDS);
        run_free(service->run);
    } else {
        recorder_free(service->recorder);
        target_free(service->target);
    }
    g_array_unref(service->modules);
    g_free(service);
}

static bool attached_step(Service *service, GError **error)
{
    uint64_t end = clock_now_ns() + LONGEST_STEP_NS;
    TargetEvent event;
    for (int wait_ms = WAIT_MS; target_next(service->target, wait_ms, &event) != TARGET_IDLE &&
                                event.kind != TARGET_FINISHED && clock_now_ns() < end;)
        wait_ms = 0;
    if (!recorder_step(service->recorder, error) || !interrupt_check(error))
        return false;
    service->is_over = event.kind == TARGET_FINISHED;
    return !service->is_over ||
           error_set(error, JITSCOPE_ERROR_FAILED, "process %d ended", service->pid);
}

static bool launched_step(Service *service, GError **error)
{
    if (!run_step(service->run, WAIT_MS, error))
        return false;
    service->is_over = run_is_over(service->run);
    return !service->is_over || run_check(service->run, error);
}

bool service_step(Service *service, GError **error)
{
    if (service->hold_at_ns && clock_now_ns() > service->hold_at_ns) {
        target_send(service->target, service->pid,
                    &(Message){MESSAGE_RENEW, .renew.step = RENEW_HOLD});
        service->hold_at_ns = clock_now_ns() + HOLD_NS;
    }
    return service->run ? launched_step(service, error) : attached_step(service, error);
}

static bool is_metered(const Service *service)
{
    return service->is_metered;
}

bool service_meter(Service *service, MeterMessage *meter, GError **error)
{
    service->is_metered = false;
    target_send(service->target, service->pid, &(Message){MESSAGE_METER});
    if (!answer_await(service, is_metered, error))
        return false;
    *meter = service->meter;
    return true;
}

static bool is_answered(const Service *service)
{
    return service->status != UNANSWERED;
}

static bool renew(Service *service, RenewMessage request, GError **error)
{
    request.request = ++service->request;
    service->status = UNANSWERED;
    service->hold_at_ns = request.step == RENEW_STEERED ? clock_now_ns() + HOLD_NS : 0;
    target_send(service->target, service->pid, &(Message){MESSAGE_RENEW, .renew = request});
    return answer_await(service, is_answered, error);
}

/* An agent that does not know the step hangs up. */
bool service_prepare(Service *service, GError **error)
{
    if (!renew(service, (RenewMessage){.step = RENEW_STEERED, .rules = ""}, error)) {
        if (!service->is_over || service->run || !process_has_runtime(service->pid))
            return false;
        g_clear_error(error);
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d holds the agent of an older jitscope, which cannot unload and "
                         "cannot try variants. Restart the process.",
                         service->pid);
    }
    int64_t status = service->status;
    bool held;
    if (!service_end_trial(service, false, &held, error))
        return false;
    return (status == 0 && steering_jit(service->steering, (uint32_t)service->pid)) ||
           error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                     "the JIT of process %d cannot be hooked, so its hot code would have to start "
                     "again unoptimised. That is so in a single-file program, and on a runtime "
                     "that `jitscope doctor` does not know.",
                     service->pid);
}

/* An assembly can be loaded more than once, in several contexts. */
static void copies_add(const Service *service, const HotMethod *hot, GArray *copies)
{
    for (guint i = 0; i < service->modules->len; i++) {
        const LoadedModule *module = &g_array_index(service->modules, LoadedModule, i);
        if (module->pid == service->pid && memcmp(module->mvid, hot->mvid, MVID_SIZE) == 0)
            g_array_append_vals(copies, &(RejitMethod){module->id, hot->token}, 1);
    }
}

bool service_can_recompile(const Service *service, const HotMethod *hot)
{
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(RejitMethod));
    copies_add(service, hot, copies);
    return copies->len > 0;
}

bool service_try(Service *service, const GPtrArray *methods, const Variant *const *variants,
                 bool *accepted, GError **error)
{
    g_autoptr(SteeringRules) rules = steering_rules_new();
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(RejitMethod));
    for (guint i = 0; i < methods->len; i++) {
        const HotMethod *hot = methods->pdata[i];
        if (!variants[i])
            continue;
        steering_rules_set(rules, hot->mvid, hot->token, variants[i]);
        copies_add(service, hot, copies);
    }
    g_autofree char *text = steering_rules_text(rules);
    steering_forget(service->steering);
    RenewMessage request = {.step = RENEW_STEERED,
                            .count = copies->len,
                            .methods = (const RejitMethod *)(void *)copies->data,
                            .rules = text};
    if (!renew(service, request, error))
        return false;
    *accepted = service->status == 0 && copies->len > 0;
    return true;
}

bool service_end_trial(Service *service, bool keep, bool *held, GError **error)
{
    if (!renew(service, (RenewMessage){.step = keep ? RENEW_KEEP : RENEW_ABANDON}, error))
        return false;
    *held = service->status == 0;
    return true;
}

/* OSR code can be finished after the Tier1 code that replaces it. */
const CodeVersion *service_code(Service *service, const HotMethod *hot, bool first)
{
    const GPtrArray *methods = recorder_profile(service->recorder)->methods;
    const CodeVersion *best = NULL;
    for (guint i = 0; i < methods->len; i++) {
        const Method *method = methods->pdata[i];
        for (guint j = 0; hot_method_is(hot, method) && j < method->versions->len; j++) {
            const CodeVersion *code = method->versions->pdata[j];
            if (code->tier == TIER_OSR || code->tier == TIER_READY_TO_RUN ||
                (first && code->rejit_id) ||
                (service->pid && (pid_t)code->process->pid != service->pid))
                continue;
            if (!best || code->rejit_id > best->rejit_id ||
                (code->rejit_id == best->rejit_id && !tier_is_warming(code->tier)))
                best = code;
        }
    }
    return best;
}
