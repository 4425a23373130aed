/* What else the pairs of a confirmation show, beside the samples that decide it.
 *
 * Samples take the unchanged rest for the work done. They would see a gain in a variant that slows
 * the rest, or that leaves more to the collector. The count of requests sees through both, though
 * with more noise, so it can overrule a win but not make one. */
#pragma once

#include "service/swap.h"
#include "stats/estimate.h"

typedef struct Witness Witness;

Witness *witness_new(void);
void witness_free(Witness *witness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Witness, witness_free)

void witness_add(Witness *witness, const Stretch *plain, const Stretch *varied);

/* The CPU time for each request, varied over plain. Its ratio is NAN without enough requests. */
Ratio witness_requests(const Witness *witness);
/* Why the gain is not to be believed, as a clause that the caller frees; or NULL. */
char *witness_object(const Witness *witness);
