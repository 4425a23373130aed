/* With the JIT hooked, each method is compiled three times, and always optimised:
 *
 *     as before       proves the hook, finds the inlinees behind its stale guard, and shows a call
 *     instrumented    only if earlier calls have ended and another follows soon, since a call under
 *                     way keeps its code
 *     afresh          one method at a time, since one that waits for a call cannot be inlined
 *
 * Without the hook it goes through the runtime's tiers, which adds to its old counts. */
#include "pgo/renewal.h"

#include "host/clock.h"
#include "pgo/inliners.h"

enum {
    PROFILE_SAMPLES = 200, /* of the process, while the counters run */
    /* That a method would get on its unexpected path, were it as stale as before: */
    WANTED_STALE_SAMPLES = 20,
    LEAST_STALE_SAMPLES = 5,
    MOST_JUDGING_STRETCH = 12,
};

static const double CALL_SECONDS =
    1.5; /* the longest wait for a method that has just been called */
static const double LEAST_PROFILE_SECONDS = 0.1, MOST_PROFILE_SECONDS = 0.6;
static const double MOST_SHARE_TO_RISK = 0.05;
static const double SETTLE_SECONDS = 0.05;
static const double LINGER_SECONDS = 0.3;      /* the longest look at whether old code still runs */
static const double MOST_WARMING_SHARE = 0.05; /* of a method's samples */

static void entry_clear(gpointer entry)
{
    g_free(((RenewalEntry *)entry)->reason);
}

GArray *renewal_entries_new(void)
{
    GArray *entries = g_array_new(false, false, sizeof(RenewalEntry));
    g_array_set_clear_func(entries, entry_clear);
    return entries;
}

static RenewalEntry *entry_at(const GArray *entries, guint index)
{
    return &g_array_index(entries, RenewalEntry, index);
}

RenewalEntry *renewal_entry_find(const GArray *entries, const Method *method)
{
    for (guint i = 0; i < entries->len; i++)
        if (method_same_definition(entry_at(entries, i)->method, method))
            return entry_at(entries, i);
    return NULL;
}

RenewalEntry *renewal_entry_add(GArray *entries, const Method *method, RenewalCause cause,
                                char *reason)
{
    if (!method->token || renewal_entry_find(entries, method)) {
        g_free(reason);
        return NULL;
    }
    RenewalEntry entry = {method, cause, reason, .profile_only = cause == CAUSE_INLINEE};
    g_array_append_val(entries, entry);
    return entry_at(entries, entries->len - 1);
}

RenewalState renewal_state(const Tally *tally, const Method *method)
{
    RenewalState state = {0};
    for (guint i = 0; i < tally->methods->len; i++) {
        const MethodTally *one = tally_method(tally, i);
        if (!method_same_definition(one->method, method))
            continue;
        state.code = state.code ? state.code : one->hottest;
        state.share += tally_share(tally, one->weight);
    }
    return state;
}

Gain renewal_gain(const Profile *profile, const GArray *entries, const SampleFilter *before,
                  const SampleFilter *after)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++)
        if (!entry_at(entries, i)->profile_only)
            g_ptr_array_add(changed, (gpointer)entry_at(entries, i)->method);
    return gain_measure(profile, before, after, changed);
}

/* An entry is in the trial for as long as it is OUTCOME_LISTED. */
typedef struct {
    Attachment *attachment;
    RenewalOptions *options;
    GArray *entries;
    uint64_t start_ns;
    guint first_code; /* in Profile.code_versions: what came since the present step was asked for */
    bool wants_final; /* Warming code does not count as having come. */
    const RenewalEntry *only;
} Trial;

static bool entry_awaits_code(const Trial *trial, const RenewalEntry *entry)
{
    return entry->outcome == OUTCOME_LISTED && !entry->profile_only &&
           (!trial->only || entry == trial->only);
}

/* Through the tiers, OSR code may come last and is not the end. */
static const CodeVersion *new_code(const Trial *trial, const RenewalEntry *entry, bool final)
{
    const GPtrArray *versions = attachment_profile(trial->attachment)->code_versions;
    for (guint i = versions->len; i-- > trial->first_code;) {
        const CodeVersion *code = versions->pdata[i];
        if (code->rejit_id && method_same_definition(code->method, entry->method) &&
            !(final && (tier_is_warming(code->tier) || code->tier == TIER_OSR)))
            return code;
    }
    return NULL;
}

static guint count_awaited(const Trial *trial, bool have_come)
{
    guint count = 0;
    for (guint i = 0; i < trial->entries->len; i++) {
        const RenewalEntry *entry = entry_at(trial->entries, i);
        count += entry_awaits_code(trial, entry) &&
                 have_come == (new_code(trial, entry, trial->wants_final) != NULL);
    }
    return count;
}

static bool all_have_come(G_GNUC_UNUSED Attachment *attachment, void *trial)
{
    return count_awaited(trial, false) == 0;
}

static bool any_has_come(Attachment *attachment, void *trial)
{
    return count_awaited(trial, true) > 0 || all_have_come(attachment, trial);
}

static bool entry_drop(Trial *trial, RenewalEntry *entry, RenewalOutcome outcome, GError **error)
{
    entry->outcome = outcome;
    return attachment_renew(trial->attachment, RENEW_PUT_BACK, entry->method, NULL, error);
}

/* Asks for the awaited entries, or else for the inlinees, which must come first. */
static bool step_ask(Trial *trial, RenewStep step, bool inlinees, GError **error)
{
    for (guint i = 0; i < trial->entries->len; i++) {
        RenewalEntry *entry = entry_at(trial->entries, i);
        uint32_t status = 0;
        bool is_asked = inlinees ? entry->outcome == OUTCOME_LISTED && entry->profile_only
                                 : entry_awaits_code(trial, entry);
        if (is_asked && !attachment_renew(trial->attachment, step, entry->method, &status, error))
            return false;
        if (status == RENEW_NO_HOOK && step == RENEW_AS_BEFORE) {
            trial->options->through_tiers = true;
            return true;
        }
        if (status != 0 && !entry_drop(trial, entry, OUTCOME_REFUSED, error))
            return false;
    }
    return true;
}

static bool step_begin(Trial *trial, RenewStep step, GError **error)
{
    trial->first_code = attachment_profile(trial->attachment)->code_versions->len;
    bool counts = step == RENEW_INSTRUMENTED || step == RENEW_THROUGH_TIERS;
    return (!counts || step_ask(trial, step, true, error)) && step_ask(trial, step, false, error);
}

/* Drops the entries whose code does not come in time. */
static bool step_await(Trial *trial, double seconds, GError **error)
{
    if (!attachment_wait(trial->attachment, all_have_come, trial, seconds, error))
        return false;
    for (guint i = 0; i < trial->entries->len; i++) {
        RenewalEntry *entry = entry_at(trial->entries, i);
        if (!entry_awaits_code(trial, entry))
            continue;
        const CodeVersion *code = new_code(trial, entry, trial->wants_final);
        entry->after.code = code;
        if (code)
            entry->seconds = (double)(code->load_time - trial->start_ns) / NS_PER_SECOND;
        else if (!entry_drop(trial, entry,
                             new_code(trial, entry, false) ? OUTCOME_WARMING : OUTCOME_NOT_CALLED,
                             error))
            return false;
    }
    return true;
}

static bool inlinees_put_back(Trial *trial, GError **error)
{
    for (guint i = 0; i < trial->entries->len; i++) {
        RenewalEntry *entry = entry_at(trial->entries, i);
        if (entry->outcome == OUTCOME_LISTED && entry->profile_only &&
            !entry_drop(trial, entry,
                        new_code(trial, entry, false) ? OUTCOME_PROFILED : OUTCOME_NOT_CALLED,
                        error))
            return false;
    }
    return true;
}

static void inlinees_add(Trial *trial)
{
    const Method *inliner, *inlinee;
    while (attachment_take_stale_inlinee(trial->attachment, &inliner, &inlinee))
        renewal_entry_add(trial->entries, inlinee, CAUSE_INLINEE,
                          g_strconcat("its profile made the guard in ", inliner->name, NULL));
}

static bool trial_has_entries(const Trial *trial)
{
    return count_awaited(trial, true) + count_awaited(trial, false) > 0;
}

/* Code that comes unoptimised shows that the hook does not work. */
static bool hook_probe(Trial *trial, GError **error)
{
    double patience = trial->options->wait_seconds;
    if (!step_begin(trial, RENEW_AS_BEFORE, error))
        return false;
    if (trial->options->through_tiers)
        return true;
    if (!attachment_wait(trial->attachment, any_has_come, trial, patience, error) ||
        !step_await(trial, count_awaited(trial, true) ? MIN(patience, CALL_SECONDS) : 0, error))
        return false;
    for (guint i = 0; i < trial->entries->len; i++) {
        const RenewalEntry *entry = entry_at(trial->entries, i);
        trial->options->through_tiers |=
            entry_awaits_code(trial, entry) && tier_is_warming(entry->after.code->tier);
    }
    inlinees_add(trial);
    return true;
}

static bool has_profile(Attachment *attachment, void *window)
{
    return attachment_count_samples(attachment, window) >= PROFILE_SAMPLES;
}

static bool old_code_runs(const Trial *trial, const RenewalEntry *entry, const Tally *tally)
{
    const GPtrArray *versions = attachment_profile(trial->attachment)->code_versions;
    for (guint i = 0; i < trial->first_code && entry_awaits_code(trial, entry); i++) {
        const CodeVersion *code = versions->pdata[i];
        if (tally->code_weight[i] && method_same_definition(code->method, entry->method))
            return true;
    }
    return false;
}

/* After the probe, only calls that began before it are in the old code. If those do not end, one
 * that began with the counters might not either. */
static bool long_calls_drop(Trial *trial, GError **error)
{
    double deadline = clock_now_seconds() + trial->options->wait_seconds;
    for (bool lingers = true; lingers;) {
        SampleFilter window = {.from = clock_now_ns()};
        if (!attachment_wait(trial->attachment, has_profile, &window, LINGER_SECONDS, error))
            return false;
        g_autoptr(Tally) tally = tally_new(attachment_profile(trial->attachment), &window);
        bool is_late = clock_now_seconds() >= deadline;
        lingers = false;
        for (guint i = 0; i < trial->entries->len; i++) {
            RenewalEntry *entry = entry_at(trial->entries, i);
            if (!old_code_runs(trial, entry, tally))
                continue;
            lingers = !is_late;
            if (is_late && !entry_drop(trial, entry, OUTCOME_LONG_CALLS, error))
                return false;
        }
    }
    return true;
}

static bool hooked_renew(Trial *trial, GError **error)
{
    Attachment *attachment = trial->attachment;
    if (!long_calls_drop(trial, error))
        return false;
    if (!trial_has_entries(trial))
        return true;
    if (!step_begin(trial, RENEW_INSTRUMENTED, error) || !step_await(trial, CALL_SECONDS, error))
        return false;
    SampleFilter counting = {.from = clock_now_ns()};
    if (trial_has_entries(trial) &&
        (!attachment_wait(attachment, NULL, NULL, LEAST_PROFILE_SECONDS, error) ||
         !attachment_wait(attachment, has_profile, &counting,
                          MOST_PROFILE_SECONDS - LEAST_PROFILE_SECONDS, error)))
        return false;
    if (!inlinees_put_back(trial, error))
        return false;
    for (guint i = 0; i < trial->entries->len; i++) {
        trial->only = entry_at(trial->entries, i);
        if (!step_begin(trial, RENEW_AFRESH, error) || !step_await(trial, CALL_SECONDS, error))
            return false;
    }
    trial->only = NULL;
    return true;
}

/* Only a method's first code can come back as it was. Later code is compiled again, and the luck of
 * its new address can cost a tight loop a third. Through the tiers even that cannot be done.
 * Neither matters to a method that is stale. */
static bool irreversible_drop(Trial *trial, GError **error)
{
    double most_share = trial->options->through_tiers ? 0 : MOST_SHARE_TO_RISK;
    for (guint i = 0; i < trial->entries->len; i++) {
        RenewalEntry *entry = entry_at(trial->entries, i);
        if (entry->outcome == OUTCOME_LISTED && !entry->is_stale && entry->before.code &&
            entry->before.code->rejit_id && entry->before.share >= most_share &&
            !entry_drop(trial, entry, OUTCOME_IRREVERSIBLE, error))
            return false;
    }
    return true;
}

static bool tiered_renew(Trial *trial, GError **error)
{
    if (!irreversible_drop(trial, error))
        return false;
    trial->wants_final = true;
    return (!trial_has_entries(trial) || step_begin(trial, RENEW_THROUGH_TIERS, error)) &&
           step_await(trial, trial->options->wait_seconds, error) &&
           inlinees_put_back(trial, error);
}

/* One instantiation may have reached Tier1 while another waits. */
static bool method_is_warming(const Tally *tally, const Method *method)
{
    uint64_t all = 0, warming = 0;
    for (guint i = 0; i < tally->methods->len; i++) {
        const MethodTally *one = tally_method(tally, i);
        for (Tier tier = 0; tier < TIER_COUNT && method_same_definition(one->method, method);
             tier++) {
            all += one->tier_weight[tier];
            warming += tier_is_warming(tier) ? one->tier_weight[tier] : 0;
        }
    }
    return (double)warming > MOST_WARMING_SHARE * (double)all;
}

static RenewalOutcome entry_judge(const RenewalEntry *entry, const Tally *tally,
                                  const GArray *stale, RatioVerdict verdict)
{
    if (method_is_warming(tally, entry->method))
        return OUTCOME_WARMING;
    double as_before = entry->stale_share * (double)tally->samples;
    if (entry->is_stale && as_before < LEAST_STALE_SAMPLES)
        return OUTCOME_NOT_CALLED;
    for (guint i = 0; i < stale->len; i++) {
        const StaleMethod *one = &g_array_index(stale, StaleMethod, i);
        if (method_same_definition(one->method, entry->method) &&
            (stale_is_certain(one) ||
             (entry->is_stale && 2 * (double)one->fallback_samples >= as_before)))
            return OUTCOME_STILL_STALE;
    }
    return verdict == RATIO_SLOWER ? OUTCOME_SLOWER : OUTCOME_OPTIMISED;
}

typedef struct {
    const Trial *trial;
    SampleFilter window;
} Judging;

/* A method that is not seen to be stale may only be short of samples. */
static bool would_show_staleness(Attachment *attachment, void *data)
{
    const Judging *judging = data;
    double samples = attachment_count_samples(attachment, &judging->window);
    for (guint i = 0; i < judging->trial->entries->len; i++) {
        const RenewalEntry *entry = entry_at(judging->trial->entries, i);
        if (entry_awaits_code(judging->trial, entry) && entry->is_stale &&
            entry->stale_share * samples < WANTED_STALE_SAMPLES)
            return false;
    }
    return true;
}

static bool new_code_sample(Trial *trial, SampleFilter *window, GError **error)
{
    double seconds = trial->options->sample_seconds;
    Judging judging = {trial};
    if (!attachment_wait(trial->attachment, NULL, NULL, SETTLE_SECONDS, error) ||
        !attachment_sample(trial->attachment, seconds, &judging.window, error))
        return false;
    judging.window.to = 0;
    if (!attachment_wait(trial->attachment, would_show_staleness, &judging,
                         seconds * MOST_JUDGING_STRETCH, error))
        return false;
    *window = judging.window;
    window->to = clock_now_ns();
    return true;
}

static bool trial_judge(Trial *trial, SampleFilter *window, GError **error)
{
    SampleFilter after;
    if (!new_code_sample(trial, &after, error))
        return false;
    const Profile *profile = attachment_profile(trial->attachment);
    g_autoptr(Tally) tally = tally_new(profile, &after);
    g_autoptr(GArray) stale = stale_search(profile, &after);
    RatioVerdict verdict = renewal_gain(profile, trial->entries, window, &after).verdict;
    for (guint i = 0; i < stale->len; i++)
        if (renewal_entry_find(trial->entries, g_array_index(stale, StaleMethod, i).method))
            attachment_trace_receiver(trial->attachment,
                                      g_array_index(stale, StaleMethod, i).receiver);
    bool keeps_any = false;
    for (guint i = 0; i < trial->entries->len; i++) {
        RenewalEntry *entry = entry_at(trial->entries, i);
        if (!entry_awaits_code(trial, entry))
            continue;
        entry->outcome = entry_judge(entry, tally, stale, verdict);
        entry->after.share = renewal_state(tally, entry->method).share;
        bool keeps = entry->outcome == OUTCOME_OPTIMISED ||
                     (entry->outcome == OUTCOME_STILL_STALE && verdict == RATIO_FASTER);
        if (!keeps && !entry_drop(trial, entry, entry->outcome, error))
            return false;
        entry->is_kept |= keeps;
        keeps_any |= keeps;
    }
    if (keeps_any)
        *window = after;
    return attachment_renew(trial->attachment, keeps_any ? RENEW_KEEP : RENEW_ABANDON, NULL, NULL,
                            error);
}

bool renewal_try(Attachment *attachment, RenewalOptions *options, GArray *entries,
                 SampleFilter *window, GError **error)
{
    Trial trial = {attachment, options, entries, clock_now_ns()};
    if (!irreversible_drop(&trial, error) ||
        (!options->through_tiers && !hook_probe(&trial, error)))
        return false;
    if (trial_has_entries(&trial) &&
        !(options->through_tiers ? tiered_renew(&trial, error) : hooked_renew(&trial, error)))
        return false;
    if (trial_has_entries(&trial))
        return trial_judge(&trial, window, error);
    trial.first_code = attachment_profile(attachment)->code_versions->len;
    return inlinees_put_back(&trial, error) &&
           attachment_renew(attachment, RENEW_ABANDON, NULL, NULL, error);
}
