/* What the browser's pages share. Each page is a function that returns when the user leaves it, so
 * the call stack is the way back. */
#pragma once

#include "explain/finding.h"
#include "profile/summary.h"
#include "report/browser/pager.h"
#include "symbols/catalog.h"

typedef struct {
    const Profile *profile;
    Catalog *catalog;
    Summary *summary;         /* under the event now chosen */
    Explanation *explanation; /* likewise; NULL until a page of code needs it */
    bool by_total;
    bool att_syntax;
    bool leaving;  /* every page is to return */
    int depth;     /* of pages within pages */
    char *message; /* for the status line, until the next key */
} Browser;

void browser_say(Browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Shows the page until a key comes that is the page's own to handle. Returns 0 when the page is to
 * be left. `hint` is the usual status line. */
int browser_next_key(Browser *browser, Pager *pager, const char *hint);

/* Moves on to the next event, or back to the one before. */
void browser_turn_event(Browser *browser, bool backwards);

TextStyle browser_heat(double share);

/* The page of a method's annotated code. */
void browser_show_code(Browser *browser, const Method *method);
