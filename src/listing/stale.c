/* A guard splits its method's blocks three ways: those that only a hit leads to, those that only a
 * miss leads to, and the rest. Samples measure time and a miss costs many hits, so a busy fallback
 * proves little: a guard that holds for two calls in three still spends most of its time there. The
 * evidence is a busy fallback together with a hit path that has all but stopped running.
 *
 * Some processors charge a call's time to an instruction well past its return, which leaves the
 * fallback with a sample in a hundred. A cloned loop is proof against that, since there each side
 * of the guard is a whole loop. Elsewhere only more samples help. */
#include "listing/stale.h"

#include "code/guard.h"
#include "code/registers.h"

#include <inttypes.h>
#include <string.h>

enum {
    LEAST_FALLBACK_SAMPLES = 45, /* with fewer, a short hit path can go without samples by chance */
    LEAST_SUSPECT_SAMPLES = 5,
    LEAST_CALL_SAMPLES = 2, /* which show that it is the guard that leads to a slow clone */
    MOST_GUARDS = 2000,     /* each costs a walk over the method's blocks */
};

static const double LEAST_CODE_SHARE = 0.005;     /* of the window */
static const double LEAST_FALLBACK_SHARE = 0.005; /* of the method */
static const double MOST_HITS_PER_MISS = 0.02;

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
    uint64_t *block_samples;
    uint64_t samples;
    uint64_t least_misses;
    GArray *splits; /* Split */
} Body;

/* Marks the blocks that can be reached from `start` without passing through `barrier`. */
static bool *blocks_reached(const Disasm *disasm, uint32_t start, uint32_t barrier)
{
    bool *reached = g_new0(bool, disasm->block_count);
    g_autofree uint32_t *pending = g_new(uint32_t, disasm->block_count);
    uint32_t count = 0;
    if (start != barrier) {
        reached[start] = true;
        pending[count++] = start;
    }
    while (count > 0) {
        const Block *block = &disasm->blocks[pending[--count]];
        for (uint32_t edge = 0; edge < block->edge_count; edge++) {
            uint32_t next = disasm->edges[block->first_edge + edge];
            if (next != barrier && !reached[next]) {
                reached[next] = true;
                pending[count++] = next;
            }
        }
    }
    return reached;
}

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
        (double)site->hit_samples > MOST_HITS_PER_MISS * (double)site->miss_samples)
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

static bool site_is_stale(const Body *body, const Split *site)
{
    double misses = (double)site->miss_samples;
    return site->has_hit_path && site->miss_samples >= body->least_misses &&
           misses >= LEAST_FALLBACK_SHARE * (double)body->samples &&
           (double)site->hit_samples <= MOST_HITS_PER_MISS * misses;
}

/* The stale site with the busiest fallback, if there is one. */
static bool body_find_stale_site(Body *body, Split *worst)
{
    g_autoptr(GArray) splits = body->splits = g_array_new(false, false, sizeof(Split));
    for (uint32_t block = 0; block < body->disasm->block_count && splits->len < MOST_GUARDS;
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

/* `offsets` are those of the samples in the code. */
static bool code_is_stale(const Profile *profile, const CodeVersion *code, const GArray *offsets,
                          uint64_t least_misses, StaleMethod *stale)
{
    g_autoptr(Disasm) disasm = disasm_new(code->bytes, code->size, code->start, NULL);
    if (!disasm)
        return false;
    g_autofree uint64_t *block_samples = g_new0(uint64_t, disasm->block_count);
    for (guint i = 0; i < offsets->len; i++) {
        uint32_t index = disasm_find(disasm, g_array_index(offsets, uint32_t, i));
        if (index != DISASM_NONE)
            block_samples[disasm->instructions[index].block]++;
    }
    g_autofree uint64_t *addresses = registers_find_addresses(disasm);
    Body body = {disasm, addresses, block_samples, offsets->len, least_misses};
    Split site;
    if (!body_find_stale_site(&body, &site))
        return false;
    const AddressName *target = profile_address_name(profile, code->process, site.guard.expected);
    *stale = (StaleMethod){
        .method = code->method,
        .code = code,
        .guard_offset = site.guard.offset,
        .receiver = target && target->function_id ? target->function_id : site.guard.expected,
        .expected_samples = site.hit_samples,
        .fallback_samples = site.miss_samples,
        .reason = reason_write(profile, code, &site, offsets->len),
    };
    return true;
}

/* FullOpts code is compiled without a profile, so it has none to outgrow. */
static bool code_may_be_stale(const CodeVersion *code)
{
    return code->method->kind == CODE_MANAGED && code->bytes &&
           (code->tier == TIER_1 || code->tier == TIER_OSR || code->tier == TIER_UNKNOWN);
}

/* With Dynamic PGO off, what looks like a guard is a test that a programmer wrote. That shows as
 * methods that climb from Tier0 to Tier1 during the recording, with no instrumented code anywhere.
 */
static bool profile_lacks_pgo(const Profile *profile)
{
    bool climbed = false;
    for (guint i = 0; i < profile->code_versions->len; i++) {
        const CodeVersion *code = g_ptr_array_index(profile->code_versions, i);
        if (code->tier == TIER_0_INSTRUMENTED || code->tier == TIER_1_INSTRUMENTED)
            return false;
        if (code->tier == TIER_1) {
            const CodeVersion *first = g_ptr_array_index(code->method->versions, 0);
            climbed |= first->tier == TIER_0 && first->load_time > profile->start_time;
        }
    }
    return climbed;
}

/* For each hot method's hottest body, the offsets of its samples: CodeVersion to GArray of
 * uint32_t. */
static GHashTable *offsets_gather(const Profile *profile, const SampleFilter *filter,
                                  const Tally *tally)
{
    GHashTable *offsets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint rank = 0; rank < tally->methods->len; rank++) {
        const CodeVersion *code = tally_method(tally, rank)->hottest;
        if (code && code_may_be_stale(code) &&
            tally_share(tally, tally->code_weight[code->index]) >= LEAST_CODE_SHARE)
            g_hash_table_insert(offsets, (void *)code, g_array_new(false, false, sizeof(uint32_t)));
    }
    guint end = filter->to ? profile_first_sample_at(profile, filter->to) : profile->samples->len;
    for (guint i = profile_first_sample_at(profile, filter->from); i < end; i++) {
        const Sample *sample = profile_sample(profile, i);
        GArray *list = g_hash_table_lookup(offsets, sample->code);
        if (list && sample_filter_accepts(filter, profile, sample)) {
            uint32_t offset = (uint32_t)(sample->address - sample->code->start);
            g_array_append_val(list, offset);
        }
    }
    return offsets;
}

static void stale_method_clear(void *stale)
{
    g_free(((StaleMethod *)stale)->reason);
}

static GArray *stale_search(const Profile *profile, const SampleFilter *filter,
                            uint64_t least_misses)
{
    const SampleFilter everything = {0};
    filter = filter ? filter : &everything;
    GArray *found = g_array_new(false, false, sizeof(StaleMethod));
    g_array_set_clear_func(found, stale_method_clear);
    if (profile_lacks_pgo(profile))
        return found;

    g_autoptr(Tally) tally = tally_new(profile, filter);
    g_autoptr(GHashTable) offsets = offsets_gather(profile, filter, tally);
    for (guint rank = 0; rank < tally->methods->len; rank++) {
        const CodeVersion *code = tally_method(tally, rank)->hottest;
        const GArray *list = g_hash_table_lookup(offsets, code);
        StaleMethod stale;
        if (list && code_is_stale(profile, code, list, least_misses, &stale)) {
            stale.share = tally_share(tally, tally->code_weight[code->index]);
            g_array_append_val(found, stale);
        }
    }
    return found;
}

GArray *stale_find(const Profile *profile, const SampleFilter *filter)
{
    return stale_search(profile, filter, LEAST_FALLBACK_SAMPLES);
}

const Method *stale_find_suspect(const Profile *profile, const SampleFilter *filter)
{
    g_autoptr(GArray) found = stale_search(profile, filter, LEAST_SUSPECT_SAMPLES);
    for (guint i = 0; i < found->len; i++)
        if (g_array_index(found, StaleMethod, i).fallback_samples < LEAST_FALLBACK_SAMPLES)
            return g_array_index(found, StaleMethod, i).method;
    return NULL;
}

bool *stale_fallback_bytes(const CodeVersion *code, uint64_t receiver)
{
    g_autoptr(Disasm) disasm =
        code_may_be_stale(code) ? disasm_new(code->bytes, code->size, code->start, NULL) : NULL;
    if (!disasm)
        return NULL;
    g_autofree uint64_t *addresses = registers_find_addresses(disasm);
    bool *fallback = g_new0(bool, code->size);
    for (uint32_t block = 0; block < disasm->block_count; block++) {
        Guard guard;
        if (!guard_recognise(disasm, addresses, block, &guard) ||
            (receiver && guard.expected != receiver) ||
            !block_dispatches(disasm, addresses, guard.miss))
            continue;
        const Instruction *first = &disasm->instructions[disasm->blocks[guard.miss].first];
        const Instruction *last = first + disasm->blocks[guard.miss].count - 1;
        memset(fallback + first->offset, true, last->offset + last->length - first->offset);
    }
    return fallback;
}
