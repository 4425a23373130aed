/* Counting takes no samples and no interrupts, so it can go on during a timed run. */
#include "run/counters.h"

#include "record/events.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum {
    ANY_CPU = -1
};

struct Counters {
    int descriptors[EVENTS_MAX];
    guint count;
};

/* What read(2) gives for the read_format below. */
typedef struct {
    guint64 count, enabled_ns, running_ns;
} Reading;

static int counter_open(const EventSpec *event, pid_t pid)
{
    struct perf_event_attr attr = event->attr;
    attr.size = sizeof attr;
    attr.disabled = attr.enable_on_exec = attr.inherit = 1;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    int descriptor = event_open(&attr, pid, ANY_CPU);
    if (descriptor >= 0 || !event_errno_is_refusal(errno) || event_needs_kernel(event))
        return descriptor;
    attr.exclude_kernel = attr.exclude_hv = 1;
    return event_open(&attr, pid, ANY_CPU);
}

Counters *counters_open(const GArray *events, pid_t pid, GError **error)
{
    g_autoptr(Counters) counters = g_new0(Counters, 1);
    for (guint i = 0; i < events->len; i++) {
        const EventSpec *event = &g_array_index(events, EventSpec, i);
        int descriptor = counter_open(event, pid);
        if (descriptor < 0) {
            event_explain_failure(event, errno, error);
            return NULL;
        }
        counters->descriptors[counters->count++] = descriptor;
    }
    return g_steal_pointer(&counters);
}

void counters_read(const Counters *counters, double *totals)
{
    for (guint i = 0; i < counters->count; i++) {
        Reading reading = {0};
        totals[i] = NAN;
        if (read(counters->descriptors[i], &reading, sizeof reading) == sizeof reading &&
            reading.running_ns > 0)
            totals[i] = round((double)reading.count * (double)reading.enabled_ns /
                              (double)reading.running_ns);
    }
}

void counters_free(Counters *counters)
{
    for (guint i = 0; counters && i < counters->count; i++)
        close(counters->descriptors[i]);
    g_free(counters);
}
