#include "bdn/request.h"

#include <string.h>

#include "host/error.h"

bool bdn_name_matches(const char *name, const char *const *filters)
{
    g_autofree char *full = g_utf8_casefold(name, -1);
    g_autofree char *bare = g_strndup(full, strcspn(full, "("));
    for (const char *const *filter = filters; filter && *filter; filter++) {
        g_autofree char *valid = g_utf8_make_valid(*filter, -1);
        g_autofree char *pattern = g_utf8_casefold(valid, -1);
        if (g_pattern_match_simple(pattern, full) || g_pattern_match_simple(pattern, bare))
            return true;
    }
    return filters == NULL;
}

bool bdn_fail_no_match(const BdnRequest *request, GError **error)
{
    g_autofree char *filters = g_strjoinv("' or '", (char **)request->filters);
    return error_set(error, JITSCOPE_ERROR_FAILED,
                     "no benchmark matches --filter '%s'. A filter covers the whole of "
                     "Namespace.Type.Method, so most need a * at each end, in quotes. The suite's "
                     "own `--list flat` prints the names",
                     filters);
}
