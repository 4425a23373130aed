/* The poll loop over a recorder and its target, for callers that have no loop of their own. */
#include "record/recorder.h"

#include <poll.h>

#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"

enum {
    STEP_MS = 50,
    NAP_MS = 8,
    LAST_WORDS_MS = 1000,
    CATCH_UP_SECONDS = 60,
    SYNC_REQUEST = 0x7265636f, /* unlike the small numbers that callers count up from */
};

bool recorder_poll(Recorder *recorder, Target *target, bool *finished, GError **error)
{
    /* A talkative agent must not keep the samples waiting until their buffer overflows. */
    uint64_t until = clock_now_ns() + STEP_MS * NS_PER_MS;
    bool heard = false;
    TargetEvent event;
    while (target_next(target, 0, &event) != TARGET_IDLE && event.kind != TARGET_FINISHED &&
           clock_now_ns() < until)
        heard = true;
    *finished = event.kind == TARGET_FINISHED;
    bool written = recorder_step(recorder, error);
    if (event.kind == TARGET_IDLE) {
        /* While methods are being compiled we nap, since waking us for each one would cost the
         * compiling thread more than describing it does. */
        struct pollfd fds[] = {{heard ? -1 : target_fd(target), POLLIN},
                               {recorder_fd(recorder), POLLIN}};
        poll(fds, G_N_ELEMENTS(fds), heard ? NAP_MS : STEP_MS);
    }
    return written;
}

/* The agent may still hold the news of code that the last samples fell in. */
static void last_words_await(Target *target)
{
    if (!target_send(target, 0, &(Message){MESSAGE_SYNC, .sync.request = SYNC_REQUEST}))
        return;
    uint64_t deadline = clock_now_ns() + LAST_WORDS_MS * NS_PER_MS;
    TargetEvent event;
    while (clock_now_ns() < deadline && target_next(target, STEP_MS, &event) != TARGET_FINISHED)
        if (event.kind == TARGET_MESSAGE && event.message.type == MESSAGE_SYNC &&
            event.message.sync.request == SYNC_REQUEST)
            return;
}

Profile *recorder_run(Recorder *recorder, Target *target, double seconds, GError **error)
{
    double start = clock_now_seconds(), deadline = start + seconds;
    bool finished = false;
    while (!finished && !interrupt_signal() && (seconds == 0 || clock_now_seconds() < deadline)) {
        if (!recorder_poll(recorder, target, &finished, error))
            return NULL;
        if (!recorder_is_catching_up(recorder))
            continue;
        deadline = clock_now_seconds() + seconds;
        if (clock_now_seconds() > start + CATCH_UP_SECONDS) {
            error_set(error, JITSCOPE_ERROR_TIMEOUT,
                      "process %d did not answer within %d s. Is it stopped?", target_pid(target),
                      CATCH_UP_SECONDS);
            return NULL;
        }
    }
    recorder_set_sampling(recorder, false);
    if (!finished)
        last_words_await(target);
    return recorder_finish(recorder, error);
}
