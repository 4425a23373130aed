/* Splitting a suite between machines: shard I of N takes every Nth benchmark, in order of name.
 * The split depends on the names alone, so each benchmark is in exactly one shard. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    guint index; /* from 1 */
    guint count;
} Shard;

/* Reads "I/N". Anything else is wrong usage. */
bool shard_parse(const char *text, Shard *shard, GError **error);

/* Removes the subjects of other shards, which may leave none. Note the array's length first:
 * verdicts allow for the whole suite. */
void shard_select(const Shard *shard, GPtrArray *subjects);
