#include "host/progress.h"

void progress_update(Progress *progress, double fraction, const char *format, ...)
{
    if (!progress)
        return;
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    progress->show(progress, fraction, text);
}
