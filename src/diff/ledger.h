/* Where each side's time goes, in accounts that mean the same on both.
 *
 * A sample's stack is read with its inlined calls put back, and is charged to the innermost method
 * of the user's that keeps an account. These keep none, and count for their caller:
 *
 *     the framework and packages      unless the sides differ in them, or no user's code is near
 *     a method of one side alone      which was extracted, written, or renamed and edited
 *     an inlinee without a loop       on either side, since its instructions melt into the caller's
 *
 * So time that only moved between a caller and a callee stays in one account. */
#pragma once

#include "diff/match.h"

/* Shares of a take's samples, by some pointer. */
typedef GHashTable Shares;

double shares_get(Shares *shares, const void *key);
/* The key with the largest share, or NULL. */
const void *shares_top(Shares *shares);

/* One account in one take. */
typedef struct {
    double share;
    Shares *codes;   /* the CodeVersion that holds the account's method, perhaps inlined */
    Shares *bodies;  /* each CodeVersion that is called beneath it */
    Shares *called;  /* the same by Twin */
    Shares *through; /* the outermost Twin beneath it that is foreign or of one side alone */
    Shares *callers; /* the nearest Twin of the user's above it whose IL changed */
} Entry;

typedef struct {
    const Twin *twin; /* NULL for a part of the runtime */
    const char *name; /* of such a part */
    Entry entries[SIDES][MOST_TAKES];
} Account;

typedef struct {
    const Takes *takes;
    Matching *matching;
    GPtrArray *accounts; /* Account */
    double samples[SIDES][MOST_TAKES];
} Ledger;

Ledger *ledger_new(const Takes *takes);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

/* The mean of its shares in a side's takes. */
double account_share(const Ledger *ledger, const Account *account, Side side);

/* One call on a stack, inlined or not. */
typedef struct {
    Twin *twin;
    const Method *method;
    const CodeVersion *code; /* that holds it */
    bool is_inlined;
} StackStep;

typedef struct {
    Side side;
    guint take;
    double share;
    const StackStep *steps; /* the innermost first */
    guint depth;
} Stack;

/* Visits every sample of every take. */
void ledger_each_stack(const Ledger *ledger, void (*visit)(const Stack *stack, void *data),
                       void *data);
