/* Findings that a name on the stack gives away: a table says which foreign methods, and what to
 * tell the user whose line called them. */
#pragma once

#include "explain/charge.h"

typedef enum {
    REACH_CALLED, /* the user's line calls it */
    REACH_NEAR,   /* or what that calls does */
    REACH_UNDER,  /* it runs anywhere between that line and the sample */
} Reach;

typedef struct {
    /* A regular expression for the start of a full name, without "System." or generic arguments. */
    const char *pattern;
    Reach reach;
    const char *text; /* "{}" stands for what the line calls */
    const char *remedy;
    double least_share; /* 0 for the common cause's */
} Rule;

/* Whether the rule's pattern matches that full name. */
bool rule_names(const Rule *rule, const char *name);

/* Charges each trace that a rule matches to the user's nearest line. The outermost match wins, and
 * of two rules for one method the first. `common` gives all but the words. */
void rules_charge(Analysis *analysis, const Cause *common, const Rule *rules, size_t count);

/* The foreign method that the place's line calls on that trace, by the stack or else by the call
 * instruction. NULL if the time is the line's own, or if neither tells. */
const char *place_callee(Analysis *analysis, const Place *place);
