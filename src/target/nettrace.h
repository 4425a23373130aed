/* Reads the events out of a NetTrace stream of version 4 or 5, as a running process sends it. */
#pragma once

#include "wire/cursor.h"

typedef void (*NettraceVisitor)(uint32_t event_id, Cursor payload, void *data);

/* Visits one provider's events in order. False if the stream is damaged or cut short, after
 * visiting what came before. */
bool nettrace_read(Cursor stream, const char *provider, NettraceVisitor visit, void *data);
