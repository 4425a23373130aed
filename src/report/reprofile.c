/* The conclusion first, then each method with why it was chosen and its code before and after. */
#include "report/reprofile.h"

#include "report/format/text.h"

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
    [OUTCOME_NOT_CALLED] = {"not-called",
                            "not called since; a call that is under way keeps the old code",
                            TEXT_WARNING},
    [OUTCOME_WARMING] = {"warming", "being profiled; it is optimised once called often enough",
                         TEXT_WARNING},
    [OUTCOME_OPTIMISED] = {"optimised", "optimised afresh", TEXT_GOOD},
    [OUTCOME_STILL_STALE] = {"still-stale", "optimised afresh, but its guard still fails",
                             TEXT_WARNING},
};

static const ReprofileEntry *entry_at(const Reprofile *reprofile, guint index)
{
    return &g_array_index(reprofile->entries, ReprofileEntry, index);
}

static char *conclusion_of(const Reprofile *reprofile)
{
    guint count = reprofile->entries->len, optimised = 0;
    for (guint i = 0; i < count; i++)
        optimised += entry_at(reprofile, i)->outcome == OUTCOME_OPTIMISED;
    const char *methods = count == 1 ? "method" : "methods";
    if (count == 0)
        return g_strdup_printf("Nothing in process %d looks stale, in %" G_GUINT64_FORMAT
                               " samples, so nothing was recompiled.",
                               reprofile->pid, reprofile->samples);
    if (reprofile->dry_run)
        return g_strdup_printf("%u %s of process %d would be recompiled.", count, methods,
                               reprofile->pid);
    return g_strdup_printf("Optimised %u of %u %s of process %d afresh.", optimised, count, methods,
                           reprofile->pid);
}

static void state_print(FILE *out, const char *when, const ReprofileState *state)
{
    if (state->code)
        text_print(out, TEXT_PLAIN, "  %-8s%s, %u bytes, %.1f%% of samples\n", when,
                   tier_name(state->code->tier), state->code->size, 100 * state->share);
}

static void entry_print(FILE *out, const ReprofileEntry *entry)
{
    g_autofree char *name = text_safe(entry->method->name);
    g_autofree char *signature = text_safe(entry->method->signature);
    g_autofree char *reason = text_safe(entry->reason);
    text_print(out, TEXT_BOLD, "\n%s%s\n", name, signature);
    text_print(out, TEXT_PLAIN, "  why     %s\n", reason);
    state_print(out, entry->outcome == OUTCOME_LISTED ? "now" : "before", &entry->before);
    if (entry->outcome == OUTCOME_LISTED)
        return;
    if (entry->outcome != OUTCOME_NOT_CALLED)
        state_print(out, "after", &entry->after);
    text_print(out, outcomes[entry->outcome].style, "  result  %s", outcomes[entry->outcome].text);
    if (entry->outcome == OUTCOME_OPTIMISED)
        text_print(out, TEXT_PLAIN, " after %.2f s%s", entry->seconds,
                   entry->cause == CAUSE_STALE ? ", and no longer stale" : "");
    fputc('\n', out);
}

void reprofile_print(FILE *out, const Reprofile *reprofile)
{
    g_autofree char *conclusion = conclusion_of(reprofile);
    text_print(out, TEXT_BOLD, "%s\n", conclusion);
    text_print_doubts(out, TEXT_WARNING, "", reprofile->notes);
    for (guint i = 0; i < reprofile->entries->len; i++)
        entry_print(out, entry_at(reprofile, i));
}

static json_t *state_json(const ReprofileState *state)
{
    if (!state->code)
        return json_null();
    return json_pack("{ss sI so}", "tier", tier_name(state->code->tier), "code_size",
                     (json_int_t)state->code->size, "share", json_figure(state->share));
}

static json_t *entry_json(const ReprofileEntry *entry)
{
    return json_pack(
        "{so so ss so ss so so so}", "name", json_text(entry->method->name), "signature",
        json_text(entry->method->signature), "cause", cause_names[entry->cause], "reason",
        json_text(entry->reason), "outcome", outcomes[entry->outcome].name, "seconds",
        entry->outcome >= OUTCOME_OPTIMISED ? json_figure(entry->seconds) : json_null(), "before",
        state_json(&entry->before), "after", state_json(&entry->after));
}

json_t *reprofile_json(const Reprofile *reprofile)
{
    json_t *methods = json_array();
    for (guint i = 0; i < reprofile->entries->len; i++)
        json_array_append_new(methods, entry_json(entry_at(reprofile, i)));
    g_autofree char *conclusion = conclusion_of(reprofile);
    json_t *document = json_document_new();
    json_object_update_new(document,
                           json_pack("{so si sb sI so}", "conclusion", json_text(conclusion), "pid",
                                     reprofile->pid, "dry_run", reprofile->dry_run, "samples",
                                     (json_int_t)reprofile->samples, "methods", methods));
    return json_set_doubts(document, "note", reprofile->notes);
}
