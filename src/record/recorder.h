/* Samples a target into a Profile, and into a recording file if one is named.
 *
 * The recorder never blocks and has no thread: the caller's poll loop drives it.
 *
 *     recorder = recorder_new(&options, &error);      checks the events, opens the file
 *     target = ...launch it held, or attach...
 *     recorder_start(recorder, target, &error);
 *     while (...) { poll the target and recorder_fd(); step the target; recorder_step(...); }
 *     profile = recorder_finish(recorder, &error);
 *
 * Samples come from perf_event_open, or from the agent's CPU timer where that is refused. */
#pragma once

#include "profile/profile.h"
#include "profile/record.h"
#include "target/target.h"

#define RECORDER_DEFAULT_FREQUENCY 999

typedef struct {
    const char *events;  /* perf's names, comma-separated; NULL for cycles, or else CPU time */
    unsigned frequency;  /* samples a second; 0 for the default */
    bool stacks;         /* take call stacks */
    bool may_burst;      /* as in bursts.h; the caller must then poll recorder_fd */
    bool no_sampling;    /* keep only what the agent says about code: someone else samples */
    const char *path;    /* the recording to write; NULL for none */
    bool file_only;      /* samples are dropped once written, so memory does not grow with time */
    const char *command; /* what is recorded, for display; may be NULL */
} RecorderOptions;

typedef struct Recorder Recorder;

Recorder *recorder_new(const RecorderOptions *options, GError **error);
/* Free it before its target: with g_autoptr, declare the target first. */
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

/* Starts to listen to the target's agents, and to sample its threads and future children. Call it
 * before the target is first stepped. It asks for WATCH_CODE; annotating needs WATCH_DETAIL too,
 * and telling the collector from the runtime WATCH_GC. */
bool recorder_start(Recorder *recorder, Target *target, GError **error);

/* With `no_sampling`: takes the other sampler's events, processes, mappings and samples. */
RecordSink recorder_sink(Recorder *recorder);

/* Readable when samples are waiting. Stepping every 100 ms without polling it does as well. */
int recorder_fd(const Recorder *recorder);

/* Takes in the samples that are waiting. Fails only if the file cannot be written. */
bool recorder_step(Recorder *recorder, GError **error);

/* Stops or restarts the sampling alone; code versions are still followed. */
void recorder_set_sampling(Recorder *recorder, bool on);

/* After attaching, the process first describes the code that it has. Sampling waits for that. */
bool recorder_is_catching_up(const Recorder *recorder);

/* The profile so far, with its samples resolved. Owned by the recorder. Code versions are up to
 * date; samples lag a little, since they wait for the news of the code that they fell in. */
const Profile *recorder_profile(Recorder *recorder);
/* The same without the lag. A sample in code that is still unheard of passes for a stub's. */
const Profile *recorder_profile_now(Recorder *recorder);

/* Drops all samples so far from the profile, and unless `keep_next`, those to come. */
void recorder_forget_samples(Recorder *recorder, bool keep_next);
/* Drops those that were taken before `time`. */
void recorder_trim_samples(Recorder *recorder, uint64_t time);

/* The program failed, in the words of target_exit_describe, so that this recording must not
 * displace a good one. */
void recorder_mark_failed(Recorder *recorder, const char *how);
/* Where the file is now. */
const char *recorder_path(const Recorder *recorder);

/* Stops, completes the file, and hands over the profile. Only recorder_free may follow. */
Profile *recorder_finish(Recorder *recorder, GError **error);

/* One turn of the loop, for callers that want none of the target's events: waits a moment, and
 * steps both. `*finished` tells whether the target has. The target is stepped even on failure. */
bool recorder_poll(Recorder *recorder, Target *target, bool *finished, GError **error);

/* The whole loop, for callers with nothing else to do: records until the target exits, `seconds`
 * of sampling have passed (0: no limit) or the user interrupts. It leaves the target running. */
Profile *recorder_run(Recorder *recorder, Target *target, double seconds, GError **error);
