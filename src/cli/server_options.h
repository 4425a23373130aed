/* The options with which `explore` and `compare` make their command a server:
 *
 *   (--ready REGEX | --ready-command COMMAND) --load COMMAND [--load-runs N]
 */
#pragma once

#include "run/sources/load.h"

#define SERVER_DEFAULT_LOAD_RUNS 3

typedef struct {
    ServerOptions options;
    int load_runs; /* starts as SERVER_DEFAULT_LOAD_RUNS */
} ServerFlags;

/* A table for command_parse. The caller frees it with g_free. */
GOptionEntry *server_flags_table(ServerFlags *flags);

bool server_flags_are_given(const ServerFlags *flags);
/* Finds wrong usage, at once. */
bool server_flags_check(const ServerFlags *flags, bool has_suite, GError **error);

void server_flags_clear(ServerFlags *flags);
