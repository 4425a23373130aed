/* One trial in a process at work: variants are swapped in, used for a moment, and taken out again.
 * Between trials the process runs its own code, and no trial begins before the toll allows.
 *
 * Variants are by method, and NULL for a method that is left alone. What goes wrong with them is
 * the Measurement's outcome. An error may leave the trial open, until the service is freed. */
#pragma once

#include "host/progress.h"
#include "lab/build.h"
#include "lab/options.h"
#include "service/service.h"
#include "service/toll.h"

/* What all trials share. */
typedef struct {
    Service *service;
    const GPtrArray *methods; /* HotMethod */
    double *usual_shares;     /* by method: of its default code, when that was last seen */
    SampleClock *clock;
    Catalog *catalog;
    Toll toll;
    double deadline; /* for waits on traffic, on the real clock */
    Progress *progress;
    char *on_trial; /* the methods and changes that are swapped in, for a message; or NULL */
} Swapper;

/* What passed while a trial was watched. Stretches of the same code can be added up. */
typedef struct {
    SampleReading samples; /* `own` is of all the varied methods */
    uint64_t requests, cpu_ns;
    bool is_withdrawn;                         /* cut short for being clearly slower */
    SampleReading by_method[LAB_MOST_METHODS]; /* not added up */
} Stretch;

bool variants_are_default(const Variant *const *variants, guint count);
void stretch_add(Stretch *sum, const Stretch *stretch);

/* Samples the process's own code for a moment, once the toll allows, into the recorder's profile.
 */
bool swapper_glance(Swapper *swapper, GError **error);

bool swap_build(Swapper *swapper, const Variant *const *variants, BuildReport *report,
                Measurement *result, GError **error);
/* Watches for so many samples, or fewer if they are slow to come. The result has no cost. */
bool swap_slice(Swapper *swapper, const Variant *const *variants, guint samples, Stretch *stretch,
                Measurement *result, GError **error);
/* The same for the code that the process has, in the methods for which there are variants. */
bool swap_watch_own(Swapper *swapper, const Variant *const *variants, guint samples,
                    Stretch *stretch, GError **error);
/* For so many whole runs of a launched server's load. Their median timing is the cost. */
bool swap_for_loads(Swapper *swapper, const Variant *const *variants, guint loads,
                    Measurement *result, GError **error);
/* Until the run of the load that is under way has ended. `*in_time` is false if it takes too long.
 */
bool swap_until_load_ends(Swapper *swapper, const Variant *const *variants, bool *in_time,
                          Measurement *result, GError **error);
/* Swaps nothing, and waits until the load has ended so many times in all. */
bool swap_await_loads(Swapper *swapper, uint64_t count, bool *in_time, GError **error);
/* For good, if the outcome is OK. */
bool swap_keep(Swapper *swapper, const Variant *const *variants, Measurement *result,
               GError **error);
