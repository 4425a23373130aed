/* The question why one account's cost changed, and what is at hand to answer it.
 *
 * Something that differs between two builds need not be what cost the time. So a finding or a
 * callee is named only if its own cost moved by a good part of the account's, beyond what the
 * account's growth would bring with it, and anything is named only if it holds in every take. */
#pragma once

#include "diff/why/view.h"
#include "explain/finding.h"

/* The side on which the account costs more is "dear", and the other "cheap", so that a gain is
 * explained as a loss is. */
typedef struct {
    const Ledger *ledger;
    const Account *account;
    Explanation *(*explanations)[MOST_TAKES]; /* by side and take */
    double scales[SIDES];                     /* a share times this is a cost */
    bool is_timed;
    Difference *difference; /* keeps the strings */
    MethodDelta *method;    /* has its costs, and gets the rest */

    /* Set by inquiry_open. */
    Side dear, cheap;
    View views[SIDES][MOST_TAKES];
    bool is_same_code; /* its hot instructions are, in some take */
} Inquiry;

void inquiry_open(Inquiry *inquiry);
/* Ranks the changes, and hands the method its listings. */
void inquiry_close(Inquiry *inquiry);

/* Whether a change of that kind was added with at least that weight. NULL is any kind. */
bool inquiry_has(const Inquiry *inquiry, const char *kind, double weight);

/* How much of the account's change a cost accounts for, given its share in each take. Its least on
 * the dear side and its most on the cheap one count. */
typedef struct {
    double whole;  /* by how much it grew */
    double excess; /* by how much more than the rest of the account */
    bool is_new;   /* the cheap side has none of it */
} Weight;

Weight inquiry_weigh(const Inquiry *inquiry, double shares[SIDES][MOST_TAKES]);

/* The name as in C#, as a string of the difference. */
const char *inquiry_name(const Inquiry *inquiry, const Twin *twin);

/* Whether the twin is inlined into the account in every take of a side. */
bool inquiry_inlines(const Inquiry *inquiry, Side side, const Twin *twin);

/* Adds a change, whose strings are copied. */
void inquiry_add(Inquiry *inquiry, Change change);

/* The weight of the line that says whether the IL changed, which lighter changes follow. */
#define BASIS_WEIGHT 0.25
/* Less than this of the account's change is not worth a word. */
#define LEAST_WEIGHT 0.1
