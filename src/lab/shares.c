#include "lab/shares.h"

#include "lab/hot.h"
#include "profile/cause.h"
#include "record/clock/reach.h"
#include "record/clock/reading.h"

/* The variance between bins, over what chance alone would give. */
static const double MOST_DISPERSION = 2.5;
static const double MUCH_SHARE = 0.2;

enum {
    MOST_CHARGED = 4,
    BINS_A_SECOND = 40,
    LEAST_BINS = 6,
};

typedef struct {
    const Profile *profile;
    Catalog *catalog;
    Reach *reach;
} Charger;

static bool may_be_inlined(Catalog *catalog, const Method *method)
{
    if (!method->module || !method->token)
        return false;
    const Assembly *assembly =
        catalog_assembly(catalog_module(catalog, method->module->path, method->module->mvid));
    return !assembly || !(assembly_method_body(assembly, method->token).implementation &
                          IMPLEMENTATION_NO_INLINING);
}

static bool passes_to_caller(const Charger *charger, const CodeVersion *code)
{
    return reach_is_small(charger->reach, code) && may_be_inlined(charger->catalog, code->method);
}

/* Whether other code in the caller could spare this call. The work of native code, the kernel and
 * the rest of the runtime is there to be done however the caller is compiled. */
static bool is_avoidable(const Sample *sample, SampleCause cause)
{
    switch (cause.role) {
    case ROLE_NONE:
        return sample->code->method->kind == CODE_MANAGED ||
               sample->code->method->kind == CODE_STUB;
    case ROLE_COLLECTION:
    case ROLE_NATIVE:
    case ROLE_LOCK:
    case ROLE_EXCEPTION:
    case ROLE_JIT:
    case ROLE_RUNTIME:
        return false;
    case ROLE_INTEROP:
        return sample->code->method->kind == CODE_MANAGED;
    default:
        return !cause.collecting;
    }
}

/* The code that the sample fell in, and the callers that it counts for too. Returns how many. */
static guint sample_charge(const Charger *charger, const Sample *sample,
                           const CodeVersion *charged[MOST_CHARGED])
{
    const CodeVersion *code = charged[0] = sample->code;
    guint count = 1;
    if (!is_avoidable(sample, sample_cause(charger->profile, sample)))
        return count;
    for (guint depth = 0; depth < sample->frame_count && count < MOST_CHARGED; depth++) {
        if (code->method->kind == CODE_JIT ||
            !(reach_is_helper(code) || passes_to_caller(charger, code)))
            break;
        code = profile_frame(charger->profile, sample, depth)->code;
        bool known = reach_is_helper(code);
        for (guint i = 0; i < count; i++)
            known |= charged[i]->method == code->method;
        if (!known)
            charged[count++] = code;
    }
    return count;
}

Tally *shares_tally_new(const Profile *profile, const SampleFilter *filter, Catalog *catalog)
{
    g_autoptr(Reach) reach = reach_new();
    Charger charger = {profile, catalog, reach};
    Tally *tally = tally_new(profile, filter);
    guint end = sample_filter_end(filter, profile);
    for (guint i = profile_first_sample_at(profile, filter->from); i < end; i++) {
        const Sample *sample = profile_sample(profile, i);
        const CodeVersion *charged[MOST_CHARGED];
        if (sample->frame_count == 0 || !sample_filter_accepts(filter, profile, sample))
            continue;
        for (guint count = sample_charge(&charger, sample, charged); count > 1; count--)
            tally->code_weight[charged[count - 1]->index] += sample->period;
    }
    return tally;
}

/* Bins hold equal numbers of samples, so that a busy machine does not pass for a change of phase.
 */
bool shares_are_even(const Profile *profile, const SampleFilter *filter, Catalog *catalog,
                     const CodeVersion *code)
{
    g_autoptr(Reach) reach = reach_new();
    Charger charger = {profile, catalog, reach};
    guint size = MAX(profile->frequency / BINS_A_SECOND, 1),
          end = sample_filter_end(filter, profile);
    SampleReading bin = {0}, all = {0};
    double squares = 0;
    for (guint i = profile_first_sample_at(profile, MAX(filter->from, code->load_time)); i < end;
         i++) {
        const Sample *sample = profile_sample(profile, i);
        const CodeVersion *charged[MOST_CHARGED];
        if (!sample_filter_accepts(filter, profile, sample))
            continue;
        for (guint count = sample_charge(&charger, sample, charged); count > 0; count--)
            bin.own += charged[count - 1]->method == code->method;
        if (++bin.total == size) {
            squares += (double)bin.own * bin.own;
            sample_reading_add(&all, bin);
            bin = (SampleReading){0};
        }
    }
    guint bins = all.total / size;
    if (bins < LEAST_BINS || all.own == 0 || !sample_reading_has_clock(all))
        return false;
    double mean = (double)all.own / bins, variance = (squares - bins * mean * mean) / (bins - 1);
    return variance < MOST_DISPERSION * mean * (1 - mean / size);
}

/* OSR code belongs to the code before it. */
static const CodeVersion *entry_code(const CodeVersion *latest, guint *count)
{
    const Method *method = latest->method;
    for (guint i = *count = 0; i < method->versions->len; i++) {
        const CodeVersion *code = method->versions->pdata[i];
        latest = code->tier == TIER_OSR ? latest : code;
        *count += code->tier != TIER_OSR;
    }
    return latest;
}

bool shares_await_caller(const Profile *profile, const SampleFilter *filter, Catalog *catalog,
                         uint64_t *promoted_ns)
{
    guint all = 0, awaiting = 0, end = sample_filter_end(filter, profile), versions;
    *promoted_ns = 0;
    for (guint i = profile_first_sample_at(profile, filter->from); i < end; i++) {
        const Sample *sample = profile_sample(profile, i);
        if (!sample_filter_accepts(filter, profile, sample))
            continue;
        all++;
        if (sample->frame_count == 0 || sample->code->tier != TIER_1)
            continue;
        const CodeVersion *caller = profile_frame(profile, sample, 0)->code;
        if (caller->method->kind != CODE_MANAGED || !hot_tier_may_climb(caller->tier) ||
            !may_be_inlined(catalog, sample->code->method))
            continue;
        awaiting++;
        caller = entry_code(caller, &versions);
        if (versions > 1 || caller->tier == TIER_1_INSTRUMENTED)
            *promoted_ns = MAX(*promoted_ns, caller->load_time);
    }
    return awaiting > MUCH_SHARE * all;
}
