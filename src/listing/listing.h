/*
 * One code version as plain data: its instructions, their samples, the source lines they came from
 * and the methods inlined into it. The terminal, the browser, JSON and diffs all render this.
 *
 * The arrays refer to each other by index, with LISTING_NONE for "none". A listing owns all of its
 * strings and needs no profile or file once it is made.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "host/doubts.h"

enum {
    LISTING_NONE = -1
};

/* The method itself (frame 0) or one inlined call. Depth first, in the order of the calls. */
typedef struct {
    const char *name;
    int parent;
    int call_line; /* the parent's line that makes the call, if known */
    bool folded;   /* the JIT merged it into the caller's statement: no instruction maps to it */
} ListingFrame;

/* One source line within one frame. Without a PDB, one IL offset. */
typedef struct {
    int frame;
    const char *file;   /* NULL without a PDB */
    uint32_t number;    /* from 1; 0 only when file is NULL */
    uint32_t il_offset; /* of one of its statements */
    const char *text;   /* NULL without the source file; a statement may take several lines */
} ListingLine;

/* One line of a file. They cover the method and its inlinees, with or without instructions. */
typedef struct {
    const char *file;
    uint32_t number;
    const char *text; /* NULL without the source file */
} ListingSource;

typedef enum {
    LISTING_BODY,
    LISTING_PROLOG,
    LISTING_EPILOG,
} ListingPart;

typedef struct {
    uint32_t offset;
    uint32_t size;
    const char *text;    /* jumps within the method show offsets */
    const char *shape;   /* the text with addresses masked, for comparing two listings */
    const char *outline; /* the shape with registers and stack slots masked too */
    const char *target;  /* the name of what it calls, loads or compares with, or NULL */
    uint64_t address;    /* the address that `target` names, or 0 */
    bool is_call;        /* it leaves for `target`: a call or a tail call */
    bool inferred;       /* no address gave `target`: it is what the statement's IL leaves likely */
    int jump;            /* the instruction that it jumps to */
    int line;
    uint32_t il_offset; /* of its own statement: a line can hold several */
    int loop;           /* the innermost loop that holds it */
    ListingPart part;
} ListingInstruction;

/* A loop comes after the loop around it. */
typedef struct {
    int header; /* the instruction at which each round begins */
    int parent;
    int depth; /* from 1 */
} ListingLoop;

/* One event's samples in this code version. */
typedef struct {
    const char *name;
    uint64_t samples;
    uint64_t total;         /* the sum of their periods, as are the next two */
    uint64_t profile_total; /* in the whole profile */
    uint64_t *counts;       /* for each instruction */
    /* The same for the samples in what this code calls, by the call. A saved listing has none. */
    uint64_t called_total;
    uint64_t *called; /* NULL if that is 0 */
} ListingEvent;

/* A finding of `explain` that falls in this code. A saved listing has none. */
typedef struct {
    guint number; /* among the program's findings, from 1 */
    const char *kind;
    bool is_certain;
    double share; /* of the whole program */
    int instruction;
    const char *file; /* may be NULL */
    uint32_t line;
    const char *text, *remedy;
} ListingRemark;

typedef struct {
    const char *method;
    const char *parameters; /* "(IShape[], long)", or "" */
    const char *tier;
    uint64_t address;
    uint32_t code_size;
    GArray *instructions; /* ListingInstruction, by offset */
    GArray *lines;        /* ListingLine */
    GArray *sources;      /* ListingSource, by file and number, the method's own file first */
    GArray *frames;       /* ListingFrame */
    GArray *loops;        /* ListingLoop */
    GArray *events;       /* ListingEvent; shares are of the first; empty without samples */
    Doubts *notes;        /* what could not be seen, and why */
    GArray *remarks;      /* ListingRemark, largest first */
    GStringChunk *strings;
} Listing;

Listing *listing_new(const char *method, const char *tier);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* A copy that lives as long as the listing, and is the same pointer for the same text, or NULL. */
const char *listing_keep(Listing *listing, const char *text);

#define listing_instruction(listing, i)                                                            \
    (&g_array_index((listing)->instructions, ListingInstruction, i))
#define listing_line(listing, i) (&g_array_index((listing)->lines, ListingLine, i))
#define listing_source(listing, i) (&g_array_index((listing)->sources, ListingSource, i))
#define listing_frame(listing, i) (&g_array_index((listing)->frames, ListingFrame, i))
#define listing_loop(listing, i) (&g_array_index((listing)->loops, ListingLoop, i))
#define listing_remark(listing, i) (&g_array_index((listing)->remarks, ListingRemark, i))
#define listing_event(listing, i) (&g_array_index((listing)->events, ListingEvent, i))

/* The instruction that holds this byte, or LISTING_NONE. */
int listing_instruction_at(const Listing *listing, uint32_t offset);
/* An instruction's fraction of this code version's samples of an event; 0 without samples. */
double listing_share(const Listing *listing, guint event, int instruction);
/* Its fraction of those and the samples in all that the code calls, where a call counts its callee.
 */
double listing_total_share(const Listing *listing, guint event, int instruction);
/* Whether the first event has samples in callees, so that the two differ. */
bool listing_has_callees(const Listing *listing);
/* The first for every line; or the `total`, which also counts what was inlined at it. g_free it. */
double *listing_line_shares(const Listing *listing, guint event, bool total);
/* The same for every ListingSource. An inlinee without lines always counts for its call. */
double *listing_source_shares(const Listing *listing, guint event, bool total);
/* Own shares for every frame, with all that it inlines, and for every loop, with the loops in it.
 */
double *listing_frame_shares(const Listing *listing, guint event);
double *listing_loop_shares(const Listing *listing, guint event);

/* The nearest known line whose inlined call holds this one, or LISTING_NONE. */
int listing_calling_line(const Listing *listing, int line);
/* The line, or if it has no file the nearest call around it that has one; NULL if none has. */
const ListingLine *listing_source_line(const Listing *listing, int line);
/* The names of the inlinees, each once. Free the array alone. */
GPtrArray *listing_inlinee_names(const Listing *listing);

/* A run of instructions that holds samples, or calls that do. */
typedef struct {
    int first, last;
    double share;
} ListingRegion;

/* The ListingRegions of the first event, hottest first. */
GArray *listing_hot_regions(const Listing *listing);

/* A versioned, compressed, self-contained copy for the store, and the way back. */
GBytes *listing_save(const Listing *listing);
Listing *listing_load(GBytes *blob, GError **error);
