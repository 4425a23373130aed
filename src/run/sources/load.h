/* A server under load. Once it is ready, the load command is run again and again, and each time its
 * output gives one timing; without a metric, its wall time does. */
#pragma once

#include "run/subject.h"

/* Holds the first group of the readiness pattern, for the load command: an address, say. */
#define SERVER_READY_VARIABLE "JITSCOPE_READY"

typedef struct {
    char *ready;         /* a pattern for the line by which the server says so, or NULL */
    char *ready_command; /* or else a shell command that succeeds once it is ready */
    char *load;          /* a shell command */
} ServerOptions;

/* Makes a command a server, whose metric is looked for in the load's output, and adds to its key.
 * The options must outlive it. Finds wrong usage; runs nothing. */
bool subject_add_load(Subject *subject, const ServerOptions *options, GError **error);
