/* What `explore` and `show` write, and the options that choose it. Files are opened before the long
 * work, and filled from the store afterwards, one exploration at a time. */
#pragma once

#include "explore/conclusion.h"
#include "report/format/output.h"

typedef enum {
    FILE_CSV,
    FILE_EFFECTS,
    FILE_PLAN,
    FILE_PATCH,
    FILE_HTML,
    FILE_COUNT
} ExploreFile;

/* Starts zeroed. */
typedef struct {
    bool json, markdown, diff, details;
    /* Not an option: the caller reports failures as its own error. If there is nothing else to
     * report, no text is printed and the files stay as they were. */
    bool failures_are_errors;
    char *paths[FILE_COUNT];
    Output *files[FILE_COUNT];
} ExploreOutputs;

/* A table for command_parse, which then fills `outputs`. The caller frees it with g_free. */
GOptionEntry *explore_outputs_table(ExploreOutputs *outputs);
/* Also finds wrong usage. */
bool explore_outputs_open(ExploreOutputs *outputs, GError **error);

/* Writes the explorations with these ids (gint64), and counts them in `tally`. */
bool explore_outputs_write(ExploreOutputs *outputs, Store *store, const GArray *ids,
                           guint trials_run, SuiteTally *tally, GError **error);

void explore_outputs_clear(ExploreOutputs *outputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExploreOutputs, explore_outputs_clear)
