/* All that was measured for one comparison, kept in the store as it comes.
 *
 * A round is one run of each configuration still in question, side by side. Rounds are kept whole
 * or not at all, so a configuration is only ever paired with the baseline of its own moment. */
#pragma once

#include "compare/runner.h"
#include "run/inputs.h"
#include "store/store.h"

typedef struct {
    RunSummary *runs[CONFIGS_MAX]; /* by configuration; NULL for those that sat it out or failed */
    bool failed[CONFIGS_MAX];
} Round;

typedef struct {
    guint config_count;
    GPtrArray *rounds;                    /* Round, oldest first */
    GPtrArray *observations[CONFIGS_MAX]; /* Observation, by configuration */

    Store *store; /* NULL if nothing is kept */
    char *key, *inputs_key, *machine;
    Inputs *inputs; /* borrowed; NULL if the key says all */
    char *change;   /* why what was stored was discarded, or NULL */
} History;

/* A history that lives in memory. */
History *history_new(guint config_count);

/* Claims the key, reads what the store has under it unless `fresh` or a change to the inputs
 * discards that, and from then on writes all that is added. */
bool history_attach(History *history, Store *store, const char *key, const char *machine,
                    Inputs *inputs, bool fresh, GError **error);
/* Adding does this too. */
bool history_save_inputs(History *history, GError **error);

/* Takes in one stored document. False, with nothing changed, if it is not one of ours. */
bool history_read(History *history, const char *document, size_t size);

/* Both take over what they are given, also when they fail. */
bool history_add_round(History *history, Round *round, GError **error);
bool history_add_observation(History *history, guint config, Observation *observation,
                             GError **error);

void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

void round_free(Round *round);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Round, round_free)

/* NULL if that configuration sat that round out. */
const RunSummary *history_run(const History *history, guint round, guint config);
/* How many runs it has. */
guint history_runs(const History *history, guint config);

/* A figure of one configuration's runs (double), in order, wherever it has one. */
GArray *history_figures(const History *history, guint config, FigureKind figure);
