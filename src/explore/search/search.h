/* The search of one method: a loop that builds a few new variants, times them in a block with the
 * contenders so far, and updates its model. It only nominates; explore/confirm.h decides. */
#pragma once

#include "explore/search/model.h"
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
/* Keeps an experiment's code from being nominated again by this search. */
void search_dismiss(Search *search, guint experiment);

/* Gives the experiment with exactly these changes, or NO_EXPERIMENT if they cannot be had. */
bool search_build(Search *search, const Changes *changes, int *experiment, GError **error);
/* Times a few experiments in one block. Each gets the logarithm of the whole program's cost over
 * the default's, or NAN. */
bool search_time(Search *search, const int *experiments, guint count, double *logarithms,
                 GError **error);
/* What adding a decision is believed to do, on that scale too. */
Belief search_effect(const Search *search, guint decision);
