/* What the parts of a Target share with the event loop in target.c. */
#pragma once

#include "target/keeper.h"
#include "target/rundown.h"
#include "target/source.h"

enum {
    STREAM_OUTPUT,
    STREAM_ERRORS,
    STREAM_COUNT
};

/* One agent. */
typedef struct {
    pid_t pid;
    Source source;
    Writer unsent;
    size_t sent; /* Of those bytes, by now. */
    enum {
        LINK_NEW,
        LINK_GREETED,
        LINK_STARTED
    } state;
} Link;

struct Target {
    int epoll;
    pid_t pid;
    uint32_t watch;
    SamplingMessage sampling;
    GPtrArray *links;
    GArray *subscribers;
    bool heard_hello;
    bool builds; /* The command is, or has started, `dotnet run` or its kin. */
    bool heard_other_version;
    bool is_over; /* Only what has been sent already is still to come. */

    /* A launched program. */
    Keeper keeper;
    AccessWatch *accesses;
    char *command;
    bool is_held, has_exited, echo;
    TargetExit exit;
    int listener;
    Source streams[STREAM_COUNT];
    GString *tail;

    /* An attached one. */
    int hang_up_timer;
    Rundown rundown;
};

Target *target_new(uint32_t watch, GError **error);
/* Has target_next wake for this descriptor. */
void target_poll_descriptor(Target *target, int fd);
/* epoll_ctl on the target's set. */
void target_poll_change(Target *target, int operation, int fd, uint32_t events);

/* Takes over a connected socket. */
Link *target_add_link(Target *target, int socket);
void link_free(gpointer data);
/* Reads, writes or accepts on a ready descriptor, if it is one of the conversations'. */
void links_serve(Target *target, int fd, uint32_t events);
/* The next message or disconnection among what has been read. False if there is none. */
bool links_take(Target *target, TargetEvent *event);

void stream_fill(Target *target, Source *stream);
/* The next line among what has been read. False if there is none. */
bool streams_take(Target *target, TargetEvent *event);
