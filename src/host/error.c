#include "host/error.h"

#include <errno.h>

#include "host/format.h"

GQuark jitscope_error_quark(void)
{
    return g_quark_from_static_string("jitscope-error");
}

bool error_set(GError **error, JitscopeError code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(JITSCOPE_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

bool error_set_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    g_autofree char *what = FORMAT_ARGUMENTS(format);
    return error_set(error, JITSCOPE_ERROR_FAILED, "%s: %s", what, cause);
}
