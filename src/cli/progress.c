#include "cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "host/clock.h"
#include "report/format/text.h"

/* Drawing is rare even on a terminal, since it shares the machine with what is being timed. */
#define TERMINAL_SECONDS 0.2
#define PLAIN_SECONDS 10.0
#define BAR_CELLS 20

struct Progress {
    bool terminal;
    bool drawn;
    double due;
};

Progress *progress_new(void)
{
    Progress *progress = g_new0(Progress, 1);
    progress->terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return progress;
}

static void draw(Progress *progress, double fraction, const char *text)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_autoptr(GString) line = g_string_new(NULL);
    if (fraction >= 0) {
        for (int cell = 0; cell < BAR_CELLS; cell++)
            g_string_append(line, cell < (int)(fraction * BAR_CELLS) ? "█" : "░");
        g_string_append_printf(line, " %3.0f%% ", 100 * fraction);
    }
    g_string_append(line, text);
    g_autofree char *fitted = text_fit(line->str, (size.ws_col ? size.ws_col : 80) - 1);
    fprintf(stderr, "\r%s\033[K", fitted);
    progress->drawn = true;
}

void progress_update(Progress *progress, double fraction, const char *format, ...)
{
    double now = clock_now_seconds();
    if (now < progress->due)
        return;
    progress->due = now + (progress->terminal ? TERMINAL_SECONDS : PLAIN_SECONDS);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fraction = MIN(fraction, 1);
    if (progress->terminal)
        draw(progress, fraction, text);
    else if (fraction >= 0)
        text_print(stderr, TEXT_PLAIN, "%3.0f%% %s\n", 100 * fraction, text);
    else
        text_print(stderr, TEXT_PLAIN, "%s\n", text);
}

void progress_note(Progress *progress, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    progress_clear(progress);
    text_print(stderr, TEXT_PLAIN, "%s\n", text);
}

void progress_clear(Progress *progress)
{
    if (!progress->drawn)
        return;
    fputs("\r\033[K", stderr);
    progress->drawn = false;
    progress->due = 0;
}

void progress_free(Progress *progress)
{
    if (!progress)
        return;
    progress_clear(progress);
    g_free(progress);
}
