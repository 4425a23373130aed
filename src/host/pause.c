/* A stop of any length ends in SIGCONT. The other pauses send nothing, and show only as a gap in
 * the beats of a thread that has nothing else to do. */
#include "host/pause.h"

#include "host/error.h"
#include "host/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum {
    BEAT_MS = 250,
    GAP_MS = 2500,
    MOST_TRIES = 100,
};

static atomic_uint pauses;
static gint64 last_beat_ms;
static GMutex beat_lock;

static void on_continue(int number G_GNUC_UNUSED)
{
    pauses++;
}

/* This clock, unlike our usual one, runs on while the machine is suspended. */
static void beat(void)
{
    g_mutex_lock(&beat_lock);
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    gint64 now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (last_beat_ms && now_ms - last_beat_ms > GAP_MS)
        pauses++;
    last_beat_ms = now_ms;
    g_mutex_unlock(&beat_lock);
}

G_GNUC_NORETURN static void *keep_beating(void *data G_GNUC_UNUSED)
{
    for (;;) {
        g_usleep(BEAT_MS * G_TIME_SPAN_MILLISECOND);
        beat();
    }
}

PauseMark pause_mark(void)
{
    static GThread *heart;
    if (!heart) {
        sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_continue, .sa_flags = SA_RESTART},
                  NULL);
        heart = interrupt_spare_thread("pauses", keep_beating, NULL);
    }
    beat();
    return pauses;
}

bool paused_since(PauseMark mark)
{
    return pause_mark() != mark;
}

bool pause_allow_retry(guint *tries, GError **error)
{
    return interrupt_check(error) &&
           (++*tries < MOST_TRIES ||
            error_set(error, JITSCOPE_ERROR_INTERRUPTED,
                      "jitscope was stopped and continued %d times, and cannot time anything like "
                      "that. Run it without a limiter such as cpulimit.",
                      MOST_TRIES));
}
