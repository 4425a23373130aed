/* One process of a side under the agent and the sampler. It says where the time goes and how long
 * the program takes to warm up, and never enters a verdict. */
#pragma once

#include "diff/takes.h"
#include "run/subject.h"

/* How a program's timings come. */
typedef struct {
    bool is_steady;       /* it gives enough of them to have a warm-up and a steady state */
    double warm_s;        /* from its first timing until its hot code stopped changing */
    uint64_t warm_count;  /* timings until then */
    uint64_t interval_ns; /* from one warm timing to the next */
    bool is_unsettled;    /* much of its time was still in code that waits to be optimised */
    const char *runtime;  /* its version, from the take's profile; NULL if none was seen */
} Pace;

static inline bool sides_are_steady(const Pace paces[SIDES])
{
    return paces[SIDE_OLD].is_steady && paces[SIDE_NEW].is_steady;
}

typedef struct {
    double most_warm_up_s, sampling_s, timeout_s;
    bool echo;
} SurveyOptions;

bool survey_take(Subject *subject, const SurveyOptions *options, Take *take, Pace *pace,
                 GError **error);
