/* A guard splits its method's blocks three ways: those that only a hit leads to, those that only a
 * miss leads to, and the rest. Samples measure time and a miss costs many hits, so a busy fallback
 * proves little: a guard that holds for two calls in three still spends most of its time there. The
 * evidence is a busy fallback together with a hit path that has all but stopped running.
 *
 * Some processors charge a call's time to an instruction well past its return, which leaves the
 * fallback with a sample in a hundred. A cloned loop is proof against that, since there each side
 * of the guard is a whole loop. So is a tiny callee that has nearly all of the time, which it can
 * only if nearly every call reaches it. Elsewhere only more samples help. */
#include "listing/stale/body.h"

#include "code/guard.h"

#include <inttypes.h>

enum {
    LEAST_CALL_SAMPLES = 2 /* which show that it is the guard that leads to a slow clone */
};

static const double LEAST_FALLBACK_SHARE = 0.005; /* of the method */
static const double LEAST_TINY_SHARE = 0.8;       /* of the method with that callee */

/* The samples on each side of a guard. */
typedef struct {
    Guard guard;
    bool is_site; /* a miss goes straight to a dispatched call */
    uint64_t hit_samples, miss_samples;
    bool has_hit_path;
    bool has_hit_loop; /* only a hit leads to some loop */
} Split;

typedef struct {
    const Disasm *disasm;
    const uint64_t *addresses; /* by instruction: what it compares with or calls through */
    const uint64_t *block_samples, *tiny_callee_samples;
    uint64_t samples;
    GArray *splits; /* Split */
} Body;

static Split split_measure(const Body *body, Guard guard)
{
    Split split = {.guard = guard,
                   .is_site = block_dispatches(body->disasm, body->addresses, guard.miss)};
    g_autofree bool *on_hit = blocks_reached(body->disasm, guard.hit, guard.block);
    g_autofree bool *on_miss = blocks_reached(body->disasm, guard.miss, guard.block);
    for (uint32_t block = 0; block < body->disasm->block_count; block++) {
        if (on_hit[block] && !on_miss[block]) {
            split.hit_samples += body->block_samples[block];
            split.has_hit_path = true;
            uint32_t loop = body->disasm->blocks[block].loop;
            split.has_hit_loop |= loop != DISASM_NONE && body->disasm->loops[loop].header == block;
        }
        if (on_miss[block] && !on_hit[block])
            split.miss_samples += body->block_samples[block];
    }
    return split;
}

/* Hits may be taken before a site's own guard is reached: by a copy of it in front of a cloned
 * loop, or by a guard for another type that misses into it. */
static void site_add_earlier_hits(const Body *body, Split *site)
{
    for (guint i = 0; i < body->splits->len; i++) {
        const Split *other = &g_array_index(body->splits, Split, i);
        bool earlier = other->guard.miss == site->guard.block ||
                       (!other->is_site && other->guard.expected == site->guard.expected);
        if (earlier && other->guard.block != site->guard.block) {
            site->hit_samples += other->hit_samples;
            site->has_hit_path |= other->has_hit_path;
        }
    }
}

/* If the site is in the slow copy of a cloned loop, all of that copy is its fallback. */
static void site_add_slow_clone(const Body *body, Split *site)
{
    if (site->miss_samples < LEAST_CALL_SAMPLES ||
        (double)site->hit_samples > STALE_MOST_EXPECTED * (double)site->miss_samples)
        return;
    for (guint i = 0; i < body->splits->len; i++) {
        const Split *front = &g_array_index(body->splits, Split, i);
        if (front->is_site || !front->has_hit_loop ||
            front->guard.expected != site->guard.expected ||
            front->miss_samples <= site->miss_samples)
            continue;
        g_autofree bool *on_miss =
            blocks_reached(body->disasm, front->guard.miss, front->guard.block);
        if (on_miss[site->guard.block])
            site->miss_samples = front->miss_samples;
    }
}

static void site_add_tiny_callee(const Body *body, Split *site)
{
    uint64_t callee = body->tiny_callee_samples[site->guard.miss];
    if ((double)callee >= LEAST_TINY_SHARE * (double)(callee + body->samples) &&
        (double)site->hit_samples <= STALE_MOST_EXPECTED * (double)body->samples)
        site->miss_samples += callee;
}

static bool site_is_stale(const Body *body, const Split *site)
{
    double misses = (double)site->miss_samples;
    return site->has_hit_path && site->miss_samples >= STALE_LEAST_SUSPECT_SAMPLES &&
           misses >= LEAST_FALLBACK_SHARE * (double)body->samples &&
           (double)site->hit_samples <= STALE_MOST_EXPECTED * misses;
}

/* The stale site with the busiest fallback, if there is one. */
static bool body_find_stale_site(Body *body, Split *worst)
{
    g_autoptr(GArray) splits = body->splits = g_array_new(false, false, sizeof(Split));
    for (uint32_t block = 0; block < body->disasm->block_count && splits->len < STALE_MOST_BRANCHES;
         block++) {
        Guard guard;
        if (guard_recognise(body->disasm, body->addresses, block, &guard)) {
            Split split = split_measure(body, guard);
            g_array_append_val(splits, split);
        }
    }
    *worst = (Split){0};
    for (guint i = 0; i < splits->len; i++) {
        Split site = g_array_index(splits, Split, i);
        /* The JIT lays out the path it expects first. A test that the programmer wrote, and that
         * the profile saw fail, has its hit path out of line. */
        if (!site.is_site || site.guard.hit > site.guard.miss)
            continue;
        site_add_slow_clone(body, &site);
        site_add_earlier_hits(body, &site);
        site_add_tiny_callee(body, &site);
        if (site_is_stale(body, &site) && site.miss_samples > worst->miss_samples)
            *worst = site;
    }
    return worst->is_site;
}

static char *reason_write(const Profile *profile, const CodeVersion *code, const Split *site,
                          uint64_t samples)
{
    const AddressName *name = profile_address_name(profile, code->process, site->guard.expected);
    return g_strdup_printf("The guard for %s at +0x%x no longer holds: its fallback takes %" PRIu64
                           " of the method's %" PRIu64 " samples, and the expected path %" PRIu64
                           ".",
                           name ? name->name : "one receiver", site->guard.offset,
                           site->miss_samples, samples, site->hit_samples);
}

bool stale_guard_find(const StaleBody *from, StaleMethod *stale)
{
    const CodeVersion *code = from->code;
    Body body = {from->disasm, from->addresses, from->blocks[LANDED_HERE],
                 from->blocks[LANDED_IN_TINY], from->samples[LANDED_HERE]};
    Split site;
    if (!body_find_stale_site(&body, &site))
        return false;
    const AddressName *target =
        profile_address_name(from->profile, code->process, site.guard.expected);
    *stale = (StaleMethod){
        .kind = STALE_GUARD,
        .offset = site.guard.offset,
        .receiver = target && target->function_id ? target->function_id : site.guard.expected,
        .expected_samples = site.hit_samples,
        .fallback_samples = site.miss_samples,
        .reason = reason_write(from->profile, code, &site,
                               MAX(body.samples, site.hit_samples + site.miss_samples)),
    };
    return true;
}
