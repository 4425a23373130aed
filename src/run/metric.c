#include "run/metric.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Returns what follows the number, or NULL unless it and its inverse are positive and finite. */
static const char *read_positive(const char *text, double *value)
{
    char *end;
    *value = g_ascii_strtod(text, &end);
    return *value > 0 && isnormal(*value) ? end : NULL;
}

/* Whether the number goes on past a group such as ([0-9.]+): "1,234", "0,5" or "9.5E-05". */
static bool number_continues(const char *number, const char *after)
{
    if (*after == ',')
        return g_ascii_isdigit(after[1]) && !strchr(number, '.');
    return g_ascii_tolower(*after) == 'e' &&
           g_ascii_isdigit(after[after[1] == '+' || after[1] == '-' ? 2 : 1]);
}

static const char *unit_read(const char *after)
{
    static const char *const units[] = {"ns", "us", "µs", "μs",  "ms",  "s",  "m",
                                        "h",  "k",  "K",  "M",   "G",   "B",  "kB",
                                        "KB", "MB", "GB", "KiB", "MiB", "GiB"};
    after += *after == ' ';
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_str_has_prefix(after, units[i]) && !g_ascii_isalnum(after[strlen(units[i])]))
            return units[i];
    return "";
}

LineKind line_read_metric(const char *line, const GRegex *metric, double *value, const char **unit)
{
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(metric, valid, 0, &match))
        return LINE_OTHER;
    g_autofree char *number = g_match_info_fetch(match, 1);
    const char *rest = number ? read_positive(g_strstrip(number), value) : NULL;
    /* A group such as ([0-9.]+) takes in the full stop that ends a sentence. */
    if (!rest || (*rest && !g_str_equal(rest, ".")))
        return LINE_UNUSABLE;
    int number_end = 0, match_end = 0;
    g_match_info_fetch_pos(match, 1, NULL, &number_end);
    g_match_info_fetch_pos(match, 0, NULL, &match_end);
    *unit = unit_read(valid + number_end);
    return number_end == match_end && number_continues(number, valid + number_end) ? LINE_UNUSABLE
                                                                                   : LINE_VALUE;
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
