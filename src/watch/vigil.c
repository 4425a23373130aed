#include "watch/vigil.h"

#include "host/clock.h"

Allowance allowance_full(double rate, double limit)
{
    return (Allowance){rate, limit, limit, clock_now_seconds()};
}

double allowance_left(Allowance *allowance)
{
    double now = clock_now_seconds();
    allowance->left =
        MIN(allowance->limit, allowance->left + allowance->rate * (now - allowance->at));
    allowance->at = now;
    return allowance->left;
}

void vigil_tell(const Vigil *vigil, News news, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    news.text = text;
    news.pid = vigil->pid;
    news.time_s = clock_now_seconds() - vigil->start;
    vigil->sink.tell(&news, vigil->sink.data);
}

void vigil_note(const Vigil *vigil, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    vigil->sink.note(text, vigil->sink.data);
}
