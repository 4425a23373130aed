/* One account in one take, seen through the code that did its work: what that code inlines, which
 * guards it has, and where its time is. */
#pragma once

#include "diff/ledger.h"

typedef struct {
    const Ledger *ledger;
    const Take *take;
    const Entry *entry;
    const CodeVersion *code; /* the hottest that holds the account's method; or NULL */
    bool is_inlined;         /* that code is another method's */
    GHashTable *inlinees;    /* the Twins that are inlined into it, or into its hot callees */
    Listing *listing;        /* of `code`; NULL if its bytes are not to be had */
    /* For each instruction of the account's, the share of its basic block; 0 for the others. */
    double *heat;
} View;

void view_init(View *view, const Ledger *ledger, const Account *account, Side side, guint take);
void view_clear(View *view);

/* Whether the tier of its code is an optimised one. */
bool view_is_optimised(const View *view);
/* Which of the listing's instructions are the account's hot ones, or NULL if it is not inlined. */
bool *view_inlined_instructions(const View *view);

/* In its hot instructions. */
guint view_bounds_checks(const View *view);
guint view_loops(const View *view);
/* The types and methods that the guards of Dynamic PGO test for, sorted and joined by commas; or
 * NULL. The caller frees it. */
char *view_guards(const View *view);

/* Hot instructions that one has and the other lacks. Registers, padding and jumps do not count. */
typedef struct {
    bool known, differs;
    guint removed, added;
} HotDifference;

HotDifference views_compare(const View *old, const View *new);

/* The hottest line of a method in a listing whose text `other` lacks; else its hottest line; else
 * its first; else NULL. `other` may be NULL. */
const ListingLine *listing_changed_line(const Listing *listing, const char *method,
                                        const Listing *other);
