/* One line of an annotated listing, as a stream and the terminal browser both show it. */
#pragma once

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
