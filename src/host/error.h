/* The one GError domain. A message says what failed and what to try, as a sentence or two with
 * no final newline; main prints it after "jitscope: ". */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define JITSCOPE_ERROR (jitscope_error_quark())
GQuark jitscope_error_quark(void);

typedef enum {
    JITSCOPE_ERROR_FAILED,
    JITSCOPE_ERROR_USAGE,       /* the command line is wrong: exit status 2 */
    JITSCOPE_ERROR_DAMAGED,     /* a file or message is not what it should be */
    JITSCOPE_ERROR_UNAVAILABLE, /* this machine, runtime or program cannot do it */
    JITSCOPE_ERROR_TIMEOUT,
    JITSCOPE_ERROR_INTERRUPTED, /* Ctrl-C: main ends by that signal */
} JitscopeError;

/* Both return false, for `return error_set(...)`. */
bool error_set(GError **error, JitscopeError code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Appends ": " and the text for errno. */
bool error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
