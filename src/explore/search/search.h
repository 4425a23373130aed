/* The search of one method: a loop that builds a few new variants, times them in a block with the
 * contenders so far, and updates its model. It only nominates; explore/confirm.h decides. */
#pragma once

#include "explore/trials.h"

typedef struct Search Search;

/* Carries on from whatever the study holds. `kinds` is from vary_parse. */
Search *search_open(Trials *trials, guint study, guint kinds, GError **error);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* Searches until the workload's clock says `deadline`, or until it is finished. */
bool search_run(Search *search, double deadline, GError **error);

/* Whether more time is unlikely to help: everything is tried and told apart, or a plain winner has
 * stood unbeaten for a good while. */
bool search_is_finished(const Search *search);

/* See nominee_choose. */
int search_nominee(const Search *search);
