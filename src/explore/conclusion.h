/* Putting a result into words: its conclusion in one sentence, and the doubts that go with it.
 * Every report quotes these, so they all say the same. */
#pragma once

#include "explore/result.h"

/* Takes the exploration. A method with nothing to vary is marked as skipped. */
Result *result_new(Exploration *exploration);
Result *result_load(Store *store, gint64 id, GError **error);

/* The headline: the win that a plan delivers, of one method or of several. NULL if there is none.
 */
const ConfirmationResult *result_win(const Result *result);
/* Whether all its methods have this doubt. */
bool result_shares_doubt(const Result *result, const Doubt *doubt);
/* A line on what was tried, and on the methods that have no part in a win. NULL if nothing was. */
char *result_coverage(const Result *result);

/* The outcomes of many explorations, counted one result at a time. Starts zeroed. */
typedef struct {
    guint explored, skipped, failed, winners;
    double logarithms; /* of each explored benchmark's confirmed ratio, summed */
} SuiteTally;

void suite_tally_add(SuiteTally *tally, const Result *result);
/* Over the explored benchmarks, with 1 for each that has no winner. NAN if there are none. */
double suite_geometric_mean(const SuiteTally *tally);
char *suite_conclusion(const SuiteTally *tally);
