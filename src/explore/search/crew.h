/* The searches of all of an exploration's methods, and the sharing of time between them.
 *
 * A crew is the methods that are varied at once: neighbours in the profile that leave enough of the
 * program unchanged to be their clock, or one method alone. Crews take their turns from the hottest
 * down. One that would get too little time to learn anything gets more, so a short budget ends
 * before the last ones, and a longer one reaches them. */
#pragma once

#include "explore/search/search.h"

typedef struct Crews Crews;

/* Opens the search of the hottest method that can be varied, and fails if there is none. */
Crews *crews_open(Trials *trials, guint kinds, GError **error);
void crews_free(Crews *crews);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crews, crews_free)

/* Goes down the profile once, until the deadline or until the nominees weigh `enough`. */
bool crews_search(Crews *crews, double deadline, double enough, GError **error);

/* The sum of search_nominee_weight. */
double crews_weight(const Crews *crews);
/* Whether every method that can be varied has been searched to its end. */
bool crews_are_finished(const Crews *crews);

/* By study; NULL for one that is not open. */
Search *const *crews_searches(const Crews *crews);
