/* Which files a launched program and its descendants use, whatever they are written in.
 *
 * A seccomp filter holds each system call that names a file until a thread of ours has seen it.
 * That needs no privilege, but costs two context switches a call, so it is not for timed runs.
 * A guard holds only the calls that change or claim something, which can be few enough for those.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ACCESS_LOOK, /* asks whether it exists, or how large it is */
    ACCESS_READ,
    ACCESS_WRITE,    /* also creating, renaming and removing */
    ACCESS_TCP,      /* the name is the address connected to */
    ACCESS_CLAIM,    /* for a guard only; the name says what it does: "locks a file" */
    ACCESS_HINDERED, /* runs a program that the watch denies its privileges */
    ACCESS_UNSEEN    /* the program cannot be watched; the name says why */
} AccessKind;

/* Called on another thread, before the call takes effect. A path is absolute, and need not exist.
 */
typedef struct {
    void (*notice)(AccessKind kind, const char *name, void *data);
    void *data;
    /* Makes the watch a guard, and is asked after each notice. True kills the caller in its call.
     */
    bool (*objects)(void *data);
} AccessListener;

typedef struct AccessWatch AccessWatch;

AccessWatch *access_watch_new(AccessListener listener);
/* Puts the calling process under the watch. For a forked child, just before its exec. */
void access_watch_enter(const AccessWatch *watch);
/* Only once the program has ended: its calls would fail from then on. */
void access_watch_free(AccessWatch *watch);
