#include "record/bursts.h"

#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "host/clock.h"
#include "record/procfs.h"

#define BURST_NS (5 * NS_PER_MS)
#define LONGEST_COUNTED_NS (50 * NS_PER_MS) /* past this, jitscope itself was stopped */

static const double FREQUENT_SWITCHES = 10000;

enum {
    SAMPLES_FOR_A_LOOK = 128,
    LOOKS = 8,
    MOST_COUNTERS = 8192,
    BURST_IN_TURNINGS = 10, /* so that many counters do not cost more to turn than they save */
};

void switch_gauge_take(SwitchGauge *gauge, pid_t tid)
{
    if (++gauge->samples % SAMPLES_FOR_A_LOOK != 0)
        return;
    Scheduled so_far = procfs_scheduled(tid);
    gauge->switches += (double)so_far.turns * NS_PER_SECOND / (double)MAX(so_far.running_ns, 1);
    if (gauge->samples == LOOKS * SAMPLES_FOR_A_LOOK)
        *gauge = (SwitchGauge){.is_frequent = gauge->switches > LOOKS * FREQUENT_SWITCHES};
}

static void timer_set(int timer, uint64_t ns)
{
    struct itimerspec in = {.it_value = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)}};
    timerfd_settime(timer, 0, &in, NULL);
}

GHashTable *bursts_find_threads(pid_t pid, GHashTable *sampled)
{
    GHashTable *threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) members = procfs_family(pid);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sampled);
    for (void *tid; g_hash_table_iter_next(&iterator, &tid, NULL);)
        g_array_append_vals(members, &(pid_t){GPOINTER_TO_INT(tid)}, 1);
    for (guint i = 0; i < members->len; i++) {
        pid_t member = g_array_index(members, pid_t, i);
        if (g_hash_table_contains(threads, GINT_TO_POINTER(member)))
            continue;
        g_autoptr(GArray) own = procfs_threads(member);
        for (guint j = 0; j < own->len; j++)
            g_hash_table_add(threads, GINT_TO_POINTER(g_array_index(own, pid_t, j)));
    }
    return threads;
}

/* Each counter has a second beside it. Half of the files stay free for everything else. */
bool bursts_init(Bursts *bursts, uint64_t counters)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    if (counters > MOST_COUNTERS || 2 * counters > files.rlim_max / 2)
        return false;
    *bursts = (Bursts){timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)};
    if (bursts->timer >= 0)
        timer_set(bursts->timer, 1);
    return bursts->timer >= 0;
}

bool bursts_turn(Bursts *bursts)
{
    uint64_t expirations;
    bool is_due = read(bursts->timer, &expirations, sizeof expirations) > 0;
    bursts->is_on ^= is_due;
    return is_due;
}

/* A pause is in proportion to the burst as it turned out, so the mean rate holds however late we
 * wake. It is random, so that periodic work cannot keep step with it. */
void bursts_turned(Bursts *bursts, uint64_t began_ns)
{
    uint64_t now = clock_now_ns(), middle = began_ns + (now - began_ns) / 2;
    double burst_ns = (double)MIN(middle - bursts->since_ns, LONGEST_COUNTED_NS);
    timer_set(bursts->timer, bursts->is_on ? CLAMP(BURST_IN_TURNINGS * (now - began_ns), BURST_NS,
                                                   LONGEST_COUNTED_NS / 2)
                                           : 1 + (uint64_t)(burst_ns * (BURSTS_ONE_IN - 1) *
                                                            g_random_double_range(0.5, 1.5)));
    bursts->since_ns = middle;
}
