/* Stays with a process for as long as it lives, and tells when its code stops fitting its work. */
#pragma once

#include "watch/news.h"

#include <glib.h>

typedef struct {
    pid_t pid;
    bool mends;
    bool is_launcher; /* The process need only start a .NET program, or several in turn. */
    NewsSink sink;
} WatchOptions;

/* Returns when the process ends or the user interrupts. Fails only if the watch cannot begin. */
bool watch_run(const WatchOptions *options, GError **error);
