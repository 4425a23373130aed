#include "run/guard.h"

#include "host/clock.h"
#include "host/format.h"
#include "host/string_list.h"

#include <math.h>
#include <string.h>

#define MEMORY_CHECK_NS (20 * NS_PER_MS)

static const double SPARE_BYTES = 128 << 20;

struct Guard {
    char *objection; /* set once, by any thread */
    uint64_t checked_ns;
    double room_bytes; /* before either copy started */
};

G_GNUC_PRINTF(2, 3) static void guard_object(Guard *guard, const char *format, ...)
{
    g_autofree char *why = FORMAT_ARGUMENTS(format);
    char *valid = g_utf8_make_valid(why, -1);
    if (!g_atomic_pointer_compare_and_exchange(&guard->objection, NULL, valid))
        g_free(valid);
}

/* The number after a label in a file of the kernel's, or INFINITY. */
static double number_in(const char *path, const char *label)
{
    g_autofree char *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    char *end = NULL;
    double number = at ? g_ascii_strtod(at + strlen(label), &end) : 0;
    return at && end != at + strlen(label) ? number : INFINITY;
}

/* What a control group's limit leaves beside the memory that its processes cannot give back. */
static double group_room(const char *folder, const char *limit_file, const char *label)
{
    g_autofree char *limit = g_build_filename(folder, limit_file, NULL);
    g_autofree char *usage = g_build_filename(folder, "memory.stat", NULL);
    double held = number_in(usage, label);
    return number_in(limit, "") - (isfinite(held) ? held : 0);
}

/* The least of our control group's and its ancestors', under either version. */
static double memory_room(void)
{
    double limit = group_room("/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss ");
    g_autofree char *groups = NULL;
    char *group = g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL)
                      ? strstr(groups, "0::")
                      : NULL;
    for (char *end = group ? strchrnul(group, '\n') : NULL; end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *path = g_strconcat("/sys/fs/cgroup", group + strlen("0::"), NULL);
        limit = fmin(limit, group_room(path, "memory.max", "anon "));
    }
    return limit;
}

Guard *guard_new(const Subject *subject)
{
    Guard *guard = g_new0(Guard, 1);
    guard->room_bytes = memory_room();
    guard->objection = subject->inputs
                           ? inputs_doubt(subject->inputs)
                           : g_strdup("the command is not known to be a .NET program alone");
    return guard;
}

void guard_free(Guard *guard)
{
    if (guard)
        g_free(guard->objection);
    g_free(guard);
}

/* What is each process's own, or is there to serve many. */
static bool is_unshared(const char *path)
{
    static const char *const patterns[] = {"/dev/null",
                                           "/dev/zero",
                                           "/dev/*random",
                                           "/dev/tty",
                                           "/dev/std*",
                                           "/dev/fd/*",
                                           "/proc/self/*",
                                           "/proc/thread-self/*",
                                           "*/run/nscd/*",
                                           "/run/systemd/userdb/*",
                                           "*/lib/sss/*",
                                           "*/dotnet-diagnostic-*",
                                           "*/clr-debug-pipe-*",
                                           "/dev/shm/lttng-ust-wait-*",
                                           "/dev/shm/sem.clr*",
                                           "@jitscope-*",
                                           NULL};
    return string_matches_any(path, patterns);
}

static void notice(AccessKind kind, const char *name, void *data)
{
    if (kind == ACCESS_CLAIM)
        guard_object(data, "the program %s", name);
    else if (kind == ACCESS_UNSEEN)
        guard_object(data, "what the program touches cannot be seen: %s", name);
    else if (kind == ACCESS_HINDERED)
        guard_object(data, "the program starts %s, which may not be watched", name);
    else if (!is_unshared(name))
        guard_object(data, "the program %s %s", kind == ACCESS_WRITE ? "writes to" : "uses", name);
}

static bool objects(void *data)
{
    return guard_objection(data) != NULL;
}

AccessListener guard_listener(Guard *guard)
{
    return guard ? (AccessListener){notice, guard, objects} : (AccessListener){0};
}

void guard_check_memory(Guard *guard, Run *const runs[2])
{
    if (!guard || clock_now_ns() < guard->checked_ns + MEMORY_CHECK_NS)
        return;
    guard->checked_ns = clock_now_ns();
    double used = 0;
    for (guint i = 0; i < 2; i++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/status", target_pid(runs[i]->target));
        double own = 1024 * number_in(path, "RssAnon:");
        used += isfinite(own) ? own : 0;
    }
    double left =
        fmin(1024 * number_in("/proc/meminfo", "MemAvailable:"), guard->room_bytes - used);
    if (left < used / 2 + SPARE_BYTES)
        guard_object(guard, "two copies of the program would leave too little memory");
}

const char *guard_objection(Guard *guard)
{
    return guard ? g_atomic_pointer_get(&guard->objection) : NULL;
}
