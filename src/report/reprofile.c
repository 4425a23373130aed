/* The conclusion first, then each method with why it was chosen and its code before and after. */
#include "report/reprofile.h"

#include "report/format/text.h"
#include "stats/spell.h"

static const char *const cause_names[] = {
    [CAUSE_NAMED] = "named",
    [CAUSE_STALE] = "stale",
    [CAUSE_INLINER] = "inliner",
    [CAUSE_INLINEE] = "inlinee",
};

static const struct {
    const char *name, *text;
    TextStyle style;
} outcomes[] = {
    [OUTCOME_LISTED] = {"listed", "would be recompiled", TEXT_PLAIN},
    [OUTCOME_REFUSED] = {"refused",
                         "the runtime cannot recompile it: its assembly is emitted or collectible, "
                         "or is being debugged",
                         TEXT_WARNING},
    [OUTCOME_IRREVERSIBLE] = {"irreversible",
                              "left alone: it is not stale, and the code from its last reprofile "
                              "could not be put back as it is",
                              TEXT_WARNING},
    [OUTCOME_NOT_CALLED] = {"not-called",
                            "called too seldom to profile; a call that is under way keeps its code",
                            TEXT_WARNING},
    [OUTCOME_LONG_CALLS] = {"long-calls",
                            "left alone: a call outlasted --timeout, and such a call would keep "
                            "the slower code that profiles it",
                            TEXT_WARNING},
    [OUTCOME_WARMING] = {"warming", "the runtime did not optimise it in time", TEXT_WARNING},
    [OUTCOME_PROFILED] = {"profiled", "profiled afresh", TEXT_PLAIN},
    [OUTCOME_SLOWER] = {"slower", "the new code was slower", TEXT_WARNING},
    [OUTCOME_STILL_STALE] = {"still-stale", "optimised afresh, but still stale", TEXT_WARNING},
    [OUTCOME_OPTIMISED] = {"optimised", "optimised afresh", TEXT_GOOD},
};

static const RenewalEntry *entry_at(const Reprofile *reprofile, guint index)
{
    return &g_array_index(reprofile->entries, RenewalEntry, index);
}

static void gain_append(GString *text, Gain gain)
{
    bool is_faster = gain.verdict == RATIO_FASTER;
    if (isnan(gain.ratio.ratio))
        g_string_append(text, is_faster
                                  ? " It is faster, but too little else runs to say by how much."
                                  : " Too little else runs to measure the gain by.");
    else
        g_string_append_printf(text, " %s takes %s the CPU time.",
                               is_faster ? "The same work now" : "No clear gain: the same work",
                               spell_ratio(gain.ratio).text);
}

static char *conclusion_of(const Reprofile *reprofile)
{
    guint count = reprofile->entries->len, kept = 0, unmended = reprofile_count_unmended(reprofile);
    for (guint i = 0; i < count; i++)
        kept += entry_at(reprofile, i)->is_kept;
    if (count == 0)
        return g_strdup_printf("Nothing in process %d looks stale, in %" G_GUINT64_FORMAT
                               " samples, so nothing was recompiled.",
                               reprofile->pid, reprofile->samples);
    if (reprofile->dry_run)
        return g_strdup_printf("%u method%s of process %d would be recompiled.", count,
                               count == 1 ? "" : "s", reprofile->pid);
    if (kept == 0)
        return g_strdup_printf("Nothing was mended. Process %d has its old code.", reprofile->pid);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Optimised %u method%s of process %d afresh.", kept, kept == 1 ? "" : "s",
                    reprofile->pid);
    gain_append(text, reprofile->gain);
    if (unmended)
        g_string_append_printf(text, " %u %s not mended.", unmended, unmended == 1 ? "is" : "are");
    return g_string_free(text, false);
}

static void state_print(FILE *out, const char *when, const RenewalState *state)
{
    if (state->code)
        text_print(out, TEXT_PLAIN, "  %-8s%s, %u bytes, %.1f%% of samples\n", when,
                   tier_name(state->code->tier), state->code->size, 100 * state->share);
}

static void entry_print(FILE *out, const RenewalEntry *entry)
{
    g_autofree char *name = text_safe(entry->method->name);
    g_autofree char *signature = text_safe(entry->method->signature);
    g_autofree char *reason = text_safe(entry->reason);
    text_print(out, TEXT_BOLD, "\n%s%s\n", name, signature);
    text_print(out, TEXT_PLAIN, "  why     %s\n", reason);
    state_print(out, entry->outcome == OUTCOME_LISTED ? "now" : "before", &entry->before);
    if (entry->outcome == OUTCOME_LISTED)
        return;
    if (entry->outcome >= OUTCOME_SLOWER)
        state_print(out, "after", &entry->after);
    text_print(out, outcomes[entry->outcome].style, "  result  %s", outcomes[entry->outcome].text);
    if (entry->outcome == OUTCOME_OPTIMISED)
        text_print(out, TEXT_PLAIN, " after %s%s", spell_duration(entry->seconds).text,
                   entry->is_stale ? ", and no longer stale" : "");
    else if (!entry->is_kept && entry->outcome >= OUTCOME_WARMING && !entry->profile_only)
        text_print(out, TEXT_PLAIN, ", so its old code is back");
    fputc('\n', out);
}

void reprofile_print(FILE *out, const Reprofile *reprofile)
{
    g_autofree char *conclusion = conclusion_of(reprofile);
    text_print(out, TEXT_BOLD, "%s\n", conclusion);
    text_print_doubts(out, TEXT_WARNING, "", reprofile->notes);
    guint inlinees = 0;
    const Method *first = NULL;
    for (guint i = 0; i < reprofile->entries->len; i++) {
        const RenewalEntry *entry = entry_at(reprofile, i);
        if (entry->cause != CAUSE_INLINEE || entry->is_stale)
            entry_print(out, entry);
        else if (entry->outcome == OUTCOME_PROFILED && inlinees++ == 0)
            first = entry->method;
    }
    if (!first)
        return;
    g_autofree char *name = text_safe(first->name);
    text_print(out, TEXT_PLAIN, "\nAlso profiled, as inlined there: %s", name);
    text_print(out, TEXT_PLAIN, inlinees > 1 ? " and %u more.\n" : ".\n", inlinees - 1);
}

static json_t *state_json(const RenewalState *state)
{
    if (!state->code)
        return json_null();
    return json_pack("{ss sI so}", "tier", tier_name(state->code->tier), "code_size",
                     (json_int_t)state->code->size, "share", json_figure(state->share));
}

static json_t *entry_json(const RenewalEntry *entry)
{
    return json_pack("{so so ss so ss sb so so so}", "name", json_text(entry->method->name),
                     "signature", json_text(entry->method->signature), "cause",
                     cause_names[entry->cause], "reason", json_text(entry->reason), "outcome",
                     outcomes[entry->outcome].name, "kept", entry->is_kept, "seconds",
                     entry->outcome >= OUTCOME_SLOWER ? json_figure(entry->seconds) : json_null(),
                     "before", state_json(&entry->before), "after", state_json(&entry->after));
}

json_t *reprofile_json(const Reprofile *reprofile)
{
    json_t *methods = json_array();
    for (guint i = 0; i < reprofile->entries->len; i++)
        json_array_append_new(methods, entry_json(entry_at(reprofile, i)));
    g_autofree char *conclusion = conclusion_of(reprofile);
    Ratio gain = reprofile->gain.ratio;
    json_t *document = json_document_new();
    json_object_update_new(document,
                           json_pack("{so si sb sI so}", "conclusion", json_text(conclusion), "pid",
                                     reprofile->pid, "dry_run", reprofile->dry_run, "samples",
                                     (json_int_t)reprofile->samples, "methods", methods));
    json_object_update_new(document, json_pack("{sb so so so}", "tiered", reprofile->through_tiers,
                                               "ratio", json_figure(gain.ratio), "ratio_low",
                                               json_figure(isnan(gain.ratio) ? NAN : gain.low),
                                               "ratio_high", json_figure(gain.high)));
    return json_set_doubts(document, "note", reprofile->notes);
}
