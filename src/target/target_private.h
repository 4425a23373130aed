/* What launching and attaching share with the event loop in target.c. */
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
    bool heard_other_version;
    bool is_over; /* Only what has been sent already is still to come. */

    /* A launched program. */
    Keeper keeper;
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
/* Takes over a connected socket. */
Link *target_add_link(Target *target, int socket);
