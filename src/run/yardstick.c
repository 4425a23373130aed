#include "run/yardstick.h"

#include "host/clock.h"

#include <math.h>
#include <sched.h>
#include <string.h>

#define EVERY_NS (20 * NS_PER_MS)

static const double AGREE_WITHIN = 0.08;

enum {
    LOOP_ROUNDS = 20000,
    PROCESSOR_FIELD = 36 /* of /proc/PID/stat, from 0 after the name */
};

static int process_cpu(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = name_end ? g_strsplit(name_end + 2, " ", PROCESSOR_FIELD + 2) : NULL;
    return fields && g_strv_length(fields) > PROCESSOR_FIELD
               ? (int)g_ascii_strtoll(fields[PROCESSOR_FIELD], NULL, 10)
               : -1;
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NS_PER_SECOND;
}

/* Independent chains keep all of a core's units busy, so a neighbour shows. */
static double loop_seconds(void)
{
    uint64_t a = 1, b = 2, c = 3, d = 4, e = 5, f = 6;
    double start = thread_seconds();
    for (uint64_t i = 0; i < LOOP_ROUNDS; i++) {
        a = (a + i) ^ 1, b = (b ^ i) + 2, c = (c + i) ^ 3;
        d = (d ^ i) + 4, e = (e + i) ^ 5, f = (f ^ i) + 6;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
    }
    return thread_seconds() - start;
}

void yardstick_step(Yardstick *yardstick, pid_t pid)
{
    if (clock_now_ns() < yardstick->read_ns + EVERY_NS)
        return;
    int cpu = process_cpu(pid);
    cpu_set_t own, one;
    CPU_ZERO(&one);
    if (cpu >= 0)
        CPU_SET(cpu, &one);
    if (cpu >= 0 && sched_getaffinity(0, sizeof own, &own) == 0 &&
        sched_setaffinity(0, sizeof one, &one) == 0) {
        double seconds = fmin(loop_seconds(), loop_seconds());
        sched_setaffinity(0, sizeof own, &own);
        yardstick->logarithms += seconds > 0 ? log(seconds) : 0;
        yardstick->readings += seconds > 0;
    }
    yardstick->read_ns = clock_now_ns();
}

double yardstick_slowness(const Yardstick *yardstick)
{
    return yardstick->readings ? exp(yardstick->logarithms / yardstick->readings) : 0;
}

bool yardsticks_agree(double first, double second)
{
    return first == 0 || second == 0 || fabs(log(first / second)) < AGREE_WITHIN;
}
