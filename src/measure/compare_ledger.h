/* All that was measured for one comparison, kept in the store as it comes.
 *
 * A round is one run of each configuration still in question, side by side. Rounds are kept whole
 * or not at all, so a configuration is only ever paired with the baseline of its own moment. */
#pragma once

#include "measure/compare_run.h"
#include "store/store.h"

typedef struct {
    Run *runs[CONFIGS_MAX]; /* by configuration; NULL for those that sat it out or failed */
    bool failed[CONFIGS_MAX];
} Round;

typedef struct {
    guint config_count;
    GPtrArray *rounds;                    /* Round, oldest first */
    GPtrArray *observations[CONFIGS_MAX]; /* Observation, by configuration */

    Store *store; /* NULL if nothing is kept */
    char *key, *machine;
} Ledger;

/* A ledger that lives in memory. */
Ledger *ledger_new(guint config_count);

/* Claims the key, reads what the store has under it unless `fresh` discards that, and from then on
 * writes all that is added. */
gboolean ledger_attach(Ledger *ledger, Store *store, const char *key, const char *machine,
                       gboolean fresh, GError **error);

/* Takes in one stored document. False, with nothing changed, if it is not one of ours. */
bool ledger_read(Ledger *ledger, const char *document, size_t size);

/* Both take over what they are given, also when they fail. */
gboolean ledger_add_round(Ledger *ledger, Round *round, GError **error);
gboolean ledger_add_observation(Ledger *ledger, guint config, Observation *observation,
                                GError **error);

void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

void round_free(Round *round);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Round, round_free)

/* NULL if that configuration sat that round out. */
const Run *ledger_run(const Ledger *ledger, guint round, guint config);
/* How many runs it has. */
guint ledger_runs(const Ledger *ledger, guint config);

/* A figure of one configuration's runs (double), in order, wherever it has one. */
GArray *ledger_figures(const Ledger *ledger, guint config, FigureKind figure);
