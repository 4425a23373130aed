#include "pgo/reprofile.h"

#include "pgo/reprofile_choice.h"

enum {
    FEW_SAMPLES = 300,
    MAX_ROUNDS = 3,
};

static RenewalEntry *entry_at(const Reprofile *result, guint index)
{
    return &g_array_index(result->entries, RenewalEntry, index);
}

/* A stale method's inliners are not needed: where their copy of the guard matters, they are stale
 * themselves. */
static void stale_choose(Attachment *attachment, const SampleFilter *window, bool only_named,
                         Reprofile *result)
{
    g_autoptr(GArray) stale = stale_find(attachment_profile(attachment), window);
    for (guint i = 0; i < stale->len; i++) {
        const StaleMethod *one = &g_array_index(stale, StaleMethod, i);
        attachment_trace_receiver(attachment, one->receiver);
        RenewalEntry *entry = renewal_entry_find(result->entries, one->method);
        if (entry && (entry->profile_only || entry->outcome == OUTCOME_OPTIMISED))
            entry->outcome = OUTCOME_LISTED;
        if (!entry && only_named)
            doubts_add(result->notes, "also-stale", "%s is stale, and was not named.",
                       one->method->name);
        else if (!entry)
            entry =
                renewal_entry_add(result->entries, one->method, CAUSE_STALE, g_strdup(one->reason));
        if (entry) {
            entry->is_stale = true;
            entry->stale_kind = one->kind;
            entry->stale_share =
                (double)one->fallback_samples / attachment_count_samples(attachment, window);
            entry->profile_only = false;
        }
    }
}

static void doubts_raise(const Profile *profile, const SampleFilter *window, Reprofile *result)
{
    if (result->samples < FEW_SAMPLES)
        doubts_add(result->notes, "few-samples",
                   "The process was nearly idle, so a stale method could have been missed. Try "
                   "under load, or with a larger --seconds.");
    const Method *suspect = stale_find_suspect(profile, window);
    if (suspect)
        doubts_add(result->notes, "maybe-stale",
                   "%s may be stale, but has too few samples to tell. Name it, or try a larger "
                   "--seconds.",
                   suspect->name);
}

/* Returns whether any entry is to be tried. */
static bool listed_describe(const Profile *profile, const SampleFilter *window, Reprofile *result)
{
    g_autoptr(Tally) tally = tally_new(profile, window);
    bool any = false;
    for (guint i = 0; i < result->entries->len; i++) {
        RenewalEntry *entry = entry_at(result, i);
        if (entry->outcome == OUTCOME_LISTED && !entry->before.code)
            entry->before = renewal_state(tally, entry->method);
        any |= entry->outcome == OUTCOME_LISTED;
    }
    return any;
}

/* A method can have a second stale guard, from another inlinee, and cold code can be an inlinee's.
 * Through the tiers a short profile may not outweigh the old one, and another round adds to it. */
static void still_stale_list(const Profile *profile, bool through_tiers, Reprofile *result)
{
    bool any = false;
    for (guint i = 0; i < result->entries->len; i++) {
        RenewalEntry *entry = entry_at(result, i);
        if (entry->outcome != OUTCOME_STILL_STALE)
            continue;
        entry->outcome = OUTCOME_LISTED;
        any = true;
        if (through_tiers || entry->stale_kind == STALE_COLD)
            reprofile_choose_inlinees(profile, entry->after.code, entry->stale_kind,
                                      result->entries);
    }
    for (guint i = 0; any && i < result->entries->len; i++)
        if (entry_at(result, i)->outcome == OUTCOME_PROFILED)
            entry_at(result, i)->outcome = OUTCOME_LISTED;
}

/* The last choice is not tried, so that what it finds stale counts as not mended. */
static bool rounds_try(Attachment *attachment, RenewalOptions renewal, bool only_listed,
                       const SampleFilter *first, Reprofile *result, GError **error)
{
    const Profile *profile = attachment_profile(attachment);
    SampleFilter window = *first;
    attachment_trace_nothing(attachment);
    for (int round = 0;; round++) {
        if (round < MAX_ROUNDS)
            still_stale_list(profile, renewal.through_tiers, result);
        stale_choose(attachment, &window, only_listed, result);
        if (!listed_describe(profile, &window, result) || result->dry_run || round == MAX_ROUNDS)
            break;
        if (!renewal_try(attachment, &renewal, result->entries, &window, error))
            return false;
    }
    result->through_tiers = renewal.through_tiers;
    if (window.from != first->from)
        result->gain = renewal_gain(profile, result->entries, first, &window);
    return true;
}

bool reprofile_mend_listed(Attachment *attachment, RenewalOptions options,
                           const SampleFilter *window, Reprofile *result, GError **error)
{
    return rounds_try(attachment, options, true, window, result, error);
}

static bool attachment_mend(Attachment *attachment, const ReprofileOptions *options,
                            Reprofile *result, GError **error)
{
    bool only_named = *options->patterns != NULL;
    SampleFilter first;
    if (!attachment_sample(attachment, options->renewal.sample_seconds, &first, error))
        return false;
    result->samples = attachment_count_samples(attachment, &first);
    const Profile *profile = attachment_profile(attachment);
    if (!only_named)
        doubts_raise(profile, &first, result);
    else if (!reprofile_choose_named(profile, &first, options->patterns, result->entries,
                                     result->notes, error))
        return false;
    return rounds_try(attachment, options->renewal, only_named, &first, result, error);
}

Reprofile *reprofile_new(pid_t pid)
{
    Reprofile *result = g_new(Reprofile, 1);
    *result = (Reprofile){pid, .entries = renewal_entries_new(), .gain = GAIN_UNKNOWN,
                          .notes = doubts_new()};
    return result;
}

Reprofile *reprofile_run(const ReprofileOptions *options, GError **error)
{
    g_autoptr(Reprofile) result = reprofile_new(options->pid);
    result->dry_run = options->dry_run;
    g_autoptr(Attachment) attachment = attachment_open(options->pid, result->notes, error);
    if (!attachment || !attachment_mend(attachment, options, result, error) ||
        !(result->profile = attachment_finish(attachment, error)))
        return NULL;
    return g_steal_pointer(&result);
}

void reprofile_free(Reprofile *reprofile)
{
    if (!reprofile)
        return;
    g_array_unref(reprofile->entries);
    doubts_free(reprofile->notes);
    profile_free(reprofile->profile);
    g_free(reprofile);
}

guint reprofile_count_unmended(const Reprofile *reprofile)
{
    guint unmended = 0, profiled = 0;
    bool kept_any = false;
    for (guint i = 0; i < reprofile->entries->len && !reprofile->dry_run; i++) {
        const RenewalEntry *entry = entry_at(reprofile, i);
        kept_any |= entry->is_kept;
        if (!entry->is_stale && entry->cause != CAUSE_NAMED)
            continue;
        profiled += entry->outcome == OUTCOME_PROFILED;
        unmended += entry->outcome != OUTCOME_PROFILED && entry->outcome != OUTCOME_OPTIMISED;
    }
    return unmended + (kept_any ? 0 : profiled);
}
