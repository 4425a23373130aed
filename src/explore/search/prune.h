/* Dropping a nominee's passengers. The best of many codes usually holds a change or two that did
 * nothing but ride along with a good one, or with luck.
 *
 * A change stays only if it pays in timings that played no part in choosing it: new slices of the
 * variant with it and without, and then, where its gain is large enough to show there, pairs of
 * fresh processes. None of this counts towards a verdict. */
#pragma once

#include "explore/search/search.h"

typedef struct {
    Trials *trials;
    Search *search;
    guint study;
    double whole_gain; /* expected of all the nominees together, as a logarithm: 0 or more */
    double deadline;   /* after which each question gets one block of slices */
} Pruning;

/* A gain that fresh processes can be expected to show in a few pairs, as a logarithm. */
#define PRUNE_VISIBLE_GAIN 0.03

/* What the search expects an experiment to gain, as a logarithm of the whole program's cost. */
double prune_expected_gain(const Search *search, const Study *study, guint experiment);

/* Replaces an experiment by the part of it that pays. Its last change is left unquestioned. */
bool prune_passengers(const Pruning *pruning, int *experiment, GError **error);

/* Whether an experiment pays against another, such as the default, in new slices. */
bool prune_pays(const Pruning *pruning, int experiment, int rival, bool *pays, GError **error);
