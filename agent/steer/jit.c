/* Bringing the runtime's JIT under control, and saying how far that went. */
#include "steer/state.h"

#include "agent.h"
#include "jit/hook.h"
#include "steer/cse.h"
#include "steer/knobs.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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
    if (!jit_open())
        return;
    const char *version = steer.image.version;
    if (!jit_hook_image(&steer.image)) {
        snprintf(steer.why_no_steering, REASON_SIZE,
                 "The JIT of .NET %s is not recognised, so it cannot be steered.", version);
    } else if (!steer.layout) {
        snprintf(steer.why_no_cse, REASON_SIZE,
                 "The JIT of .NET %s is not recognised, so its CSEs cannot be varied.", version);
        snprintf(steer.why_no_knob, REASON_SIZE,
                 "The JIT of .NET %s is not recognised, so its settings cannot be varied.",
                 version);
    } else if (!steer.layout->has_heuristic) {
        snprintf(steer.why_no_cse, REASON_SIZE,
                 "CSEs cannot be varied on .NET %s: that needs .NET 9 or later.", version);
    } else if (!memory_read_pointer((uintptr_t)&steer.layout)) {
        snprintf(steer.why_no_cse, REASON_SIZE,
                 "CSEs cannot be varied, because a sandbox refuses process_vm_readv, by which the "
                 "JIT's data is read safely.");
    } else if (!cse_hook(&steer.image)) {
        snprintf(steer.why_no_cse, REASON_SIZE,
                 "The CSE heuristic was not found in this build of the .NET %s JIT, so its CSEs "
                 "cannot be varied.",
                 version);
    }
}

static const char *reason_for(const char *of_one_kind)
{
    return steer.why_no_steering[0] ? steer.why_no_steering : of_one_kind;
}

static bool jit_describe(Writer *out)
{
    JitReport *report = calloc(1, sizeof *report);
    if (!report)
        return false;
    report->runtime_version = steer.image.version;
    report->build_id = steer.image.build_id;
    report->why_no_inline = reason_for("");
    report->why_no_cse = reason_for(steer.cse_disproved ? CSE_DISPROVED : steer.why_no_cse);
    report->why_no_knob = reason_for(steer.why_no_knob);
    if (!report->why_no_knob[0] && !knobs_describe(report))
        report->why_no_knob = KNOBS_NO_COPY;
    jit_report_encode(out, report);
    free(report);
    return !out->failed;
}

static void jit_tell(void)
{
    WRITER_AUTO(body);
    if (jit_describe(&body))
        channel_send(
            &(Message){.type = MESSAGE_STEERING_JIT, .body = cursor_make(body.data, body.size)});
}

void jit_hook(bool for_trial)
{
    pthread_once(&steer.hooked, jit_hook_once);
    if (for_trial)
        pthread_once(&steer.told, jit_tell);
}

void jit_disprove_cse(void)
{
    if (!atomic_exchange(&steer.cse_disproved, true))
        jit_tell();
}

__attribute__((visibility("default"))) bool jitscope_probe_jit(const char *path, int descriptor);

bool jitscope_probe_jit(const char *path, int descriptor)
{
    snprintf(steer.path, sizeof steer.path, "%s", path);
    jit_hook(false);
    WRITER_AUTO(body);
    return jit_describe(&body) && write(descriptor, body.data, body.size) == (ssize_t)body.size;
}
