#include "host/progress.h"

#include "host/format.h"

void progress_update(Progress *progress, double fraction, const char *format, ...)
{
    if (!progress)
        return;
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    progress->show(progress, fraction, text);
}
