#include "watch/mending.h"

#include "host/clock.h"
#include "stats/spell.h"

static const double WAIT_SECONDS = 5;

static const char *failure_text(RenewalOutcome outcome)
{
    switch (outcome) {
    case OUTCOME_REFUSED:
        return "The runtime cannot recompile it";
    case OUTCOME_NOT_CALLED:
        return "It was called too seldom to profile";
    case OUTCOME_LONG_CALLS:
        return "Its calls last too long to profile";
    case OUTCOME_WARMING:
        return "The runtime did not optimise it in time";
    case OUTCOME_SLOWER:
        return "The new code was slower";
    case OUTCOME_STILL_STALE:
        return "The new code was stale too";
    default:
        return "It could not be tried";
    }
}

static char *gain_text(Gain gain)
{
    if (isnan(gain.ratio.ratio))
        return g_strdup(gain.verdict == RATIO_FASTER ? " It is faster." : "");
    return g_strdup_printf(" %s takes %s the CPU time.",
                           gain.verdict == RATIO_FASTER ? "The same work now"
                                                        : "No clear gain: the same work",
                           spell_ratio(gain.ratio).text);
}

static void entry_tell(const Vigil *vigil, const RenewalEntry *entry, Gain gain, const Case *one)
{
    News news = {NEWS_REVERTED, entry->method->name, entry->before.share, .ratio.ratio = NAN};
    if (!entry->is_kept) {
        vigil_tell(vigil, news, "%s, so it has its old code. The next trial is in %.0f s or more.",
                   failure_text(entry->outcome), case_patience(one));
        return;
    }
    g_autofree char *gained = gain_text(gain);
    news.kind = NEWS_MENDED;
    news.ratio = gain.ratio;
    vigil_tell(vigil, news, "%s.%s",
               entry->outcome != OUTCOME_OPTIMISED ? "Optimised afresh, but still stale in part"
               : entry->is_stale                   ? "Optimised afresh, and no longer stale"
                                                   : "Optimised",
               gained);
}

bool mending_try(Vigil *vigil, Attachment *attachment, Trouble trouble, const SampleFilter *window,
                 double sample_seconds, Reprofile *trial, GError **error)
{
    guint chosen = trial->entries->len;
    RenewalOptions options = {sample_seconds, WAIT_SECONDS};
    bool stays = reprofile_mend_listed(attachment, options, window, trial, error);
    attachment_set_sampling(attachment, false);
    /* A trial that is cut short counts too, or whatever cut it could have it tried for ever. */
    for (guint i = 0; i < chosen; i++) {
        const RenewalEntry *entry = &g_array_index(trial->entries, RenewalEntry, i);
        Case *one = casebook_case(vigil->cases, trouble, entry->method);
        case_tried(one, entry->outcome == OUTCOME_OPTIMISED, clock_now_seconds());
        if (stays || entry->is_kept)
            entry_tell(vigil, entry, trial->gain, one);
    }
    return stays;
}
