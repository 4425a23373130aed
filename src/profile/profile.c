/* Look-ups in a Profile. state.c makes and frees one. */
#include "profile/profile.h"

#include <string.h>

#include "host/error.h"
#include "host/order.h"

const char *code_kind_name(CodeKind kind)
{
    static const char *const names[CODE_KIND_COUNT] = {
        [CODE_MANAGED] = "managed", [CODE_RUNTIME] = "runtime", [CODE_JIT] = "jit",
        [CODE_GC] = "gc",           [CODE_NATIVE] = "native",   [CODE_KERNEL] = "kernel",
        [CODE_STUB] = "stub",       [CODE_UNKNOWN] = "unknown",
    };
    return names[kind];
}

guint profile_first_sample_at(const Profile *profile, uint64_t time)
{
    return COUNT_WHILE(profile->samples->len, i, profile_sample(profile, i)->time < time);
}

bool profile_find_event(const Profile *profile, const char *name, guint *index, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < profile->events->len; i++) {
        const char *candidate = g_array_index(profile->events, ProfileEvent, i).name;
        if (!name || g_ascii_strcasecmp(name, candidate) == 0) {
            *index = i;
            return true;
        }
        g_string_append_printf(names, "%s%s", i ? ", " : "", candidate);
    }
    if (names->len == 0)
        return error_set(error, JITSCOPE_ERROR_FAILED, "the recording holds no events");
    return error_set(error, JITSCOPE_ERROR_USAGE, "the recording has no event '%s'; it has %s",
                     name, names->str);
}

/* Lower case, with each of "::", ':' and the '+' of a nested type turned into '.'. */
static char *name_fold(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    char *folded = g_utf8_casefold(valid, -1);
    char *out = folded;
    for (const char *in = folded; *in; in++) {
        if (in[0] == ':' && in[1] == ':')
            in++;
        *out++ = (char)(*in == ':' || *in == '+' ? '.' : *in);
    }
    *out = '\0';
    return folded;
}

bool method_was_instrumented(const Method *method)
{
    for (guint i = 0; i < method->versions->len; i++) {
        Tier tier = ((const CodeVersion *)method->versions->pdata[i])->tier;
        if (tier == TIER_0_INSTRUMENTED || tier == TIER_1_INSTRUMENTED)
            return true;
    }
    return false;
}

bool method_matches(const Method *method, const char *pattern)
{
    g_autofree char *full =
        g_strconcat(method->name, strchr(pattern, '(') ? method->signature : "", NULL);
    g_autofree char *name = name_fold(full);
    g_autofree char *part = name_fold(pattern);
    return strstr(name, part) != NULL;
}

Secrets *profile_secrets(const Profile *profile)
{
    Secrets *secrets = secrets_new();
    for (guint i = 0; i < profile->methods->len; i++)
        secrets_disclose(secrets, ((const Method *)profile->methods->pdata[i])->name);
    return secrets;
}
