/* How a kind makes findings: it takes time from traces, and charges that to a cause. Time can be
 * taken once, so no sample counts twice. Charges of one kind and cause that come to the same line
 * of the user's code are joined into a finding. */
#pragma once

#include "explain/finding.h"
#include "explain/place.h"

typedef enum {
    SCOPE_LINE,
    SCOPE_METHOD,  /* one finding for the user's method, at its first line */
    SCOPE_PROGRAM, /* one finding with no place */
} Scope;

/* Its strings are literals or come from analysis_text. Text, remedy and evidence are sentences for
 * someone who reads C# and no assembly. Of joined charges the largest gives the words. */
typedef struct {
    const char *kind; /* as in docs/commands/explain.md */
    Certainty certainty;
    const char *text;     /* what costs, and why. The report adds the line, parts and "through" */
    const char *remedy;   /* what to change in the C# */
    const char *evidence; /* what shows it; may be NULL */
    const char *key;      /* what must agree for charges to be joined; NULL for the text */
    const char *part;     /* what this charge goes to, such as "collecting"; may be NULL */
    const Method *subject;
    Scope scope;
    double least_share; /* the finding is dropped if it comes to less; 0 for the common limit */
    bool is_direct;     /* the line itself does it, whatever inlinee the instruction maps to */
    bool recurs; /* it is dropped unless it is spread over the run, and so is no cost of starting */
    bool is_pressing; /* it costs much that samples miss, so it is shown whatever its share */
} Cause;

/* Takes that portion, from 0 to 1, of what is left of a trace, and returns it. */
double trace_take(Trace *trace, double portion);

/* Charges time that was taken, from this trace or others, to a place. */
void charge_place(Analysis *analysis, const Cause *cause, const Place *place, double share);

/* The rest do both, and return what they charged. */

/* What is left of a trace, for a cost that arises at `depth`. If that is foreign code, the finding
 * goes to the user's nearest line further out, and says through what. */
double charge_trace(Analysis *analysis, const Cause *cause, Trace *trace, guint depth);

/* A portion of a site's traces, blamed on an instruction of its body or with LISTING_NONE on its
 * own. For a call, that is all the time in and under the callee. */
double charge_site(Analysis *analysis, const Cause *cause, const Site *site, int instruction,
                   double portion);

/* A portion of the samples that fell on instructions `first` to `last` themselves, blamed on
 * `instruction`. */
double charge_samples(Analysis *analysis, const Cause *cause, Body *body, int first, int last,
                      int instruction, double portion);

/* Joins the charges. The Findings are in no order, and their strings are the analysis's. Those
 * below their cause's `least_share` are left out. */
GPtrArray *charges_join(Analysis *analysis);
