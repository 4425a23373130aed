/* Pinning the PGO profile. Dynamic PGO gives one method different code from run to run, which would
 * drown the differences between variants. The runtime can write its counts to a file as it exits,
 * and compile from such a file in place of counting. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    PIN_NONE,
    PIN_RECORD,
    PIN_REPLAY,
    PIN_REPLAY_EAGER,  /* and optimise a method after a few calls, which makes swaps quick */
    PIN_REPLAY_PROMPT, /* after the usual number of calls, which leaves time to run as OSR code */
} PinMode;

/* Adds the mode's "KEY=VALUE" settings for a file at `path`, and writes the data there to replay.
 * Empty data is that of a program that does not count, whose PGO settings are left alone.
 */
bool pin_prepare(PinMode mode, GBytes *data, const char *path, GStrvBuilder *settings,
                 GError **error);

/* False for a runtime that cannot read a profile back. Its trials are left to count for themselves.
 */
bool pin_is_possible(const char *runtime_version);

/* Takes away the file that a recording process wrote. NULL unless it is whole. */
GBytes *pin_take(const char *path);

/* Data that has no counts, but whose replay keeps the runtime from counting. */
GBytes *pin_without_counts(void);
