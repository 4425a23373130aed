/* The kinds of decision. A change is written NAME:SUBJECT=VALUE, and a row gives the form of each.
 *
 * What a kind does is in two files, which this list finds by its name: NAME_kind in the command
 * (src/decision/kinds/) and NAME_hooks in the agent (agent/steer/kinds/). docs/architecture.md has
 * the recipe for adding one. */
#pragma once

typedef enum {
    FORM_ID, /* eight hexadecimal digits */
    FORM_ID_OR_ALL,
    FORM_IDS_OR_NO, /* joined by dots */
    FORM_METHOD,    /* a method's key */
    FORM_NAME,      /* plain characters */
    FORM_YES,
    FORM_YES_OR_NO,
    FORM_NUMBER, /* decimal, or "all" */
    FORM_WHEN,   /* that word */
    FORM_MOMENT, /* "first", "later" or "profiled" */
    FORM_ROUNDS, /* that word */
} Form;

#define DECISION_KINDS(KIND)                                                                       \
    KIND(DECISION_CSE, cse, FORM_ID, FORM_YES_OR_NO)                                               \
    KIND(DECISION_INLINE, inline, FORM_METHOD, FORM_YES_OR_NO)                                     \
    KIND(DECISION_KNOB, knob, FORM_NAME, FORM_NUMBER)                                              \
    KIND(DECISION_SELECT, select, FORM_ID_OR_ALL, FORM_YES)                                        \
    KIND(DECISION_GUARD, guard, FORM_ID, FORM_IDS_OR_NO)                                           \
    KIND(DECISION_RECOMPILE, recompile, FORM_WHEN, FORM_MOMENT)                                    \
    KIND(DECISION_UNROLL, unroll, FORM_ROUNDS, FORM_NUMBER)

#define KIND_CONSTANT(constant, name, subject, value) constant,
typedef enum {
    DECISION_KINDS(KIND_CONSTANT) DECISION_KIND_COUNT
} DecisionKind;

const char *decision_kind_name(DecisionKind kind);
/* The kind of a change's text, or DECISION_KIND_COUNT. */
DecisionKind decision_kind_of(const char *change);
