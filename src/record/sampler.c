/* One counter is opened for each thread, CPU and event, and new threads and processes inherit them.
 * All counters of a CPU write to one ring buffer. The first event also reports execs, forks and
 * executable mappings; once it runs in bursts, a counter of nothing does. perf_event_open(2) is the
 * specification. */
#include "record/sampler.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "code/frame.h"
#include "host/clock.h"
#include "host/error.h"
#include "host/kernel_file.h"
#include "record/bursts.h"
#include "record/perf_ring.h"
#include "record/procfs.h"

enum {
    RING_BYTES = 512 * 1024, /* what an ordinary user may lock for each CPU by default */
    LARGEST_RING_BYTES = 4 * 1024 * 1024,
    WAKEUP_BYTES = 64 * 1024,
    RING_FILLS_A_SECOND = 4, /* at most, so that a busy machine loses no samples */
    LEAST_STACK_BYTES = 256,
    READ_FORMAT_LOST = 1U << 4, /* PERF_FORMAT_LOST, from Linux 6.0 */
};

typedef struct {
    int fd;
    uint8_t event;
    pid_t root; /* the thread that it was opened on */
    bool holds_ring;
} Counter;

typedef struct {
    struct perf_event_mmap_page *control; /* NULL until a counter is opened on this CPU */
    size_t mapped;
    int fd;
} Ring;

struct Sampler {
    GArray *events;
    struct perf_event_attr attrs[EVENTS_MAX]; /* of the events, and then of the one that reports */
    guint attr_count;
    uint32_t stack_bytes; /* that each sample copies; 0 without callers */
    size_t ring_bytes;
    bool throttled;
    uint64_t lost;
    int epoll;
    int cpu_count;
    Ring *rings;
    GHashTable *counters; /* the kernel's id -> Counter */
    GHashTable *roots;    /* tid -> the root of the counters that are believed for that thread */
    GByteArray *batch;
    bool is_enabled, may_burst;
    SwitchGauge gauge;
    Bursts bursts; /* in use if its timer is */
};

/* Copies of stacks need larger rings, which come out of `ulimit -l`; or else smaller copies. */
static void sizes_choose(Sampler *sampler, unsigned frequency, uint32_t most_stack)
{
    struct rlimit locked = {0};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    size_t a_second = (size_t)frequency * sampler->events->len;
    size_t ring = RING_BYTES, stack = most_stack;
    while (ring < LARGEST_RING_BYTES && ring * RING_FILLS_A_SECOND < 2 * stack * a_second &&
           2 * ring <= locked.rlim_cur / (rlim_t)sampler->cpu_count)
        ring *= 2;
    while (stack > LEAST_STACK_BYTES && ring * RING_FILLS_A_SECOND < stack * a_second)
        stack /= 2;
    sampler->ring_bytes = ring;
    sampler->stack_bytes = (uint32_t)stack;
}

static struct perf_event_attr attr_for(const Sampler *sampler, const EventSpec *event,
                                       unsigned frequency)
{
    struct perf_event_attr attr = event->attr;
    if (attr.sample_period == 0) {
        attr.freq = 1;
        attr.sample_freq = frequency;
    }
    attr.sample_type = perf_record_sample_type(sampler->stack_bytes);
    attr.sample_stack_user = sampler->stack_bytes;
    attr.sample_regs_user = sampler->stack_bytes ? FRAME_PERF_REGISTERS : 0;
    attr.read_format = READ_FORMAT_LOST;
    attr.disabled = 1;
    attr.inherit = 1;
    attr.exclude_hv = attr.exclude_callchain_kernel = attr.exclude_kernel;
    attr.sample_id_all = 1;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    attr.watermark = 1;
    attr.wakeup_watermark = (uint32_t)(WAKEUP_BYTES * (sampler->ring_bytes / RING_BYTES));
    return attr;
}

/* Tries the event on this thread, giving up what the kernel is too old for or does not allow.
 * Returns an errno, or 0. */
static int attr_settle(struct perf_event_attr *attr, const EventSpec *event)
{
    for (;;) {
        int fd = event_open(attr, 0, -1);
        if (fd >= 0) {
            close(fd);
            return 0;
        }
        if (errno == EINVAL && attr->read_format)
            attr->read_format = 0;
        else if (errno == EACCES && !attr->exclude_kernel && !event_needs_kernel(event))
            attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = 1;
        else
            return errno;
    }
}

static bool frequency_check(unsigned frequency, GError **error)
{
    g_autofree char *text = kernel_file_read("/proc/sys/kernel/perf_event_max_sample_rate");
    if (!text || frequency <= g_ascii_strtoull(text, NULL, 10))
        return true;
    return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                     "%u samples a second is more than kernel.perf_event_max_sample_rate allows; "
                     "try -F %s",
                     frequency, text);
}

static void counter_free(void *pointer)
{
    Counter *counter = pointer;
    if (!counter->holds_ring)
        close(counter->fd);
    g_free(counter);
}

static void attr_set_reporting(struct perf_event_attr *attr, bool on)
{
    attr->mmap = attr->comm = attr->comm_exec = attr->task = on;
}

Sampler *sampler_new(GArray *events, unsigned frequency, uint32_t most_stack, int *refusal,
                     GError **error)
{
    *refusal = 0;
    g_autoptr(Sampler) sampler = g_new0(Sampler, 1);
    sampler->events = g_array_ref(events);
    sampler->attr_count = events->len;
    sampler->is_enabled = true;
    sampler->bursts.timer = -1;
    sampler->cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF);
    sizes_choose(sampler, frequency, most_stack);
    sampler->rings = g_new0(Ring, sampler->cpu_count);
    sampler->counters = g_hash_table_new_full(NULL, NULL, NULL, counter_free);
    sampler->roots = g_hash_table_new(NULL, NULL);
    sampler->batch = g_byte_array_new();
    sampler->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (sampler->epoll < 0) {
        error_set_errno(error, "cannot start the sampler");
        return NULL;
    }
    if (!frequency_check(frequency, error))
        return NULL;
    for (guint i = 0; i < events->len; i++) {
        const EventSpec *event = &g_array_index(events, EventSpec, i);
        sampler->attrs[i] = attr_for(sampler, event, frequency);
        int number = attr_settle(&sampler->attrs[i], event);
        if (number != 0) {
            *refusal = event_errno_is_refusal(number) ? number : 0;
            event_explain_failure(event, number, error);
            return NULL;
        }
    }
    attr_set_reporting(&sampler->attrs[0], true);
    return g_steal_pointer(&sampler);
}

void sampler_free(Sampler *sampler)
{
    if (!sampler)
        return;
    for (int cpu = 0; cpu < sampler->cpu_count; cpu++) {
        if (!sampler->rings[cpu].control)
            continue;
        munmap(sampler->rings[cpu].control, sampler->rings[cpu].mapped);
        close(sampler->rings[cpu].fd);
    }
    if (sampler->bursts.timer >= 0)
        close(sampler->bursts.timer);
    if (sampler->epoll >= 0)
        close(sampler->epoll);
    g_hash_table_unref(sampler->counters);
    g_hash_table_unref(sampler->roots);
    g_byte_array_unref(sampler->batch);
    g_array_unref(sampler->events);
    g_free(sampler->rings);
    g_free(sampler);
}

bool sampler_sees_kernel(const Sampler *sampler)
{
    return !sampler->attrs[0].exclude_kernel;
}

/* Locked memory is shared with the user's other profilers, so a smaller ring may have to do. */
static bool ring_map(Ring *ring, size_t wanted, int fd, GError **error)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t size = wanted; size >= 2 * page; size /= 2) {
        void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (memory != MAP_FAILED) {
            *ring = (Ring){memory, page + size, fd};
            return true;
        }
    }
    return error_set_errno(error, "cannot map a buffer for samples (raise `ulimit -l` or "
                                  "kernel.perf_event_mlock_kb, or stop other profilers)");
}

static bool ring_connect(Sampler *sampler, Ring *ring, int fd, GError **error)
{
    if (!ring->control) {
        if (!ring_map(ring, sampler->ring_bytes, fd, error))
            return false;
    } else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0) {
        return error_set_errno(error, "cannot share a buffer between events");
    }
    /* Edge-triggered, because a counter whose thread has gone stays readable for ever. */
    struct epoll_event interest = {.events = EPOLLIN | EPOLLET};
    epoll_ctl(sampler->epoll, EPOLL_CTL_ADD, fd, &interest);
    return true;
}

static bool file_limit_raise(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max)
        return false;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

static bool is_bursting(const Sampler *sampler)
{
    return sampler->bursts.timer >= 0;
}

static void counter_update(const Sampler *sampler, const Counter *counter)
{
    bool rests = is_bursting(sampler) && !sampler->bursts.is_on && counter->event == 0;
    ioctl(counter->fd,
          sampler->is_enabled && !rests ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static bool counter_add(Sampler *sampler, guint event, pid_t tid, int cpu, GError **error)
{
    struct perf_event_attr attr = sampler->attrs[event];
    int fd = event_open(&attr, tid, cpu);
    if (fd < 0 && errno == EMFILE && file_limit_raise())
        fd = event_open(&attr, tid, cpu);
    if (fd < 0) {
        /* The thread has gone, the CPU is offline, or it is a kind of core without this event. */
        if (errno == ESRCH || errno == ENODEV || errno == ENOENT)
            return true;
        guint named = MIN(event, sampler->events->len - 1);
        event_explain_failure(&g_array_index(sampler->events, EventSpec, named), errno, error);
        return false;
    }
    uint64_t id = 0;
    ioctl(fd, PERF_EVENT_IOC_ID, &id);
    Counter *counter = g_memdup2(&(Counter){fd, (uint8_t)event, tid}, sizeof *counter);
    g_hash_table_insert(sampler->counters, GSIZE_TO_POINTER(id), counter);
    if (!ring_connect(sampler, &sampler->rings[cpu], fd, error))
        return false;
    counter->holds_ring = sampler->rings[cpu].fd == fd;
    counter_update(sampler, counter);
    return true;
}

static bool thread_add(Sampler *sampler, pid_t tid, GError **error)
{
    g_hash_table_insert(sampler->roots, GINT_TO_POINTER(tid), GINT_TO_POINTER(tid));
    for (int cpu = 0; cpu < sampler->cpu_count; cpu++)
        for (guint event = 0; event < sampler->attr_count; event++)
            if (!counter_add(sampler, event, tid, cpu, error))
                return false;
    return true;
}

/* The threads are listed twice, since one that starts meanwhile may have nothing to inherit yet. */
bool sampler_add_process(Sampler *sampler, pid_t pid, GError **error)
{
    for (int round = 0; round < 2; round++) {
        g_autoptr(GArray) threads = procfs_threads(pid);
        for (guint i = 0; i < threads->len; i++) {
            pid_t tid = g_array_index(threads, pid_t, i);
            if (!g_hash_table_contains(sampler->roots, GINT_TO_POINTER(tid)) &&
                !thread_add(sampler, tid, error))
                return false;
        }
    }
    return true;
}

/* Those of the first `events`. */
static void counters_update(const Sampler *sampler, guint events)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sampler->counters);
    for (void *counter; g_hash_table_iter_next(&iterator, NULL, &counter);)
        if (((Counter *)counter)->event < events)
            counter_update(sampler, counter);
}

void sampler_enable(Sampler *sampler, bool on)
{
    sampler->is_enabled = on;
    counters_update(sampler, sampler->attr_count);
}

int sampler_fd(const Sampler *sampler)
{
    return sampler->epoll;
}

static void ring_empty_into(const Ring *ring, GByteArray *batch)
{
    struct perf_event_mmap_page *control = ring->control;
    uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    const uint8_t *data = (const uint8_t *)control + control->data_offset;
    size_t start = control->data_tail % control->data_size;
    size_t size = head - control->data_tail;
    size_t before_wrap = MIN(size, control->data_size - start);
    g_byte_array_append(batch, data + start, (guint)before_wrap);
    g_byte_array_append(batch, data, (guint)(size - before_wrap));
    __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
}

/* A thread that started while counters were being opened can hold both its own and inherited
 * ones. Only one set may count. */
static bool counter_is_believed(Sampler *sampler, const Counter *counter, uint32_t tid)
{
    pid_t root = GPOINTER_TO_INT(g_hash_table_lookup(sampler->roots, GUINT_TO_POINTER(tid)));
    if (root == 0)
        g_hash_table_insert(sampler->roots, GUINT_TO_POINTER(tid), GINT_TO_POINTER(counter->root));
    return root == 0 || root == counter->root;
}

static void entry_send(Sampler *sampler, const PerfEntry *entry, const RecordSink *sink)
{
    PerfRecord decoded;
    switch (perf_record_decode(entry, sampler->stack_bytes, &decoded)) {
    case PERF_DECODED_RECORD:
        break;
    case PERF_DECODED_THROTTLE:
        sampler->throttled = true;
        return;
    case PERF_DECODED_THREAD_EXIT:
        g_hash_table_remove(sampler->roots, GUINT_TO_POINTER(decoded.tid));
        return;
    case PERF_DECODED_NOTHING:
        return;
    }
    if (decoded.record.type == RECORD_LOST)
        sampler->lost += decoded.record.lost;
    if (decoded.record.type == RECORD_SAMPLE) {
        const Counter *counter =
            g_hash_table_lookup(sampler->counters, GSIZE_TO_POINTER(decoded.id));
        if (!counter || !counter_is_believed(sampler, counter, decoded.tid))
            return;
        decoded.record.sample.event = counter->event;
        if (is_bursting(sampler))
            decoded.record.sample.period *= BURSTS_ONE_IN;
        else if (sampler->may_burst)
            switch_gauge_take(&sampler->gauge, (pid_t)decoded.tid);
    }
    record_send(sink, &decoded.record);
}

void sampler_drain(Sampler *sampler, const RecordSink *sink)
{
    struct epoll_event ready[64];
    while (epoll_wait(sampler->epoll, ready, G_N_ELEMENTS(ready), 0) == G_N_ELEMENTS(ready))
        continue;
    if (is_bursting(sampler) && bursts_turn(&sampler->bursts)) {
        uint64_t began = clock_now_ns();
        counters_update(sampler, 1);
        bursts_turned(&sampler->bursts, began);
    }
    g_byte_array_set_size(sampler->batch, 0);
    for (int cpu = 0; cpu < sampler->cpu_count; cpu++)
        if (sampler->rings[cpu].control)
            ring_empty_into(&sampler->rings[cpu], sampler->batch);
    if (sampler->batch->len == 0)
        return;
    g_autoptr(GArray) entries = perf_entries_split(sampler->batch->data, sampler->batch->len);
    for (guint i = 0; i < entries->len; i++)
        entry_send(sampler, &g_array_index(entries, PerfEntry, i), sink);
}

/* The kernel reports a loss with the next record that fits, so the last loss must be asked for. */
static uint64_t counters_read_lost(const Sampler *sampler)
{
    uint64_t lost = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sampler->counters);
    for (void *counter; g_hash_table_iter_next(&iterator, NULL, &counter);) {
        struct {
            uint64_t value, lost;
        } reading;
        if (read(((Counter *)counter)->fd, &reading, sizeof reading) == sizeof reading)
            lost += reading.lost;
    }
    return lost;
}

void sampler_finish(Sampler *sampler, const RecordSink *sink)
{
    sampler_enable(sampler, false);
    sampler_drain(sampler, sink);
    uint64_t lost = counters_read_lost(sampler);
    if (lost > sampler->lost)
        record_send(sink, &(Record){RECORD_LOST, .lost = lost - sampler->lost});
}

/* Near its limit of rate, the kernel throttles. */
void sampler_allow_bursts(Sampler *sampler)
{
    const struct perf_event_attr *attr = &sampler->attrs[0];
    sampler->may_burst = sampler->events->len == 1 && attr->freq &&
                         event_is_clock(&g_array_index(sampler->events, EventSpec, 0)) &&
                         frequency_check(2 * BURSTS_SPEED_UP * (unsigned)attr->sample_freq, NULL);
}

/* A new rate would not reach the copies that threads have inherited, so all are opened again. */
bool sampler_begin_bursts(Sampler *sampler, pid_t pid, const RecordSink *sink)
{
    if (!sampler->may_burst || !sampler->gauge.is_frequent || !sampler->is_enabled)
        return false;
    sampler->may_burst = false;
    g_autoptr(GHashTable) threads = bursts_find_threads(pid, sampler->roots);
    Bursts bursts;
    if (!bursts_init(&bursts, (uint64_t)g_hash_table_size(threads) * (guint)sampler->cpu_count))
        return false;
    sampler_finish(sampler, sink);
    sampler->lost = 0;
    g_hash_table_remove_all(sampler->counters);
    g_hash_table_remove_all(sampler->roots);

    struct perf_event_attr *reporter = &sampler->attrs[sampler->attr_count++];
    *reporter = sampler->attrs[0];
    reporter->config = PERF_COUNT_SW_DUMMY;
    reporter->freq = reporter->sample_freq = 0;
    attr_set_reporting(&sampler->attrs[0], false);
    sampler->attrs[0].sample_freq *= BURSTS_SPEED_UP;
    sampler->bursts = bursts;
    sampler->is_enabled = true;
    epoll_ctl(sampler->epoll, EPOLL_CTL_ADD, bursts.timer,
              &(struct epoll_event){EPOLLIN | EPOLLET});
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, threads);
    for (void *tid; g_hash_table_iter_next(&iterator, &tid, NULL);)
        if (!g_hash_table_contains(sampler->roots, tid))
            sampler_add_process(sampler, GPOINTER_TO_INT(tid), NULL);
    return true;
}

bool sampler_is_in_burst(const Sampler *sampler)
{
    return sampler->bursts.is_on;
}

bool sampler_was_throttled(const Sampler *sampler)
{
    return sampler->throttled;
}
