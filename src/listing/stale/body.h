/* One optimised body with its samples, as the searches for staleness see it. */
#pragma once

#include "code/disasm.h"
#include "listing/stale/method.h"
#include "symbols/catalog.h"

enum {
    STALE_LEAST_SAMPLES = 45, /* with fewer, a short expected path can go without any by chance */
    STALE_LEAST_SUSPECT_SAMPLES = 5,
    STALE_MOST_BRANCHES = 2000, /* that are examined, as each costs a walk over the blocks */
};

/* Of the samples on the unexpected path, how many the expected one may still have. */
#define STALE_MOST_EXPECTED 0.02

typedef enum {
    LANDED_HERE,
    LANDED_IN_SMALL, /* a callee with no room for much work, or a stub on the way to one */
    LANDED_IN_TINY,  /* counted in the above too: one that costs hardly more than its call */
    LANDED_BELOW,    /* any other callee */
    LANDED_COUNT,
} Landed;

typedef struct {
    uint32_t offset; /* within the sampled instruction, or within the call */
    Landed landed;
} Landing;

typedef struct {
    const Profile *profile;
    const CodeVersion *code;
    Catalog *catalog;
    Disasm *disasm;
    uint64_t *addresses;            /* by instruction: what it compares with or calls through */
    uint64_t *counts[LANDED_COUNT]; /* by instruction */
    uint64_t *blocks[LANDED_COUNT]; /* by block */
    uint64_t samples[LANDED_COUNT];
    uint64_t window_samples;
} StaleBody;

/* Fills in the rest from the code and an array of Landing. False if the code does not decode. */
bool stale_body_read(StaleBody *body, const GArray *landings);
void stale_body_clear(StaleBody *body);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StaleBody, stale_body_clear)

/* Marks the blocks that can be reached from `start` without passing through `barrier`. */
bool *blocks_reached(const Disasm *disasm, uint32_t start, uint32_t barrier);

/* Each gives its worst finding with at least STALE_LEAST_SUSPECT_SAMPLES, if it has one. */
bool stale_guard_find(const StaleBody *body, StaleMethod *stale);
bool stale_cold_find(const StaleBody *body, StaleMethod *stale);
