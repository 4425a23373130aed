/* What recorder.c shares with recorder_agents.c. */
#pragma once

#include "profile/recording_file.h"
#include "record/held_samples.h"
#include "record/sampler.h"
#include "record/single_file.h"
#include "target/target.h"

typedef struct Recorder Recorder;

struct Recorder {
    unsigned frequency;
    bool stacks, file_only;
    char *command;
    GArray *events;
    Sampler *sampler; /* NULL if the agents' timer samples, or nothing does */
    bool by_timer;
    bool wanted;      /* the caller wants samples */
    bool catching_up; /* an attached agent is still describing what was compiled before */
    bool sampling;
    bool awaits_program; /* the command builds first, which is no part of the recording */
    uint64_t kept_from;  /* earlier samples are dropped as they come */
    int idle_fd;
    Target *target; /* NULL unless recording */
    Profile *profile;
    RecordingFile *file;
    Symbolizer *symbolizer;
    SingleFiles *single_files;
    CodeMap *code_map; /* NULL unless samples are unwound, as is the next */
    HeldSamples *held;
    uint64_t drained_at;
    RecordSink sink;
    GPtrArray *opening_notes;
    GHashTable *timed_threads; /* the tids whose names were looked up */
    GHashTable *builders;      /* the pids of a build, whose samples are left out */
    uint64_t maps_read_at;
    uint64_t paused_at;
    uint64_t caught_up_at; /* with the mappings that were made during a pause */
    gint64 mapped_kb;      /* of code, then */
    uint64_t ended_at;     /* when the caller last stopped wanting samples */
};

/* For a RecordSink whose context is the recorder. The second drops a mapping that is known. */
void recorder_take(const Record *record, void *context);
void recorder_take_new_mapping(const Record *record, void *context);
/* Records what is sampled, and the moment from which times count. */
void recorder_begin_at(Recorder *recorder, uint64_t time);
void recorder_note(Recorder *recorder, const char *text);

/* NULL if nothing was recorded about it yet. */
ProcessState *recorder_process(const Recorder *recorder, pid_t pid);
/* Records its name, threads and mappings, from /proc. */
void recorder_describe_process(Recorder *recorder, pid_t pid, uint64_t time);
void recorder_set_catching_up(Recorder *recorder, bool catching_up);

/* A TargetListener whose data is the recorder. */
void recorder_listen(Target *target, const TargetEvent *event, void *data);
