/* Where a cost is charged: the nearest line of the user's own code, through inlinees and callers.
 */
#pragma once

#include "explain/analysis.h"

typedef struct {
    bool own;             /* false if no code of the user's is on the stack */
    const Method *method; /* the user's, else the nearest managed one, else NULL */
    Body *body;           /* that holds that method, perhaps inlined */
    guint depth;          /* of that body on the trace */
    uint32_t offset;
    const ListingLine *line; /* NULL without a PDB, and in a slight body */
    const char *through;     /* the foreign method that the line calls on this trace, or NULL */
    bool is_inlined;         /* that method was inlined into the line */
    const Trace *trace;
} Place;

/* The place for a cost at `depth` of a trace. `instruction` is the one at fault in that site's
 * body; LISTING_NONE means the site's own. */
Place place_find(Analysis *analysis, const Trace *trace, guint depth, int instruction);

/* 0 for two that are one line, or without lines one method. */
int place_order(const Place *a, const Place *b);

/* Moves it to the first line of its body's method. */
void place_widen(Analysis *analysis, Place *place);

/* The method, perhaps an inlinee, that an instruction came from. NULL if it was never described. */
const Method *body_method_at(Analysis *analysis, Body *body, int instruction);

/* The method of a frame of the body's listing, or NULL. */
const Method *body_frame_method(const Body *body, int frame);

/* The frame of the body's listing that an instruction came from. */
int body_frame_at(const Body *body, int instruction);

/* Whether the instruction is the user's, or came from foreign code that was inlined into theirs. */
bool body_is_own_at(Analysis *analysis, Body *body, int instruction);
