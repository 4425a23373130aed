/* A program that we launched or attached to, seen as one stream of events: what the agents in its
 * processes say, the lines it prints, and its end.
 *
 *     g_autoptr(Target) target = target_launch(&options, error);
 *     for (TargetEvent event; target_next(target, 100, &event) != TARGET_FINISHED;)
 *         ...
 *
 * Keep calling target_next: a .NET process waits at its start until its HELLO has been handled,
 * and a program whose captured output is not read stalls. Nothing that we launched outlives us,
 * even if we are killed. */
#pragma once

#include "target/accesses.h"
#include "target/event.h"

typedef enum {
    /* In its own process group, with no input. Its output comes as TARGET_LINE events. */
    STREAMS_CAPTURED,
    /* As if the shell had run it: our streams, our process group, the terminal's signals.
     * Processes that it leaves running when it exits are left alone. */
    STREAMS_INHERITED,
} TargetStreams;

typedef struct {
    const char *const *argv;        /* Searched for in PATH. */
    const char *const *environment; /* Changes to ours: "KEY=VALUE", or "KEY" to unset. Or NULL. */
    const char *directory;          /* Or NULL. */
    TargetStreams streams;
    bool echo;          /* Copy captured output to our stderr. */
    bool without_agent; /* Leave the process untouched: only lines and the exit are seen. */
    uint32_t watch;     /* WATCH_ flags. With 0 the agent only takes commands. */
    bool hold;          /* Stop short of exec until target_release, so counters can be opened. */
    double timeout_s;   /* Kill it this long after its start; 0 for never. */
    AccessListener accesses; /* Zeroed, or told of each file that the program uses. */
} TargetOptions;

/* Fails if the command cannot be run, or if the environment already names another profiler or
 * turns diagnostics off. Every .NET process that the command starts says HELLO in turn. */
Target *target_launch(const TargetOptions *options, GError **error);
/* Lets a held program start. */
bool target_release(Target *target, GError **error);

/* The "KEY=VALUE" settings that load the agent with nobody to talk to. Free with g_strfreev. */
char **target_standalone_environment(GError **error);
/* Puts them into a whole environment, less what would override them. Fails as target_launch does
 * for another profiler or for diagnostics that are off. */
bool target_admit_agent(char ***environment, GError **error);

/* Loads the agent into a running process, or calls the one already there. What the process has
 * compiled so far is described between HELLO and READY. It finishes when the process exits or
 * after target_stop, and is never signalled. */
Target *target_attach(pid_t pid, uint32_t watch, GError **error);

/* Kills what remains of a launched program and waits for that; leaves an attached one running. */
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* The launched or attached process. */
pid_t target_pid(const Target *target);

/* True while `dotnet run` or its kin has yet to start the user's program (sdk_role.h). */
bool target_is_building(const Target *target);

/* For the caller's own poll loop: once target_next has returned TARGET_IDLE, this descriptor
 * becomes readable when there is more. */
int target_fd(const Target *target);

/* Waits up to `timeout_ms` (0: not at all; -1: for ever) and returns `event->kind`.
 * A HELLO is answered with START by the *next* call, so whatever is sent to that process in
 * between is in force before it compiles its first method. */
TargetEventKind target_next(Target *target, int timeout_ms, TargetEvent *event);

/* A listener sees every message, line and disconnection just before target_next returns it, so
 * several parts can follow one target whoever steps it. It may send, but not call target_next. */
typedef void (*TargetListener)(Target *target, const TargetEvent *event, void *data);
void target_subscribe(Target *target, TargetListener listener, void *data);
void target_unsubscribe(Target *target, TargetListener listener, void *data);
/* Adds WATCH_ flags for the processes that have not been sent START yet. */
void target_add_watch(Target *target, uint32_t watch);

/* Sends to the agent in `pid`, or to all with 0, and never blocks. False if there is none. */
bool target_send(Target *target, pid_t pid, const Message *message);
/* Runs the agents' CPU timer in all processes, present and future; 0 Hz stops it. */
void target_sample(Target *target, uint32_t frequency, bool stacks);

/* Begins the end; go on reading until TARGET_FINISHED. A launched program's process group gets
 * `signal`, and SIGKILL if it is still there after `grace_s`. An attached process is hung up on
 * once its agent has sent what it holds. */
void target_stop(Target *target, int signal, double grace_s);
/* Reads and drops events until TARGET_FINISHED. */
void target_wait(Target *target);

/* NULL until a launched program has ended. */
const TargetExit *target_exit(const Target *target);
/* Its last lines of captured output, both streams together, for a message about a failure. */
char *target_output_tail(const Target *target);
/* "exited with status 3", "was killed by SIGSEGV", "timed out after 60 s". */
char *target_exit_describe(const TargetExit *exit);

/* True if any agent has said HELLO. Otherwise the error says why none did: not a .NET program,
 * NativeAOT, a runtime too old, another version of the agent. Ask when the program has ended or
 * has been silent for long. */
bool target_check_agent(const Target *target, GError **error);
