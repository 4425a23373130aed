/* A request recompiles every instantiation of a method, so each definition has one entry. The
 * runtime's own way of including inliners leaves them unable to inline, so they are found here. */
#include "pgo/reprofile_choice.h"

#include "host/error.h"
#include "listing/lines_calls.h"
#include "pgo/inliners.h"

#include <string.h>

enum {
    MAX_LISTED = 10
};

static const double LEAST_INLINER_SHARE = 0.005;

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

/* The body of an async method or an iterator T.M is T+<M>d__2.MoveNext. Overloads cannot be told
 * apart by that, so all are taken. */
static bool state_machines_add(const Profile *profile, const Method *method, GArray *entries)
{
    g_autofree char *name = method_name_plain(method->name);
    const char *dot = strrchr(name, '.');
    if (!dot)
        return false;
    g_autofree char *prefix = g_strdup_printf("%.*s+<%s>d__", (int)(dot - name), name, dot + 1);
    bool found = false;
    for (guint i = 0; i < profile->methods->len; i++) {
        const Method *body = profile->methods->pdata[i];
        if (body->module != method->module || !g_str_has_suffix(body->name, ".MoveNext"))
            continue;
        g_autofree char *bare = method_name_plain(body->name);
        if (!g_str_has_prefix(bare, prefix))
            continue;
        renewal_entry_add(entries, body, CAUSE_NAMED, g_strconcat("is the body of ", name, NULL));
        found = true;
    }
    return found;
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
    if (!state_machines_add(profile, matches->pdata[0], entries))
        renewal_entry_add(entries, matches->pdata[0], CAUSE_NAMED, g_strdup("named"));
    return true;
}

/* A named method that runs only inside this one needs no new code of its own. */
static void inliner_add(Inliners *inliners, const Tally *tally, const CodeVersion *code,
                        GArray *entries)
{
    g_autoptr(GPtrArray) inlinees = inliners_find_inlinees(inliners, code);
    for (guint i = 0; i < inlinees->len; i++) {
        const Method *inlinee = inlinees->pdata[i];
        RenewalEntry *named = renewal_entry_find(entries, inlinee);
        if (!named || named->cause != CAUSE_NAMED || method_same_definition(inlinee, code->method))
            continue;
        named->profile_only = renewal_state(tally, inlinee).share == 0;
        renewal_entry_add(entries, code->method, CAUSE_INLINER,
                          g_strconcat("inlines ", inlinee->name, NULL));
    }
}

bool reprofile_choose_named(const Profile *profile, const SampleFilter *window,
                            const char *const *patterns, GArray *entries, Doubts *notes,
                            GError **error)
{
    g_autoptr(Tally) tally = tally_new(profile, window);
    for (const char *const *pattern = patterns; *pattern; pattern++)
        if (!named_add(profile, tally, *pattern, entries, error))
            return false;
    g_autoptr(Inliners) inliners = inliners_new(profile);
    for (guint i = 0; i < tally->methods->len; i++) {
        const MethodTally *hot = tally_method(tally, i);
        if (hot->method->kind == CODE_MANAGED &&
            tally_share(tally, hot->weight) >= LEAST_INLINER_SHARE)
            inliner_add(inliners, tally, hot->hottest, entries);
    }
    if (inliners_unreadable(inliners))
        doubts_add(notes, "assembly-changed",
                   "%s is missing or has changed, so callers in it that inlined a method may have "
                   "been missed. Name them too.",
                   inliners_unreadable(inliners));
    return true;
}

void reprofile_choose_inlinees(const Profile *profile, const CodeVersion *code, StaleKind kind,
                               GArray *entries)
{
    g_autoptr(Inliners) inliners = inliners_new(profile);
    g_autoptr(GPtrArray) inlinees = inliners_find_inlinees(inliners, code);
    for (guint i = 0; i < inlinees->len; i++) {
        const Method *inlinee = inlinees->pdata[i];
        if (method_was_instrumented(inlinee) &&
            (kind == STALE_GUARD ? inliners_has_virtual_call(inliners, inlinee)
                                 : inliners_has_branch(inliners, inlinee)))
            renewal_entry_add(
                entries, inlinee, CAUSE_INLINEE,
                g_strdup_printf("its profile may have made %s stale", code->method->name));
    }
}
