/* A profile's samples, arranged for the kinds of finding to search.
 *
 *     Trace (one distinct stack) -> Site (one address on it) -> Body (one code version)
 *
 * Each points back too, so a kind can start from a stack or from an instruction. Every figure is a
 * share of all the samples. A trace's share is handed out once: see charge.h. */
#pragma once

#include "code/transfer.h"
#include "explain/ownership.h"
#include "host/doubts.h"
#include "listing/listing.h"
#include "profile/tally.h"

typedef struct {
    const CodeVersion *code;
    bool own;           /* its method is the user's */
    bool has_own;       /* that, or it inlined a method of the user's */
    bool is_host;       /* see method_name_is_host */
    double self, total; /* without and with its callees */
    GPtrArray *sites;   /* Site */

    /* Private. */
    double nearest; /* of the traces on which it is the innermost body with `has_own` */
    bool listed;
    Listing *listing;
    Disasm *disasm;
    Transfer *transfers;
    guint last_trace;
} Body;

typedef struct {
    Body *body;
    uint32_t offset;   /* where samples fell, or within a call; 0 outside managed code */
    bool is_call;      /* it is a caller on its traces, and not their innermost site */
    double share;      /* of its traces together */
    GPtrArray *traces; /* Trace, each once */

    /* What the runtime does for it, where the stacks do not say: see evidence/stakes.c. */
    CodeRole errand;
} Site;

typedef struct {
    double share;
    double left;          /* what no finding has taken */
    const Sample *sample; /* the first one */
    uint64_t last_time;   /* of the last one */
    guint depth;
    Site *sites[]; /* the innermost first */
} Trace;

typedef struct {
    const Profile *profile;
    SampleFilter filter;
    Catalog *catalog;
    Ownership *ownership;
    uint64_t samples, weight;
    uint64_t first_time, last_time; /* of the traces' samples */
    double share;                   /* of the traces together: 1, unless one method is in focus */
    double scale;                   /* the share of which a finding must be a part to be listed */
    GPtrArray *traces;              /* Trace */
    GPtrArray *bodies;              /* Body: all code that is on a trace, the most `self` first */
    Doubts *doubts; /* a kind adds what it could not see, where that hid something hot */

    /* Private. */
    Body **by_code;
    GStringChunk *strings;
    GArray *charges;
    GHashTable *names, *first_lines;
} Analysis;

/* With a `focus`, only the stacks that hold it become traces, and it counts as the user's. For
 * `also_own` see ownership_new. */
Analysis *analysis_new(const Profile *profile, const SampleFilter *filter, Catalog *catalog,
                       const Method *focus, const char *const *also_own);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

/* printf into a string that lives as long as the analysis. */
const char *analysis_text(Analysis *analysis, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether it runs the rest of a request or of the program. The line that calls such a method, as a
 * middleware's `await next()` does, is not what makes the work beneath it. */
bool method_name_is_host(const char *name);

/* NULL if it is on no trace. */
Body *analysis_body(const Analysis *analysis, const CodeVersion *code);

/* Whether a share is too small to make a listing for. */
bool analysis_is_slight(const Analysis *analysis, double share);

/* The number of samples that a share stands for. */
double analysis_samples(const Analysis *analysis, double share);

/* Made when first asked for, in about a millisecond, so ask only for bodies that are not slight.
 * NULL for code that is not managed or whose bytes are missing. Their instructions are parallel. */
const Listing *body_listing(Analysis *analysis, Body *body);
const Disasm *body_disasm(Analysis *analysis, Body *body);

/* The site's index in its body's listing, or LISTING_NONE. A sample falls on the instruction
 * *after* the one that took the time. */
int site_instruction(Analysis *analysis, const Site *site);

/* The IL of a method and what lies around it; all 0 if its assembly is not at hand. */
MethodBody analysis_method_body(const Analysis *analysis, const Method *method);

/* The innermost depth at which the trace holds that site. */
guint trace_depth_of(const Trace *trace, const Site *site);

static inline const Method *trace_method(const Trace *trace, guint depth)
{
    return trace->sites[depth]->body->code->method;
}
