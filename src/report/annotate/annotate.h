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

typedef enum {
    ANNOTATE_HOT,    /* the hot regions, hottest first; everything if there are no samples */
    ANNOTATE_ALL,    /* every instruction in address order */
    ANNOTATE_SOURCE, /* source lines alone, with their shares */
} AnnotateView;

typedef enum {
    ROW_HEADING,
    ROW_NOTE,   /* also blank lines and column titles */
    ROW_SOURCE, /* a source line or an IL offset */
    ROW_INSTRUCTION,
    ROW_FINDING,
} AnnotateRowKind;

typedef struct {
    AnnotateRowKind kind;
    char *text;      /* the whole row, UTF-8 and safe for a terminal, without colour or newline */
    int instruction; /* in the listing, or LISTING_NONE */
    double share;    /* of the first event, for heat; 0 where the row shows none */
} AnnotateRow;

/* AnnotateRows, the heading and notes included. Free with g_array_unref. */
GArray *annotate_rows(const Listing *listing, AnnotateView view);

void annotate_print(FILE *out, const Listing *listing, AnnotateView view);

/* The document of `annotate --json`. docs/annotate.md lists its fields. */
json_t *annotate_json(const Listing *listing);
