/* Time that the runtime spent for a line of the user's, gathered line by line. A line's words then
 * rest on all of its stacks, and time that has no stack can be shared out among the lines. */
#pragma once

#include "explain/charge.h"
#include "profile/cause.h"
#include "profile/reasons.h"

typedef struct {
    Trace *trace;
    guint depth; /* of the call that asked for the work */
    Place place;
    const char *part;
    bool is_side_effect; /* it counts only at a line that has other stakes */
} Stake;

/* The stakes of one line, side effects last and otherwise the largest first. */
typedef struct {
    Stake *first, *end;
    double share;
    void *data; /* what stakes_charge was given */
} LineStakes;

/* Time that the caller has taken already, to be shared out: `rate` times each stake's own. */
typedef struct {
    double rate;
    const char *part;
} Surcharge;

/* What the runtime was doing on a trace. `depth` is its caller's, or 0 if it has none. */
SampleCause trace_cause(Analysis *analysis, const Trace *trace, guint *depth);

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Has the line's finding not say what the line calls, where that is only the compiler's doing. */
void line_stakes_hide_callee(const LineStakes *line);

/* Whether a method within `depth` has a name that matches. The patterns end in NULL. */
bool trace_passes(const Trace *trace, guint depth, const char *const *patterns);

GArray *stakes_new(void);
Stake *stakes_add(GArray *stakes, Analysis *analysis, Trace *trace, guint depth, const char *part);

/* Charges each line with the cause that `describe` gives it. */
void stakes_charge(GArray *stakes, Analysis *analysis,
                   Cause (*describe)(Analysis *analysis, const LineStakes *line), void *data,
                   Surcharge surcharge);

/* Whether the site is on the incident's stack. */
bool incident_passes(const Incident *incident, const Site *site);

/* Where a sample with the incident's stack would be charged. */
Place incident_place(Analysis *analysis, const Incident *incident);

/* One of the stake's incidents of that kind, of the commonest type among them. NULL if none. */
const Incident *stake_typical_incident(const Analysis *analysis, const Stake *stake,
                                       IncidentKind kind);

/* Whether it lies in the process and the stretch of time that are being explained. */
bool incident_is_in_view(const Analysis *analysis, const Incident *incident, IncidentKind kind);

/* Says that the recording is from before jitscope asked the runtime for its reasons, if it is. */
void doubt_missing_reasons(Analysis *analysis);
