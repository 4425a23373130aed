/* What the search believes, which is more than any one code's slices say.
 *
 * The logarithm of a code's cost is taken to be the sum of its changes' effects, plus a part of its
 * own that stands for their interactions. Every slice then tells of every code that shares a change
 * with it. How large the interactions are is learnt too: where they dominate, the model falls back
 * on each code's own slices. It only steers the search; no verdict rests on it.
 *
 * Beliefs are relative to the method, so one prior suits any share. Times the evidence's `scale`
 * they are of the whole program. */
#pragma once

#include "explore/evidence.h"

typedef struct {
    double mean;
    double deviation;
} Belief;

typedef struct Model Model;

/* The evidence must outlive it. */
Model *model_new(const Evidence *evidence);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* Moves towards the evidence as it now stands. */
void model_update(Model *model);

/* Of a code that had been measured at the last update. */
Belief model_code(const Model *model, guint code);
/* Of what adding a decision to some variant would do. */
Belief model_effect(const Model *model, guint decision);

/* The code with the best claim: its mean, made worse by its doubt and by each change that it needs.
 * DEFAULT_CODE if none beats that. */
guint model_leader(const Model *model);
/* The figure by which that is decided; lower is better. INFINITY for a failed or unmeasured code.
 */
double model_claim(const Model *model, guint code);

/* Of the codes that cannot be told from this one, that with the fewest changes. The best of many
 * equal codes is usually one with a lucky passenger or two. */
guint model_simplest_like(const Model *model, guint code);
