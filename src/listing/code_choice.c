/* The choice itself is short; most of this file explains why there was nothing to choose. */
#include "listing/code_choice.h"

#include <string.h>

#include "host/error.h"

bool code_choice_parse_tier(CodeChoice *choice, const char *text, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (Tier tier = TIER_UNKNOWN + 1; tier < TIER_COUNT; tier++) {
        if (g_ascii_strcasecmp(text, tier_name(tier)) == 0) {
            choice->tier = tier;
            return true;
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", tier_name(tier));
    }
    return error_set(error, JITSCOPE_ERROR_USAGE, "there is no tier '%s'; the tiers are %s", text,
                     known->str);
}

static const Method *matching_inlinee(const CodeVersion *code, const char *pattern)
{
    for (uint32_t i = 1; i < code->inline_count; i++)
        if (code->inlines[i].method && method_matches(code->inlines[i].method, pattern))
            return code->inlines[i].method;
    return NULL;
}

const CodeVersion *code_hottest_inliner(const Profile *profile, const Tally *tally,
                                        const Method *method)
{
    const CodeVersion *hottest = NULL;
    for (guint i = 0; i < profile->code_versions->len; i++) {
        const CodeVersion *code = profile->code_versions->pdata[i];
        if (hottest && tally->code_weight[i] <= tally->code_weight[hottest->index])
            continue;
        for (uint32_t node = 1; node < code->inline_count; node++)
            if (code->inlines[node].method == method && code->method != method)
                hottest = code;
    }
    return hottest;
}

static void explain_no_match(const char *pattern, const Profile *profile, const Tally *tally,
                             GError **error)
{
    for (guint i = 0; i < profile->code_versions->len; i++) {
        const Method *inlinee = matching_inlinee(profile->code_versions->pdata[i], pattern);
        const CodeVersion *caller = inlinee ? code_hottest_inliner(profile, tally, inlinee) : NULL;
        if (caller) {
            error_set(error, JITSCOPE_ERROR_FAILED,
                      "%s has no code of its own: it was inlined. Name its caller %s",
                      inlinee->name, caller->method->name);
            return;
        }
    }
    for (guint rank = 0; rank < tally->methods->len; rank++) {
        const Method *method = tally_method(tally, rank)->method;
        if (method->kind != CODE_MANAGED && method_matches(method, pattern)) {
            error_set(error, JITSCOPE_ERROR_FAILED,
                      "%s is %s code, and annotate shows managed methods only; "
                      "`jitscope perf` with `perf annotate` shows the rest",
                      method->name, code_kind_name(method->kind));
            return;
        }
    }
    error_set(error, JITSCOPE_ERROR_FAILED,
              "no method in the recording has '%s' in its name; `jitscope report` lists them",
              pattern);
}

static bool has_samples(const Method *method, const Tally *tally)
{
    for (guint i = 0; i < method->versions->len; i++)
        if (tally->code_weight[((const CodeVersion *)method->versions->pdata[i])->index] > 0)
            return true;
    return false;
}

/* The body of Type.Run, if it is async or an iterator, is Type+<Run>d__3.MoveNext. */
static bool matches_as_written(const Method *method, const char *pattern)
{
    const char *machine = g_strrstr(method->name, "+<");
    const char *end = machine ? strstr(machine, ">d__") : NULL;
    if (!end || !g_str_has_suffix(end, ".MoveNext"))
        return false;
    const char *name = machine + strlen("+<");
    g_autofree char *written = g_strdup_printf("%.*s.%.*s", (int)(machine - method->name),
                                               method->name, (int)(end - name), name);
    Method source = *method;
    source.name = written;
    return method_matches(&source, pattern);
}

static GPtrArray *matching_methods(const char *pattern, const Profile *profile, const Tally *tally)
{
    g_autoptr(GPtrArray) all = tally_find_methods(tally, profile, NULL);
    GPtrArray *matches = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (!pattern || method_matches(all->pdata[i], pattern) ||
            matches_as_written(all->pdata[i], pattern))
            g_ptr_array_add(matches, all->pdata[i]);
    return matches;
}

GPtrArray *code_choice_methods(const CodeChoice *choice, const Profile *profile, const Tally *tally,
                               GError **error)
{
    g_autoptr(GPtrArray) methods = matching_methods(choice->pattern, profile, tally);
    if (methods->len > 0 && (choice->pattern || has_samples(methods->pdata[0], tally)))
        return g_steal_pointer(&methods);
    if (choice->pattern)
        explain_no_match(choice->pattern, profile, tally, error);
    else
        error_set(error, JITSCOPE_ERROR_FAILED,
                  "no sample fell in a managed method; `jitscope report` shows where they fell");
    return NULL;
}

const CodeVersion *code_choice_version(const CodeChoice *choice, const Method *method,
                                       const Tally *tally, GError **error)
{
    const CodeVersion *chosen = NULL;
    for (int i = 0; i < (int)method->versions->len; i++) {
        const CodeVersion *code = method->versions->pdata[i];
        if ((choice->tier != TIER_UNKNOWN && code->tier != choice->tier) ||
            (choice->number != 0 && choice->number != i + 1))
            continue;
        if (!chosen || tally->code_weight[code->index] >= tally->code_weight[chosen->index])
            chosen = code;
    }
    if (!chosen)
        error_set(error, JITSCOPE_ERROR_FAILED,
                  "%s has no such code version; --list shows the %u that it has", method->name,
                  method->versions->len);
    return chosen;
}
