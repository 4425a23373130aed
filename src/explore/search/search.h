/* The search of one method: a loop that builds a few new variants, times them in a block with the
 * contenders so far, and updates its model. It only nominates; explore/confirm.h decides. */
#pragma once

#include "explore/search/race.h"

typedef struct Search Search;

/* Carries on from whatever the study holds. `kinds` is from vary_parse. The error is
 * JITSCOPE_ERROR_UNAVAILABLE if this method cannot be varied, though others might. */
Search *search_open(Trials *trials, guint study, guint kinds, GError **error);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* Searches until the workload's clock says `deadline`, or until it is finished. */
bool search_run(Search *search, double deadline, GError **error);
/* The same for up to MOST_TOGETHER methods that each `joins`, which share their slices. */
bool search_run_together(Search *const *searches, guint count, double deadline, GError **error);

/* A confirmation may have barred the leader, and then the search has another to find. */
void search_review(Search *search);

/* Whether more time is unlikely to help: everything is tried and told apart, or a plain winner has
 * stood unbeaten for a good while. */
bool search_is_finished(const Search *search);

/* See nominee_choose. */
int search_nominee(const Search *search);
double search_nominee_weight(const Search *search);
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
/* The logarithm of one experiment's cost over another's, by all of their slices so far. */
Estimate search_difference(const Search *search, int with, int without);
