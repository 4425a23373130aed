/*
 * Lines up two listings of one method, such as the default's and a variant's.
 *
 * Instructions are compared with their addresses masked and their targets by name. One that differs
 * only in registers or stack slots is paired with its counterpart, not removed and added: a single
 * decision often renames registers all through a method, which would bury the real change.
 */
#pragma once

#include "listing/listing.h"

typedef enum {
    DIFF_SAME,
    DIFF_RENAMED, /* the same operation on other registers or stack slots */
    DIFF_REMOVED,
    DIFF_ADDED,
    DIFF_KIND_COUNT
} DiffKind;

typedef struct {
    DiffKind kind;
    int before, after; /* an instruction of each listing, or LISTING_NONE */
} DiffStep;

/* It borrows the two listings. */
typedef struct {
    const Listing *before, *after;
    GArray *steps; /* DiffStep, covering both listings in order */
    guint counts[DIFF_KIND_COUNT];
} ListingDiff;

ListingDiff *listing_diff_new(const Listing *before, const Listing *after);
void listing_diff_free(ListingDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ListingDiff, listing_diff_free)
