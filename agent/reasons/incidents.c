#include "reasons/incidents.h"

#include "agent.h"
#include "events.h"
#include "host/clock.h"
#include "names.h"
#include "wire/runtime_events.h"

enum {
    MANY_THROWS = 8, /* in one step */
    THROWS_REST_MS = 200,
    LEAST_BURST_GAP_MS = 250,
    BURST_GAP_DIVISOR = 4, /* of the conversation's age, so that an hour has some forty bursts */
};

/* One is told for each interval, and up to `ahead` may be told early. */
static const struct {
    uint64_t interval_ns, ahead;
} PACES[INCIDENT_KIND_COUNT] = {
    [INCIDENT_THROW] = {20 * NS_PER_MS, 8},
    [INCIDENT_WAIT] = {20 * NS_PER_MS, 8},
    [INCIDENT_ALLOCATION] = {NS_PER_MS / 4, 1},
};

/* What has happened since one of its kind was last told. */
typedef struct {
    _Atomic uint64_t due_ns, count, wait_ns;
} Untold;

static struct {
    Untold untold[INCIDENT_KIND_COUNT];
    atomic_uint throws;       /* in this step */
    atomic_uint throw_weight; /* how many each stands for, after a rest */
    atomic_bool collected;
    /* The worker's. */
    bool resting;
    uint64_t began_ns, step_ns, former_step_ns, burst_ns;
} incidents;

static bool incident_is_due(IncidentKind kind, uint64_t count, uint64_t wait_ns)
{
    Untold *untold = &incidents.untold[kind];
    untold->count += count;
    untold->wait_ns += wait_ns;
    uint64_t now = clock_now_ns(), due = untold->due_ns, interval = PACES[kind].interval_ns;
    return agent.watch & WATCH_REASONS && due <= now + PACES[kind].ahead * interval &&
           atomic_compare_exchange_strong(&untold->due_ns, &due,
                                          (due > now ? due : now) + interval);
}

typedef struct {
    uint32_t count;
    uint64_t frames[INCIDENT_MAX_FRAMES];
} Stack;

static HResult frame_take(FunctionId function, uintptr_t address, uintptr_t frame,
                          uint32_t context_size, const uint8_t *context, void *data)
{
    (void)frame, (void)context_size, (void)context;
    Stack *stack = data;
    if (function)
        stack->frames[stack->count++] = address;
    return stack->count < INCIDENT_MAX_FRAMES ? S_OK : E_FAIL;
}

static void incident_tell(IncidentKind kind, const char *type, uint64_t size)
{
    Stack stack = {0};
    clr_do_stack_snapshot(agent.info, 0, frame_take, 0, &stack, NULL, 0);
    Untold *untold = &incidents.untold[kind];
    uint64_t wait_ns = atomic_exchange(&untold->wait_ns, 0);
    channel_queue(&(Message){.type = MESSAGE_INCIDENT,
                             .time_ns = clock_now_ns(),
                             .incident = {kind, atomic_exchange(&untold->count, 0),
                                          kind == INCIDENT_WAIT ? wait_ns : size, type, stack.count,
                                          stack.frames}});
}

void incidents_take_throw(ObjectId exception)
{
    ClassId type = 0;
    incidents.throws++;
    if (!incident_is_due(INCIDENT_THROW, incidents.throw_weight, 0) ||
        clr_get_class_from_object(agent.info, exception, &type) != S_OK)
        return;
    WRITER_AUTO(name);
    name_type(&name, type);
    incident_tell(INCIDENT_THROW, writer_as_text(&name), 0);
}

void incidents_take_wait(Cursor payload)
{
    uint64_t wait_ns = 0;
    if (contention_event_parse(payload, &wait_ns) && incident_is_due(INCIDENT_WAIT, 1, wait_ns))
        incident_tell(INCIDENT_WAIT, "", 0);
}

/* The object is not yet whole, so the runtime is asked nothing about it. */
void incidents_take_allocation(Cursor payload)
{
    AllocationEvent event;
    if (!allocation_event_parse(payload, &event) || !incident_is_due(INCIDENT_ALLOCATION, 1, 0))
        return;
    WRITER_AUTO(type);
    writer_from_utf16(&type, event.type_name);
    WRITER_AUTO(name);
    name_respell(&name, writer_as_text(&type), true);
    incident_tell(INCIDENT_ALLOCATION, writer_as_text(&name), event.size);
}

void incidents_take_collection(void)
{
    incidents.collected = true;
}

void incidents_begin(void)
{
    for (int kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
        incidents.untold[kind].count = incidents.untold[kind].wait_ns = 0;
    incidents.throws = 0;
    incidents.throw_weight = 1;
    incidents.resting = false;
    incidents.began_ns = incidents.step_ns = incidents.burst_ns = clock_now_ns();
}

static void allocations_step(uint64_t now)
{
    uint64_t gap = now - incidents.burst_ns;
    if (gap >= LEAST_BURST_GAP_MS * NS_PER_MS &&
        gap >= (now - incidents.began_ns) / BURST_GAP_DIVISOR &&
        atomic_exchange(&incidents.collected, false)) {
        incidents.burst_ns = now;
        events_start_allocation_burst();
    }
}

bool incidents_step(void)
{
    uint64_t now = clock_now_ns();
    uint64_t length_ms = incidents.resting ? THROWS_REST_MS : INCIDENTS_STEP_MS;
    if (!(agent.watch & WATCH_REASONS) || agent.shut_down)
        return false;
    allocations_step(now);
    uint64_t length_ns = now - incidents.step_ns;
    if (length_ns < length_ms * NS_PER_MS)
        return false;
    channel_flush();
    bool was_resting = incidents.resting;
    if (was_resting)
        incidents.throw_weight =
            1 + (unsigned)(length_ns / (incidents.step_ns - incidents.former_step_ns));
    else
        incidents.throw_weight = 1;
    incidents.resting = atomic_exchange(&incidents.throws, 0) >= MANY_THROWS && !was_resting;
    incidents.former_step_ns = incidents.step_ns;
    incidents.step_ns = now;
    return incidents.resting != was_resting;
}

bool incidents_want_exceptions(void)
{
    return agent.watch & WATCH_REASONS && !incidents.resting;
}
