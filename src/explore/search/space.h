/* The variants of one method: turns some wanted changes into an experiment.
 *
 * Decisions come in stages. Inlines and settings give the method its shape, and the shape decides
 * which CSEs exist. So a proposal is built shape first, and keeps only the CSE changes that this
 * shape has on offer. No proposal is tried twice and no variant is built twice. */
#pragma once

#include "explore/trials.h"

typedef struct Space Space;

/* Builds the default, whose offers become the study's first decisions. `kinds` is from vary_parse.
 */
Space *space_open(Trials *trials, guint study, guint kinds, GError **error);
void space_free(Space *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Space, space_free)

bool space_has_tried(const Space *space, const Changes *wanted);
/* Adds up to two experiments to the study: the proposal's shape, and the proposal. */
bool space_try(Space *space, const Changes *wanted, GError **error);
/* The experiment with exactly these changes, or NO_EXPERIMENT. */
int space_find(const Space *space, const Changes *changes);

/* The decisions that can be added to a variant of this one's shape, which may take a build to
 * learn. The space owns the set. */
const Changes *space_offers(Space *space, const Changes *changes, GError **error);

/* Toggles a decision, and drops any change that it excludes. */
void space_toggle(const Space *space, Changes **changes, guint decision);
