/* Each thread has a timer on its own CPU clock, which sends it a signal. The handler fills a slot
 * and returns; the worker sends full slots. Such timers fire only in a thread that is running, and
 * survive neither fork nor exec.
 *
 * The signal is the one with which the runtime interrupts its own threads, and the runtime's are
 * passed on to it. SIGPROF would crash the host: the runtime turns a null reference into an
 * exception on an alternate stack that has no room for a second signal, and holds back only its own
 * signal meanwhile. */
#include "agent.h"
#include "cpu.h"
#include "host/clock.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SLOT_COUNT = 1024,
    STACK_PAGE = 4096,
    STACK_BYTES = 2 * STACK_PAGE,
    SCAN_INTERVAL_MS = 20,
    MAX_FREQUENCY = 10000,
    MAX_FRAME_SIZE = 16 << 20,
};

enum {
    SLOT_FREE,
    SLOT_BUSY,
    SLOT_FULL
};

struct SampleSlot {
    atomic_int state;
    uint32_t tid, frame_count;
    uint64_t time_ns, cpu_ns;
    uint64_t frames[SAMPLE_MAX_FRAMES];
    Registers registers;
    uint32_t stack_size;
    uint8_t stack[STACK_BYTES];
};

typedef struct {
    pid_t tid;
    int timer; /* The kernel's id, or -1 if it gave none. */
} ThreadTimer;

static bool slot_claim(SampleSlot *slot, int from)
{
    return atomic_compare_exchange_strong(&slot->state, &from, SLOT_BUSY);
}

/* The copy saves a system call for each frame in it. */
static bool slot_read(const SampleSlot *slot, uintptr_t address, void *destination, size_t size)
{
    Cursor copy = cursor_make(slot->stack, slot->stack_size);
    cursor_seek(&copy, address - slot->registers.stack);
    cursor_copy(&copy, destination, size);
    return !copy.failed || memory_read(address, destination, size);
}

static void slot_walk_stack(SampleSlot *slot, Registers registers)
{
    uintptr_t floor = registers.stack;
    struct {
        uintptr_t caller, return_address;
    } frame = {registers.frame, 0};
    while (slot->frame_count < SAMPLE_MAX_FRAMES && frame.caller - floor < MAX_FRAME_SIZE) {
        floor = frame.caller + sizeof frame;
        if (!slot_read(slot, frame.caller, &frame, sizeof frame) || !frame.return_address)
            break;
        slot->frames[slot->frame_count++] = frame.return_address;
    }
}

/* Page by page, since the stack may end sooner. */
static void slot_copy_stack(SampleSlot *slot, uintptr_t from)
{
    while (slot->stack_size < STACK_BYTES) {
        uint32_t size = STACK_PAGE - (from + slot->stack_size) % STACK_PAGE;
        if (size > STACK_BYTES - slot->stack_size)
            size = STACK_BYTES - slot->stack_size;
        if (!memory_read(from + slot->stack_size, slot->stack + slot->stack_size, size))
            break;
        slot->stack_size += size;
    }
}

static void sample_take(const siginfo_t *info, const void *context)
{
    Sampler *sampler = &agent.sampler;
    uint64_t period_ns = sampler->period_ns;
    if (!period_ns)
        return;
    SampleSlot *slot = &sampler->slots[sampler->next_slot++ % SLOT_COUNT];
    if (!slot_claim(slot, SLOT_FREE)) {
        sampler->lost++;
        return;
    }
    int host_errno = errno;
    Registers registers = cpu_registers(context);
    slot->time_ns = clock_now_ns();
    slot->tid = (uint32_t)info->si_value.sival_int;
    slot->cpu_ns = period_ns * (1 + (uint64_t)info->si_overrun);
    slot->frames[0] = registers.instruction;
    slot->frame_count = 1;
    slot->registers = registers;
    slot->stack_size = 0;
    if (sampler->stacks) {
        slot_copy_stack(slot, registers.stack);
        slot_walk_stack(slot, registers);
    }
    slot->state = SLOT_FULL;
    errno = host_errno;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER)
        sample_take(info, context);
    else
        agent.sampler.runtime_handler(signal, info, context);
}

/* The handler stays for good, since a timer's last signal may come at any time. */
static bool handler_install(void)
{
    struct sigaction fault, action;
    if (sigaction(SIGSEGV, NULL, &fault) != 0 || sigaction(SIGRTMIN, NULL, &action) != 0)
        return false;
    bool installed = agent.sampler.runtime_handler != NULL;
    if (!(action.sa_flags & SA_SIGINFO) || (installed && action.sa_sigaction != on_signal) ||
        (fault.sa_flags & SA_ONSTACK && !sigismember(&fault.sa_mask, SIGRTMIN))) {
        channel_note("the program has replaced the runtime's signal handlers, so the agent's timer "
                     "cannot sample it safely");
        return false;
    }
    if (installed)
        return true;
    if (!(agent.sampler.slots = calloc(SLOT_COUNT, sizeof(SampleSlot))))
        return false;
    memory_read_pointer(0); /* Binds its functions now, and not within the handler. */
    agent.sampler.runtime_handler = action.sa_sigaction;
    action.sa_sigaction = on_signal;
    return sigaction(SIGRTMIN, &action, NULL) == 0;
}

/* System calls, because the C library's timers have changed library and layout over the years. */
static int timer_start(pid_t tid, uint64_t period_ns)
{
    enum {
        CLOCK_OF_THREAD_RUNTIME = 6
    }; /* As MAKE_THREAD_CPUCLOCK in Linux. */
    clockid_t clock = (clockid_t)(~(unsigned)tid << 3 | CLOCK_OF_THREAD_RUNTIME);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = tid};
    event._sigev_un._tid = tid;
    int timer = -1;
    if (syscall(SYS_timer_create, clock, &event, &timer) != 0) {
        if (errno != EINVAL && !agent.sampler.complained) { /* EINVAL: the thread has ended. */
            agent.sampler.complained = true;
            channel_note("some threads are not sampled, for want of a timer: %s", strerror(errno));
        }
        return -1;
    }
    struct timespec period = {(time_t)(period_ns / NS_PER_SECOND),
                              (long)(period_ns % NS_PER_SECOND)};
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL);
    return timer;
}

static void timer_stop(const ThreadTimer *timer)
{
    if (timer->timer >= 0)
        syscall(SYS_timer_delete, timer->timer);
}

static int timer_compare(const void *left, const void *right)
{
    return ((const ThreadTimer *)left)->tid - ((const ThreadTimer *)right)->tid;
}

static void threads_list(Writer *timers)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        ThreadTimer timer = {0, -1};
        for (const char *digit = entry->d_name; *digit >= '0' && *digit <= '9'; digit++)
            timer.tid = timer.tid * 10 + (*digit - '0');
        if (timer.tid)
            writer_bytes(timers, &timer, sizeof timer);
    }
    closedir(threads);
    if (timers->size)
        qsort(timers->data, timers->size / sizeof(ThreadTimer), sizeof(ThreadTimer), timer_compare);
}

/* Makes the timers match the threads that exist, or removes them all if sampling has stopped. */
static void timers_update(Sampler *sampler)
{
    Writer listed = {0};
    if (sampler->period_ns)
        threads_list(&listed);
    ThreadTimer *now = (ThreadTimer *)listed.data, *old = (ThreadTimer *)sampler->timers.data;
    size_t now_count = listed.size / sizeof *now, old_count = sampler->timers.size / sizeof *old;
    size_t next_old = 0;
    for (size_t i = 0; i < now_count; i++) {
        while (next_old < old_count && old[next_old].tid < now[i].tid)
            timer_stop(&old[next_old++]);
        if (next_old < old_count && old[next_old].tid == now[i].tid)
            now[i] = old[next_old++];
        else
            now[i].timer = timer_start(now[i].tid, sampler->period_ns);
    }
    while (next_old < old_count)
        timer_stop(&old[next_old++]);
    writer_clear(&sampler->timers);
    sampler->timers = listed;
    sampler->scanned_ns = clock_now_ns();
}

void sampler_configure(const SamplingMessage *sampling)
{
    Sampler *sampler = &agent.sampler;
    sampler->period_ns = 0;
    timers_update(sampler);
    sampler_drain();
    if (sampling->frequency == 0 || !handler_install())
        return;
    sampler->stacks = sampling->stacks;
    sampler->complained = false;
    sampler->period_ns =
        NS_PER_SECOND / (sampling->frequency < MAX_FREQUENCY ? sampling->frequency : MAX_FREQUENCY);
    timers_update(sampler);
}

bool sampler_is_running(void)
{
    return agent.sampler.period_ns != 0;
}

void sampler_drain(void)
{
    Sampler *sampler = &agent.sampler;
    if (!sampler->slots)
        return;
    unsigned oldest = sampler->next_slot;
    for (unsigned i = 0; i < SLOT_COUNT; i++) {
        SampleSlot *slot = &sampler->slots[(oldest + i) % SLOT_COUNT];
        if (slot->state != SLOT_FULL || !slot_claim(slot, SLOT_FULL))
            continue;
        channel_queue(&(Message){.type = MESSAGE_SAMPLE,
                                 .time_ns = slot->time_ns,
                                 .sample = {slot->tid, slot->cpu_ns, slot->frame_count,
                                            slot->frames, slot->registers.stack,
                                            slot->registers.frame, slot->stack_size, slot->stack}});
        slot->state = SLOT_FREE;
    }
    unsigned lost = atomic_exchange(&sampler->lost, 0);
    if (lost)
        channel_queue(
            &(Message){.type = MESSAGE_NOTE,
                       .time_ns = clock_now_ns(),
                       .note = {NOTE_SAMPLES_LOST, lost,
                                "the agent's timer took samples faster than it sent them"}});
    channel_flush();
}

void sampler_step(void)
{
    sampler_drain();
    if (clock_now_ns() - agent.sampler.scanned_ns >= SCAN_INTERVAL_MS * NS_PER_MS)
        timers_update(&agent.sampler);
}
