/* What a target tells of its program, as plain data. */
#pragma once

#include "wire/messages.h"

#include <glib.h>
#include <sys/types.h>

typedef struct Target Target;

typedef struct {
    int status;     /* As a shell gives it: the exit code, or 128 + `signal`. */
    int signal;     /* That ended it, or 0. */
    bool timed_out; /* We killed it at `timeout_s`. */
    bool stopped;   /* We ended it through target_stop. */
    /* Taken beside the process, so they hold however late we look. */
    uint64_t start_ns, end_ns;
    /* Of the process and the children that it waited for. */
    uint64_t user_ns, system_ns, peak_memory_bytes;
} TargetExit;

typedef enum {
    TARGET_IDLE,         /* Nothing within the time-out, or a signal arrived. */
    TARGET_MESSAGE,      /* `message`, from the agent in `pid`. */
    TARGET_DISCONNECTED, /* `pid` will say no more: it exited, ran exec, or its agent stood down. */
    TARGET_BUILDER,  /* `pid` builds for `dotnet run` or its kin, and is left without an agent. */
    TARGET_LINE,     /* `line`, `is_stderr` */
    TARGET_FINISHED, /* The program ended, and everything was delivered. Repeats for ever. */
} TargetEventKind;

/* Its pointers hold until the next target_next. */
typedef struct {
    TargetEventKind kind;
    pid_t pid;
    uint64_t time_ns; /* The message's time, or when the line was read. */
    Message message;
    const char *line; /* Without its line end, and cut at TARGET_MAX_LINE. Not checked as UTF-8. */
    bool is_stderr;
} TargetEvent;

enum {
    TARGET_MAX_LINE = 64 * 1024
};
