/*
 * A Listing for people and for programs.
 *
 * The text forms are laid out once, as rows. annotate_print() writes them to a stream, and the
 * terminal browser draws the same rows.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "listing/listing.h"
#include "report/annotate/row.h"

typedef enum {
    ANNOTATE_HOT,    /* the hot regions, hottest first; everything if there are no samples */
    ANNOTATE_ALL,    /* every instruction in address order */
    ANNOTATE_SOURCE, /* source lines alone, with their shares */
} AnnotateView;

/* AnnotateRows, the heading and notes included. Free with g_array_unref. */
GArray *annotate_rows(const Listing *listing, AnnotateView view);

void annotate_print(FILE *out, const Listing *listing, AnnotateView view);

/* The document of `annotate --json`. docs/commands/annotate.md lists its fields. */
json_t *annotate_json(const Listing *listing);
