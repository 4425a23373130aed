#include "run/sources/benchmark.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* Returns what follows the number, or NULL unless it and its inverse are positive and finite. */
static const char *read_positive(const char *text, double *value)
{
    char *end;
    *value = g_ascii_strtod(text, &end);
    return *value > 0 && isnormal(*value) ? end : NULL;
}

static const char *skip(const char *text, const char *expected)
{
    return text && g_str_has_prefix(text, expected) ? text + strlen(expected) : NULL;
}

bool line_read_iteration(const char *line, double *operations, double *nanoseconds)
{
    /* A benchmark may have printed something with no line end just before. */
    const char *text = skip(strstr(line, "WorkloadActual "), "WorkloadActual ");
    if (text)
        text = skip(text + strspn(text, " 0123456789"), ": ");
    if (!text)
        return false;
    text = skip(read_positive(text, operations), " op, ");
    return text && skip(read_positive(text, nanoseconds), " ns");
}

const char *line_find_exception(const char *line)
{
    const char *inner = skip(line, " ---> ");
    const char *type = inner ? inner : line;
    const char *suffix = strstr(type, "Exception: ");
    return suffix && suffix < strchrnul(type, ' ') ? type : NULL;
}
