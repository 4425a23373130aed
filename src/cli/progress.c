#include "cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "host/clock.h"
#include "report/format/text.h"

/* Drawing is rare even on a terminal, since it shares the machine with what is being timed. */
#define TERMINAL_SECONDS 0.2
#define PLAIN_SECONDS 10.0
#define BAR_CELLS 20

typedef struct {
    Progress progress;
    bool terminal, drawn;
    double due, fraction;
    guint index, count;
    const char *name;
} Bar;

static void bar_erase(Bar *bar)
{
    if (!bar->drawn)
        return;
    fputs("\r\033[K", stderr);
    bar->drawn = false;
    bar->due = 0;
}

static void bar_draw(Bar *bar, double whole, const char *text)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_autoptr(GString) line = g_string_new(NULL);
    for (int cell = 0; bar->terminal && cell < BAR_CELLS; cell++)
        g_string_append(line, cell < (int)(whole * BAR_CELLS) ? "█" : "░");
    g_string_append_printf(line, "%s%3.0f%% ", bar->terminal ? " " : "", 100 * whole);
    if (bar->count > 1)
        g_string_append_printf(line, "%u/%u %s: ", bar->index + 1, bar->count, bar->name);
    g_string_append(line, text);
    int width = !bar->terminal ? G_MAXINT : size.ws_col ? size.ws_col : 80;
    g_autofree char *fitted = text_fit(line->str, width - 1);
    fprintf(stderr, bar->terminal ? "\r%s\033[K" : "%s\n", fitted);
    bar->drawn = bar->terminal;
}

static void bar_show(Progress *progress, double fraction, const char *text)
{
    Bar *bar = (Bar *)progress;
    if (fraction == PROGRESS_NOTE) {
        bar_erase(bar);
        text_print(stderr, TEXT_PLAIN, "%s\n", text);
        return;
    }
    if (fraction != PROGRESS_SAME)
        bar->fraction = MIN(fraction, 1);
    double now = clock_now_seconds();
    if (now < bar->due)
        return;
    bar->due = now + (bar->terminal ? TERMINAL_SECONDS : PLAIN_SECONDS);
    bar_draw(bar, (bar->index + bar->fraction) / bar->count, text);
}

Progress *progress_new(void)
{
    Bar *bar = g_new(Bar, 1);
    bool terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    *bar = (Bar){{bar_show}, terminal, .count = 1};
    return &bar->progress;
}

void progress_part(Progress *progress, guint index, guint count, const char *name)
{
    Bar *bar = (Bar *)progress;
    bar->index = index;
    bar->count = count;
    bar->name = name;
    bar->fraction = 0;
}

void progress_free(Progress *progress)
{
    if (progress)
        bar_erase((Bar *)progress);
    g_free(progress);
}
