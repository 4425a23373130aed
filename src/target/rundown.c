/* In a rundown each body's IL map comes just before the event that gives its address. */
#include "target/rundown.h"

#include "host/clock.h"
#include "target/diagnostics.h"
#include "target/nettrace.h"
#include "wire/runtime_events.h"

typedef struct {
    Writer *requests;
    Cursor il_map;
} Listing;

bool rundown_start(Rundown *rundown, pid_t pid, Message *note)
{
    rundown_clear(rundown);
    g_autoptr(GError) error = NULL;
    if (diagnostics_start_rundown(pid, &rundown->stream, &rundown->stopper, &error))
        return true;
    rundown_clear(rundown);
    rundown->failure =
        g_strconcat("code compiled before attaching has no names: ", error->message, NULL);
    *note = (Message){.type = MESSAGE_NOTE,
                      .time_ns = clock_now_ns(),
                      .note = {NOTE_LIMITED, 0, rundown->failure}};
    return false;
}

static void listing_add(uint32_t event_id, Cursor payload, void *data)
{
    Listing *listing = data;
    if (event_id == EVENT_RUNDOWN_IL_MAP)
        listing->il_map = payload;
    MethodEvent event;
    if (event_id != EVENT_RUNDOWN_METHOD || !method_event_parse(payload, &event))
        return;
    if (event.is_jitted || event.is_helper)
        message_encode(
            listing->requests,
            &(Message){.type = MESSAGE_EXISTING,
                       .existing = {(uint32_t)payload.size, (uint32_t)listing->il_map.size,
                                    payload.data, listing->il_map.data}});
    listing->il_map = cursor_make(NULL, 0);
}

void rundown_finish(Rundown *rundown, Writer *requests)
{
    Cursor all = cursor_make(rundown->stream.bytes.data, rundown->stream.bytes.size);
    nettrace_read(cursor_from(&all, rundown->stream.taken), RUNDOWN_PROVIDER_NAME, listing_add,
                  &(Listing){requests});
    rundown_clear(rundown);
}

void rundown_clear(Rundown *rundown)
{
    source_clear(&rundown->stream);
    source_clear(&rundown->stopper);
    g_clear_pointer(&rundown->failure, g_free);
}
