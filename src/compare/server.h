/* A subject that serves requests. It is started, waited for, put under load a few times, and
 * stopped; each load command's output gives one value of the metric. */
#pragma once

#include "compare/process.h"

/* Holds the first group of the readiness pattern, for the load command: an address, say. */
#define SERVER_READY_VARIABLE "JITSCOPE_READY"

typedef struct {
    char *ready;         /* a pattern for the line by which the server says so, or NULL */
    char *ready_command; /* or else a shell command that succeeds once it is ready */
    char *load;          /* a shell command */
    int load_runs;
} ServerOptions;

typedef struct Server Server;

/* Finds wrong usage; runs nothing. `metric` is looked for in the load command's output. */
Server *server_new(const ServerOptions *options, const char *metric, Better better, GError **error);
void server_free(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

/* What a cached result depends on. */
const char *server_key(const Server *server);

/* Before a launch: fails if something already answers the readiness command, since the load would
 * then measure that instead. */
bool server_check_absent(const Server *server, const ProcessOptions *options, GError **error);

/* Takes a process that has just started through all of the above. Its timeline then holds the
 * load's values and no others. */
bool server_drive(const Server *server, RunningProcess *process, const ProcessOptions *options,
                  double *ready_s, GError **error);
