/* One session serves a whole conversation. Its events are told apart by provider and number. */
#include "events.h"

#include "agent.h"
#include "code.h"
#include "host/clock.h"
#include "meter.h"
#include "reasons/incidents.h"
#include "wire/runtime_events.h"

#include <poll.h>
#include <string.h>

#define RUNTIME_PROVIDER u"Microsoft-Windows-DotNETRuntime"
#define PRIVATE_PROVIDER u"Microsoft-Windows-DotNETRuntimePrivate"
#define BENCHMARK_PROVIDER u"BenchmarkDotNet.EngineEventSource"
#define HOSTING_PROVIDER u"Microsoft.AspNetCore.Hosting"

enum {
    KEYWORD_GC = 0x1,
    KEYWORD_JIT = 0x10,
    KEYWORD_CONTENTION = 0x4000,
    KEYWORD_IL_MAP = 0x20000,
    KEYWORD_INLINE_TREE = 0x40000,
    LEVEL_INFORMATIONAL = 4,
    LEVEL_VERBOSE = 5,
    EVENT_REQUEST_STOP = 4, /* of the hosting provider */
    MAX_PROVIDER_NAME = 64,
    BURST_MS = 15,
    START_MS = 300,
};

/* Changing a session runs the callbacks of managed event sources, which turns the calling thread
 * into a managed one. The runtime would then refuse the worker's later requests, so a thread of its
 * own makes each change. That can take seconds, for which the worker does not wait at the end. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    enum {
        SETTLED,
        STARTING,
        STOPPING
    } state;
    bool is_wanted;
    uint32_t watch; /* that it was started for */
    uint64_t id;
} session = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void session_start(uint32_t watch)
{
    EventProvider providers[4];
    uint32_t count = 0;
    uint64_t runtime_keywords = KEYWORD_JIT | (watch & WATCH_DETAIL ? KEYWORD_IL_MAP : 0) |
                                (watch & WATCH_REASONS ? KEYWORD_CONTENTION : 0);
    if (watch & WATCH_CODE)
        providers[count++] = (EventProvider){RUNTIME_PROVIDER, runtime_keywords, LEVEL_VERBOSE};
    if (watch & WATCH_DETAIL)
        providers[count++] = (EventProvider){PRIVATE_PROVIDER, KEYWORD_INLINE_TREE, LEVEL_VERBOSE};
    if (watch & WATCH_ITERATIONS)
        providers[count++] = (EventProvider){BENCHMARK_PROVIDER, UINT64_MAX, LEVEL_VERBOSE};
    /* Its counters would change the interval for the program's own monitoring, so its events are
     * counted instead. */
    if (watch & WATCH_REQUESTS)
        providers[count++] = (EventProvider){HOSTING_PROVIDER, 0, LEVEL_INFORMATIONAL};
    if (count == 0)
        return;
    HResult result = clr_start_event_session(agent.info, count, providers, false, &session.id);
    if (clr_failed(result)) {
        session.id = 0;
        channel_note("the runtime refused an event session (0x%08x), so its code has no names",
                     result);
    }
}

static void change_run(void)
{
    if (session.state == STARTING)
        session_start(session.watch);
    pthread_mutex_lock(&session.lock);
    if (!session.is_wanted) {
        session.state = STOPPING;
        pthread_mutex_unlock(&session.lock);
        if (session.id && !agent.shut_down)
            clr_stop_event_session(agent.info, session.id);
        pthread_mutex_lock(&session.lock);
        session.id = 0;
    }
    session.state = SETTLED;
    pthread_cond_broadcast(&session.changed);
    pthread_mutex_unlock(&session.lock);
}

/* These two are called under the lock. */
static void change_await(void)
{
    while (session.state != SETTLED)
        pthread_cond_wait(&session.changed, &session.lock);
}

static void change_begin(void)
{
    pthread_t changer;
    session.state = session.is_wanted ? STARTING : STOPPING;
    if (host_thread_start(&changer, change_run)) {
        pthread_detach(changer);
        return;
    }
    session.state = SETTLED;
    channel_note("the agent could not start a thread, so it misses the runtime's events");
}

/* The runtime's own events flow before any callback has run. The first callback does much managed
 * work, which takes many seconds in a process that is collecting nearly all the time. A session
 * that is still at that is taken over, and any other ends first, or events would come twice. */
void events_start(void)
{
    if (!agent.attached) {
        session_start(agent.watch);
        return;
    }
    pthread_mutex_lock(&session.lock);
    bool takes_over = session.state == STARTING && session.watch == agent.watch;
    if (!takes_over)
        change_await();
    session.is_wanted = true;
    if (!takes_over) {
        session.watch = agent.watch;
        change_begin();
    }
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += START_MS * (long)NS_PER_MS;
    limit = (struct timespec){limit.tv_sec + limit.tv_nsec / (long)NS_PER_SECOND,
                              limit.tv_nsec % (long)NS_PER_SECOND};
    if (agent.watch & WATCH_REQUESTS)
        change_await();
    else if (session.state != SETTLED)
        pthread_cond_timedwait(&session.changed, &session.lock, &limit);
    pthread_mutex_unlock(&session.lock);
}

void events_stop(void)
{
    pthread_mutex_lock(&session.lock);
    session.is_wanted = false;
    if (session.state == SETTLED && session.id)
        change_begin();
    pthread_mutex_unlock(&session.lock);
}

static atomic_bool bursting;

static void burst_run(void)
{
    const EventProvider provider = {RUNTIME_PROVIDER, KEYWORD_GC, LEVEL_VERBOSE};
    uint64_t burst = 0;
    if (clr_start_event_session(agent.info, 1, &provider, false, &burst) == S_OK) {
        poll(NULL, 0, BURST_MS);
        if (!agent.shut_down)
            clr_stop_event_session(agent.info, burst);
    }
    bursting = false;
}

void events_start_allocation_burst(void)
{
    pthread_t thread;
    if (atomic_exchange(&bursting, true))
        return;
    if (host_thread_start(&thread, burst_run))
        pthread_detach(thread);
    else
        bursting = false;
}

static void iteration_deliver(uint32_t event_id, Cursor payload)
{
    Message message = {.type = MESSAGE_ITERATION, .time_ns = clock_now_ns()};
    WRITER_AUTO(name);
    if (!iteration_event_parse(event_id, payload, &message.iteration, &name))
        return;
    /* Sending wakes the command, which must not compete with the iteration that follows. */
    if (message.iteration.begins && message.iteration.stage != ITERATION_BENCHMARK)
        channel_queue(&message);
    else
        channel_send(&message);
}

#define PROVIDER_IS(name, literal) (memcmp(name, literal, sizeof(literal)) == 0)

void events_deliver(uintptr_t provider, uint32_t event_id, Cursor payload)
{
    Utf16 name[MAX_PROVIDER_NAME] = {0};
    uint32_t length = 0;
    if (clr_failed(
            clr_get_event_provider_info(agent.info, provider, MAX_PROVIDER_NAME, &length, name)))
        return;
    if (PROVIDER_IS(name, RUNTIME_PROVIDER)) {
        if (event_id == EVENT_METHOD_LOAD)
            code_take_method(payload);
        else if (event_id == EVENT_IL_MAP)
            code_take_il_map(payload);
        else if (event_id == EVENT_METHOD_UNLOAD)
            code_take_unload(payload);
        else if (event_id == EVENT_CONTENTION_STOP)
            incidents_take_wait(payload);
        else if (event_id == EVENT_ALLOCATION_TICK)
            incidents_take_allocation(payload);
    } else if (PROVIDER_IS(name, PRIVATE_PROVIDER)) {
        if (event_id == EVENT_INLINE_TREE)
            code_take_inline_chunk(payload);
    } else if (PROVIDER_IS(name, BENCHMARK_PROVIDER)) {
        iteration_deliver(event_id, payload);
    } else if (PROVIDER_IS(name, HOSTING_PROVIDER) && event_id == EVENT_REQUEST_STOP) {
        meter_take_request();
    }
}
