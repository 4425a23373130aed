/* The price of a call as such: the instructions that make it, the stubs on the way, and the
 * callee's entry and exit. Where the callee does next to nothing, its time is all part of that
 * price, since inlined it would melt into its caller. */
#pragma once

#include "explain/charge.h"
#include "profile/reasons.h"

typedef struct {
    Body *body;
    double share; /* in it and under it */
} Callee;

typedef struct {
    Analysis *analysis;
    const void *data; /* what calls_each was given */
    const Site *site;
    Body *body; /* the caller */
    int instruction;
    const ListingInstruction *listed;
    bool is_dispatched; /* through an interface, a virtual slot or a delegate */
    bool is_interface;
    const Callee *callees; /* that took samples, the largest first */
    guint callee_count;    /* may be 0: a tiny method can go without samples */
    const Method *callee;  /* the first one's, or NULL */
    double callee_share;   /* of them all */
} Call;

/* Visits the calls in optimised code that are hot, and that the user made or that reach the user's
 * code, or that generated code made. */
void calls_each(Analysis *analysis, void (*visit)(const Call *call), const void *data);

/* Whether the path that the samples took through a body is a few instructions without a loop. */
bool body_is_brief(Analysis *analysis, Body *body);

/* Charges the price of the call, and returns it. */
double call_charge(const Call *call, const Cause *cause);

/* What Dynamic PGO saw at a dispatched call. NULL if none fits its callees and its statement. */
const Histogram *call_histogram(const Call *call);

/* "Letters 34%, Parcels 33% and Freight 33%" */
const char *histogram_spell(Analysis *analysis, const Histogram *histogram);

/* "IRate.Of", or "a delegate", as a dispatched call's line has it. */
const char *call_name(const Call *call);
bool call_is_of_delegate(const Call *call);
