/* Picks the hot bodies, sorts the samples to them, and hands each to the searches in stale/. */
#include "listing/stale.h"

#include "code/guard.h"
#include "code/registers.h"
#include "listing/live_catalog.h"
#include "listing/stale/body.h"

#include <string.h>

enum {
    SMALL_BYTES = 256,
    TINY_BYTES = 32
};

static const double LEAST_CODE_SHARE = 0.005; /* of the window */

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

static void landing_add(GHashTable *landings, const CodeVersion *code, uint64_t address,
                        Landed landed)
{
    GArray *list = g_hash_table_lookup(landings, code);
    if (list)
        g_array_append_vals(list, &(Landing){(uint32_t)(address - code->start), landed}, 1);
}

/* The time in such code says how often it was called. */
static bool code_is_small(const CodeVersion *code, GHashTable *known)
{
    if (code->method->kind != CODE_MANAGED || !code->bytes || code->size > SMALL_BYTES)
        return code->method->kind == CODE_STUB;
    void *answer;
    if (!g_hash_table_lookup_extended(known, code, NULL, &answer)) {
        g_autoptr(Disasm) disasm = disasm_new(code->bytes, code->size, code->start, NULL);
        answer = GINT_TO_POINTER(disasm && disasm->loop_count == 0);
        g_hash_table_insert(known, (void *)code, answer);
    }
    return answer != NULL;
}

/* For each hot method's hottest body: CodeVersion to GArray of Landing. */
static GHashTable *landings_gather(const Profile *profile, const SampleFilter *filter,
                                   const Tally *tally)
{
    GHashTable *landings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint rank = 0; rank < tally->methods->len; rank++) {
        const MethodTally *hot = tally_method(tally, rank);
        const CodeVersion *code = hot->hottest;
        if (code && code_may_be_stale(code) && hot->samples >= STALE_LEAST_SUSPECT_SAMPLES &&
            tally_share(tally, tally->code_weight[code->index]) >= LEAST_CODE_SHARE)
            g_hash_table_insert(landings, (void *)code, g_array_new(false, false, sizeof(Landing)));
    }
    g_autoptr(GHashTable) smalls = g_hash_table_new(NULL, NULL);
    guint end = sample_filter_end(filter, profile);
    for (guint i = profile_first_sample_at(profile, filter->from); i < end; i++) {
        const Sample *sample = profile_sample(profile, i);
        if (!sample_filter_accepts(filter, profile, sample))
            continue;
        landing_add(landings, sample->code, sample->address, LANDED_HERE);
        for (guint depth = 0; depth < sample->frame_count; depth++) {
            const Frame *frame = profile_frame(profile, sample, depth);
            bool is_small = depth == 0 && g_hash_table_contains(landings, frame->code) &&
                            code_is_small(sample->code, smalls);
            landing_add(landings, frame->code, frame->address - 1,
                        is_small ? LANDED_IN_SMALL : LANDED_BELOW);
            if (is_small &&
                (sample->code->size <= TINY_BYTES || sample->code->method->kind == CODE_STUB))
                landing_add(landings, frame->code, frame->address - 1, LANDED_IN_TINY);
        }
    }
    return landings;
}

bool stale_is_certain(const StaleMethod *stale)
{
    return stale->fallback_samples >= STALE_LEAST_SAMPLES;
}

/* A guard comes first, since its fallback is cold code too. */
static bool body_find(const StaleBody *body, StaleMethod *stale)
{
    bool fails = stale_guard_find(body, stale);
    StaleMethod cold;
    if ((fails && stale_is_certain(stale)) || !stale_cold_find(body, &cold))
        return fails;
    bool prefers_cold = !fails || stale_is_certain(&cold);
    g_free(!prefers_cold ? cold.reason : fails ? stale->reason : NULL);
    if (prefers_cold)
        *stale = cold;
    return true;
}

static void stale_method_clear(void *stale)
{
    g_free(((StaleMethod *)stale)->reason);
}

GArray *stale_search(const Profile *profile, const SampleFilter *filter)
{
    const SampleFilter everything = {0};
    filter = filter ? filter : &everything;
    GArray *found = g_array_new(false, false, sizeof(StaleMethod));
    g_array_set_clear_func(found, stale_method_clear);
    if (profile_lacks_pgo(profile))
        return found;

    g_autoptr(Tally) tally = tally_new(profile, filter);
    g_autoptr(GHashTable) landings = landings_gather(profile, filter, tally);
    g_autoptr(Catalog) catalog = live_catalog_new(profile);
    for (guint rank = 0; rank < tally->methods->len; rank++) {
        const CodeVersion *code = tally_method(tally, rank)->hottest;
        const GArray *list = g_hash_table_lookup(landings, code);
        g_auto(StaleBody) body = {profile, code, catalog, .window_samples = tally->samples};
        StaleMethod stale;
        if (!list || !stale_body_read(&body, list) || !body_find(&body, &stale))
            continue;
        stale.method = code->method;
        stale.code = code;
        stale.share = tally_share(tally, tally->code_weight[code->index]);
        g_array_append_val(found, stale);
    }
    return found;
}

GArray *stale_find(const Profile *profile, const SampleFilter *filter)
{
    GArray *found = stale_search(profile, filter);
    for (guint i = found->len; i-- > 0;)
        if (!stale_is_certain(&g_array_index(found, StaleMethod, i)))
            g_array_remove_index(found, i);
    return found;
}

const Method *stale_find_suspect(const Profile *profile, const SampleFilter *filter)
{
    g_autoptr(GArray) found = stale_search(profile, filter);
    for (guint i = 0; i < found->len; i++)
        if (!stale_is_certain(&g_array_index(found, StaleMethod, i)))
            return g_array_index(found, StaleMethod, i).method;
    return NULL;
}

const char *stale_kind_name(StaleKind kind)
{
    return kind == STALE_GUARD ? "guard" : "cold";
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
