/* A request recompiles every instantiation of a method, so each definition has one entry. The
 * runtime's own way of including inliners leaves them unable to inline, so they are found here. */
#include "pgo/reprofile_choice.h"

#include "host/error.h"
#include "pgo/inliners.h"
#include "pgo/stale.h"

#include <string.h>

enum {
    MAX_LISTED = 10
};

double reprofile_share(const Tally *tally, const Method *method)
{
    uint64_t weight = 0;
    for (guint i = 0; i < tally->methods->len; i++)
        if (method_same_definition(tally_method(tally, i)->method, method))
            weight += tally_method(tally, i)->weight;
    return tally_share(tally, weight);
}

static const ReprofileEntry *entry_find(const GArray *entries, guint count, const Method *method)
{
    for (guint i = 0; i < count; i++)
        if (method_same_definition(g_array_index(entries, ReprofileEntry, i).method, method))
            return &g_array_index(entries, ReprofileEntry, i);
    return NULL;
}

/* Takes the reason. */
static void entry_add(GArray *entries, const Method *method, ReprofileCause cause, char *reason)
{
    if (!method->token || entry_find(entries, entries->len, method)) {
        g_free(reason);
        return;
    }
    ReprofileEntry entry = {method, cause, reason, .before.code = method_current_code(method)};
    g_array_append_val(entries, entry);
}

static gboolean same_definition(gconstpointer a, gconstpointer b)
{
    return method_same_definition(a, b);
}

/* "Node.Process" is the whole of that method's name, and a part of "Node.ProcessAll". */
static bool pattern_is_whole_name(const Method *method, const char *pattern)
{
    g_autofree char *name =
        g_strconcat(method->name, strchr(pattern, '(') ? method->signature : "", NULL);
    return method_matches(&(Method){.name = pattern, .signature = ""}, name);
}

static bool ambiguity_explain(const char *pattern, const GPtrArray *matches, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(matches->len, MAX_LISTED); i++) {
        const Method *method = matches->pdata[i];
        g_string_append_printf(list, "\n  %s%s", method->name, method->signature);
    }
    return error_set(error, JITSCOPE_ERROR_FAILED,
                     "'%s' matches %u methods, so nothing was recompiled. Name one in full:%s%s",
                     pattern, matches->len, list->str, matches->len > MAX_LISTED ? "\n  ..." : "");
}

static bool named_add(const Profile *profile, const Tally *tally, const char *pattern,
                      GArray *entries, GError **error)
{
    g_autoptr(GPtrArray) found = tally_find_methods(tally, profile, pattern);
    g_autoptr(GPtrArray) partial = g_ptr_array_new();
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    for (guint i = 0; i < found->len; i++) {
        const Method *method = found->pdata[i];
        GPtrArray *matches = pattern_is_whole_name(method, pattern) ? whole : partial;
        if (method->token &&
            !g_ptr_array_find_with_equal_func(matches, method, same_definition, NULL))
            g_ptr_array_add(matches, (gpointer)method);
    }
    const GPtrArray *matches = whole->len ? whole : partial;
    if (matches->len == 0)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         found->len
                             ? "'%s' names a dynamic method, which has no tiers to go through"
                             : "the process has compiled no method with '%s' in its name; "
                               "`jitscope record -p` and `jitscope report` list its hot ones",
                         pattern);
    if (matches->len > 1)
        return ambiguity_explain(pattern, matches, error);
    entry_add(entries, matches->pdata[0], CAUSE_NAMED, g_strdup("named"));
    return true;
}

static void stale_add(const Profile *profile, const SampleFilter *window, GArray *entries)
{
    g_autoptr(GArray) stale = stale_find(profile, window);
    for (guint i = 0; i < stale->len; i++) {
        const StaleMethod *one = &g_array_index(stale, StaleMethod, i);
        entry_add(entries, one->method, CAUSE_STALE, g_strdup(one->reason));
    }
}

static bool method_has_own_profile(const Method *method)
{
    for (guint i = 0; i < method->versions->len; i++) {
        Tier tier = ((const CodeVersion *)method->versions->pdata[i])->tier;
        if (tier == TIER_0_INSTRUMENTED || tier == TIER_1_INSTRUMENTED)
            return true;
    }
    return false;
}

/* The first `chosen` entries are the named or stale ones. */
static void relatives_add(Inliners *inliners, const Method *method, GArray *entries, guint chosen)
{
    const CodeVersion *code = method->kind == CODE_MANAGED ? method_current_code(method) : NULL;
    if (!code)
        return;
    bool is_chosen = entry_find(entries, chosen, method);
    g_autoptr(GPtrArray) inlinees = inliners_find_inlinees(inliners, code);
    for (guint i = 0; i < inlinees->len; i++) {
        const Method *inlinee = inlinees->pdata[i];
        if (entry_find(entries, chosen, inlinee))
            entry_add(entries, method, CAUSE_INLINER, g_strconcat("inlines ", inlinee->name, NULL));
        else if (is_chosen && method_has_own_profile(inlinee) &&
                 inliners_has_virtual_call(inliners, inlinee))
            entry_add(
                entries, inlinee, CAUSE_INLINEE,
                g_strconcat("is inlined in ", method->name, ", with a profile of its own", NULL));
    }
}

bool reprofile_choose(const Profile *profile, const SampleFilter *window,
                      const char *const *patterns, GArray *entries, Doubts *notes, GError **error)
{
    g_autoptr(Tally) tally = tally_new(profile, window);
    for (const char *const *pattern = patterns; *pattern; pattern++)
        if (!named_add(profile, tally, *pattern, entries, error))
            return false;
    if (!*patterns)
        stale_add(profile, window, entries);
    guint chosen = entries->len;
    g_autoptr(Inliners) inliners = inliners_new(profile);
    for (guint i = 0; chosen > 0 && i < profile->methods->len; i++)
        relatives_add(inliners, profile->methods->pdata[i], entries, chosen);
    if (inliners_unreadable(inliners))
        doubts_add(notes, "assembly-changed",
                   "%s is missing or has changed, so callers in it that "
                   "inlined a method may have been missed. Name them too.",
                   inliners_unreadable(inliners));
    for (guint i = 0; i < entries->len; i++) {
        ReprofileEntry *entry = &g_array_index(entries, ReprofileEntry, i);
        entry->before.share = reprofile_share(tally, entry->method);
    }
    return true;
}
