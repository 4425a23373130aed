#include "service/witness.h"

#include "stats/spell.h"

#include <math.h>

static const double ALPHA = 0.05;
static const double ALLOCATION_DEVIATIONS = 3;

enum {
    LEAST_REQUESTS = 30, /* on each side of a pair */
    LEAST_PAIRS = 3,
};

struct Witness {
    GArray *logarithms; /* double: of each pair's ratio of CPU time for a request */
    Stretch plain, varied;
};

Witness *witness_new(void)
{
    Witness *witness = g_new0(Witness, 1);
    witness->logarithms = g_array_new(false, false, sizeof(double));
    return witness;
}

void witness_free(Witness *witness)
{
    if (!witness)
        return;
    g_array_unref(witness->logarithms);
    g_free(witness);
}

static double cpu_for_a_request(const Stretch *stretch)
{
    return (double)stretch->cpu_ns / (double)stretch->requests;
}

void witness_add(Witness *witness, const Stretch *plain, const Stretch *varied)
{
    stretch_add(&witness->plain, plain);
    stretch_add(&witness->varied, varied);
    if (MIN(plain->requests, varied->requests) < LEAST_REQUESTS)
        return;
    double logarithm = log(cpu_for_a_request(varied) / cpu_for_a_request(plain));
    g_array_append_val(witness->logarithms, logarithm);
}

Ratio witness_requests(const Witness *witness)
{
    const GArray *logarithms = witness->logarithms;
    if (logarithms->len < LEAST_PAIRS)
        return (Ratio){NAN, 0, INFINITY};
    return estimate_ratio(
        estimate_centre((const double *)(void *)logarithms->data, logarithms->len), ALPHA);
}

/* If nothing changed, samples in allocation would fall to the sides as those of the rest do. */
static bool allocates_more(const Witness *witness)
{
    SampleReading plain = witness->plain.samples, varied = witness->varied.samples;
    double part = (varied.rest + 0.5) / (varied.rest + plain.rest + 1.0);
    double all = varied.allocating + plain.allocating;
    return varied.allocating > all * part + ALLOCATION_DEVIATIONS * sqrt(all * part * (1 - part));
}

char *witness_object(const Witness *witness)
{
    Ratio requests = witness_requests(witness);
    if (requests.low > 1 - RATIO_SAME_WITHIN)
        return g_strdup_printf("the CPU time for each request did not fall with it: %s",
                               spell_ratio(requests).text);
    if (allocates_more(witness) && !(requests.high < 1))
        return g_strdup("it allocates more, and what that costs the collector could not be told");
    return NULL;
}
