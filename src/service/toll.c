#include "service/toll.h"

#include <math.h>

static const double SMALL_DEBT = 0.01; /* seconds */
static const double CLEAR_SLOWDOWN = 1.05, CLEAR_DEVIATIONS = 3;
/* A usual share is known no better than from so many samples. */
static const double USUAL_SAMPLES = 500;
/* Beside its code: the code's header, maps and unwinding data, and the records of its version. */
static const double BYTES_FOR_A_BODY = 1500, BYTES_FOR_A_BYTE = 2;

void toll_charge(Toll *toll, double now, double seconds_lost)
{
    toll->debt = fmax(toll->debt - TOLL_SHARE * (now - toll->charged_at), 0) + seconds_lost;
    toll->charged_at = now;
    toll->lost += seconds_lost;
}

double toll_due(const Toll *toll)
{
    return toll->charged_at + fmax(toll->debt - SMALL_DEBT, 0) / TOLL_SHARE;
}

double toll_bytes(uint64_t bodies, uint64_t code_bytes)
{
    return BYTES_FOR_A_BODY * (double)bodies + BYTES_FOR_A_BYTE * (double)code_bytes;
}

/* The halves let a variant be judged that leaves no rest at all. */
static double rest_share(SampleReading reading)
{
    return (reading.rest + 0.5) / (reading.total + 0.5);
}

static double usual_rest_share(double usual_share)
{
    return fmax(1 - usual_share, 1 / USUAL_SAMPLES);
}

double toll_slowdown(SampleReading reading, double usual_share)
{
    return usual_rest_share(usual_share) / rest_share(reading);
}

/* The spread is the one that the reading would have if nothing had changed. */
bool toll_is_clearly_slower(SampleReading reading, double usual_share)
{
    double usual = usual_rest_share(usual_share);
    double spread = sqrt(usual * (1 - usual) * (1 / (reading.total + 0.5) + 1 / USUAL_SAMPLES));
    return rest_share(reading) + CLEAR_DEVIATIONS * spread < usual / CLEAR_SLOWDOWN;
}
