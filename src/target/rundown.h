/* Learns what a running process compiled before we came, and has its agent describe that. */
#pragma once

#include "target/source.h"

typedef struct {
    Source stream, stopper;
    char *failure;
} Rundown;

#define RUNDOWN_NONE ((Rundown){.stream.fd = -1, .stopper.fd = -1})

/* Fill `stream` until it ends. On failure `note` tells the user, and holds until rundown_clear. */
bool rundown_start(Rundown *rundown, pid_t pid, Message *note);
/* Appends an EXISTING message for each body in the stream, and clears the rundown. */
void rundown_finish(Rundown *rundown, Writer *requests);
void rundown_clear(Rundown *rundown);
