#include "measure/subject_line.h"

#include <math.h>
#include <string.h>

/* Returns what follows the number, or NULL unless it and its inverse are positive and finite. */
static const char *read_positive(const char *text, double *value)
{
    char *end;
    *value = g_ascii_strtod(text, &end);
    return *value > 0 && isnormal(*value) ? end : NULL;
}

LineKind line_read_metric(const char *line, const GRegex *metric, double *value)
{
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(metric, valid, 0, &match))
        return LINE_OTHER;
    g_autofree char *number = g_match_info_fetch(match, 1);
    const char *rest = number ? read_positive(g_strstrip(number), value) : NULL;
    /* A group such as ([0-9.]+) takes in the full stop that ends a sentence. */
    return rest && (!*rest || g_str_equal(rest, ".")) ? LINE_VALUE : LINE_UNUSABLE;
}

static const char *skip(const char *text, const char *expected)
{
    return text && g_str_has_prefix(text, expected) ? text + strlen(expected) : NULL;
}

LineKind line_read_iteration(const char *line, double *operations, double *nanoseconds)
{
    /* A benchmark may have printed something with no line end just before. */
    const char *text = skip(strstr(line, "WorkloadActual "), "WorkloadActual ");
    if (text)
        text = skip(text + strspn(text, " 0123456789"), ": ");
    if (!text)
        return LINE_OTHER;
    text = skip(read_positive(text, operations), " op, ");
    return text && skip(read_positive(text, nanoseconds), " ns") ? LINE_VALUE : LINE_UNUSABLE;
}

const char *line_find_exception(const char *line)
{
    const char *inner = skip(line, " ---> ");
    const char *type = inner ? inner : line;
    const char *suffix = strstr(type, "Exception: ");
    return suffix && suffix < strchrnul(type, ' ') ? type : NULL;
}
