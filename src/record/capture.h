/* One whole recording of a program as a user runs it: a command from its start to its end, or a
 * running process for a while. */
#pragma once

#include "host/progress.h"
#include "record/recorder.h"

typedef struct {
    char **program; /* NULL to attach */
    int pid;        /* to attach to */
    double seconds; /* of sampling; 0 for no limit. The program goes on */
    char **events;  /* may be NULL */
    int frequency;  /* samples a second */
    bool stacks;    /* as in RecorderOptions, and so are the next two */
    char *path;
    bool file_only;
    int output;         /* a descriptor for the program's standard output; 0 for ours */
    Progress *progress; /* may be NULL */
} CaptureOptions;

typedef struct {
    Profile *profile;
    char *path;      /* that was written, which for a failed run is not the one asked for */
    int status;      /* of a launched program */
    char *failure;   /* how it ended, unless that was well or by Ctrl-C or its kin; else NULL */
    GError *absence; /* why no .NET runtime was seen in it; else NULL */
} Capture;

/* Finds wrong usage. With `needs_target` there must be a program or a process. */
bool capture_options_check(const CaptureOptions *options, bool needs_target, GError **error);

/* Ctrl-C ends the recording of a running process. A launched program gets it, and decides. */
bool capture_run(const CaptureOptions *options, Capture *capture, GError **error);

/* A recorder with those options, for a caller that starts the program itself. */
Recorder *capture_recorder_new(const CaptureOptions *options, const char *command, GError **error);

void capture_clear(Capture *capture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Capture, capture_clear)
