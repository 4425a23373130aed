/* Bringing the runtime's JIT under control, and saying how far that went. */
#include "steer/state.h"

#include "agent.h"
#include "jit/hook.h"
#include "steer/steer.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static struct {
    atomic_bool claimed, written;
    char reason[REASON_SIZE];
} obstacles[DECISION_KIND_COUNT];
static atomic_bool command_knows;

static void jit_open_once(void)
{
    if (!steer.path[0] && !jit_image_locate(steer.path, sizeof steer.path))
        snprintf(steer.why_no_steering, REASON_SIZE,
                 "The JIT is part of the executable, as in a single-file program, so it cannot be "
                 "steered. Publish without PublishSingleFile.");
    else if (!(steer.is_open = jit_image_open(&steer.image, steer.path)))
        snprintf(steer.why_no_steering, REASON_SIZE, "%.150s could not be loaded as a JIT.",
                 steer.path);
    steer.layout = jit_layout_find(steer.image.major);
}

bool jit_open(void)
{
    pthread_once(&steer.opened, jit_open_once);
    return steer.is_open;
}

static void jit_hook_once(void)
{
    if (jit_open() && !jit_hook_image(&steer.image))
        snprintf(steer.why_no_steering, REASON_SIZE,
                 "The JIT of .NET %s is not recognised, so it cannot be steered.",
                 steer.image.version);
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        if (KIND_HOOKS[kind]->prepare && !jit_obstacle(kind))
            KIND_HOOKS[kind]->prepare();
}

static bool jit_describe(Writer *out)
{
    JitReport report = {steer.image.version, steer.image.build_id};
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++) {
        if (KIND_HOOKS[kind]->probe && !jit_obstacle(kind))
            KIND_HOOKS[kind]->probe();
        report.why_not[kind] = jit_obstacle(kind);
    }
    jit_report_lay_out(&(Codec){.out = out}, &report);
    return !out->failed;
}

static void jit_tell(void)
{
    WRITER_AUTO(body);
    if (jit_describe(&body))
        channel_send(
            &(Message){.type = MESSAGE_STEERING_JIT, .body = cursor_make(body.data, body.size)});
    atomic_store(&command_knows, true);
}

void jit_hook(bool for_trial)
{
    pthread_once(&steer.hooked, jit_hook_once);
    if (for_trial)
        pthread_once(&steer.told, jit_tell);
}

static void jit_told_already(void)
{
}

/* Each command is told, not only the first. */
void steer_prepare(void)
{
    jit_hook(false);
    pthread_once(&steer.told, jit_told_already);
    jit_tell();
}

void jit_give_up(DecisionKind kind, const char *format, ...)
{
    if (atomic_exchange(&obstacles[kind].claimed, true))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(obstacles[kind].reason, REASON_SIZE, format, arguments);
    va_end(arguments);
    atomic_store(&obstacles[kind].written, true);
    if (atomic_load(&command_knows))
        jit_tell();
}

const char *jit_obstacle(DecisionKind kind)
{
    if (steer.why_no_steering[0])
        return steer.why_no_steering;
    return atomic_load(&obstacles[kind].written) ? obstacles[kind].reason : NULL;
}

__attribute__((visibility("default"))) bool jitscope_probe_jit(const char *path, int descriptor);

bool jitscope_probe_jit(const char *path, int descriptor)
{
    snprintf(steer.path, sizeof steer.path, "%s", path);
    jit_hook(false);
    WRITER_AUTO(body);
    return jit_describe(&body) && write(descriptor, body.data, body.size) == (ssize_t)body.size;
}
