/* The arrows from jumps to their targets, in a gutter beside a run of instructions. */
#pragma once

#include "listing/listing.h"

typedef struct Arrows Arrows;

/* Draws the jumps that have both ends in the run, the shortest nearest, as far as there is room. */
Arrows *arrows_new(const Listing *listing, int first, int last);
void arrows_free(Arrows *arrows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arrows, arrows_free)

/* Appends the gutter for an instruction's own row, or for a row just above it. All are as wide. */
void arrows_append(const Arrows *arrows, int instruction, bool above, GString *row);
