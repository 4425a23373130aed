/*
 * Makes the Listing of one code version: disassembles it, names what it refers to, joins it with
 * its source lines and inlinees, and counts its samples.
 */
#pragma once

#include "listing/listing.h"
#include "profile/tally.h"
#include "symbols/catalog.h"

typedef struct {
    bool att_syntax;
    bool targets_only; /* no texts, lines or samples, which take most of the time */
    /* filter.event comes first in the listing; its window holds for every event. */
    SampleFilter filter;
} AnnotateOptions;

/*
 * NULL options mean Intel syntax and all samples. Fails only if the code's bytes are not to be had;
 * missing PDBs and the like become notes. One catalog can serve many calls, and saves their time.
 */
Listing *annotate_code(const Profile *profile, const CodeVersion *code, Catalog *catalog,
                       const AnnotateOptions *options, GError **error);

/* The managed method that a call instruction of that listing reaches; NULL if that is not sure. */
const Method *annotate_callee(const Profile *profile, const CodeVersion *code,
                              const ListingInstruction *instruction);
