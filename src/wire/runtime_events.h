/* The payloads of the runtime's EventPipe events that the agent reads, after ClrEtwAll.man in
 * dotnet/runtime, turned into the arrays of messages.h. Parsed events point into the payload. */
#pragma once

#include "wire/messages.h"

#define RUNDOWN_PROVIDER_NAME "Microsoft-Windows-DotNETRuntimeRundown"

enum {
    EVENT_ALLOCATION_TICK = 10,
    EVENT_CONTENTION_STOP = 91,
    EVENT_METHOD_LOAD = 143,
    EVENT_METHOD_UNLOAD = 144,
    EVENT_IL_MAP = 190,
    EVENT_RUNDOWN_METHOD = 144,
    EVENT_RUNDOWN_IL_MAP = 150,
    EVENT_INLINE_TREE = 189, /* Of the private provider. */
};

typedef struct {
    uint64_t method, module, address;
    uint32_t size, token;
    bool is_dynamic, is_generic, is_jitted, is_helper;
    Tier tier;
    Cursor type_name, name; /* UTF-16 */
} MethodEvent;

bool method_event_parse(Cursor payload, MethodEvent *event);

/* Replaces `mappings` with a sorted array of IlMapping. */
bool il_map_event_parse(Cursor payload, uint64_t *method, Writer *mappings);

/* An inline tree comes in pieces. */
typedef struct {
    uint64_t method;
    uint32_t index;
    bool is_last;
    Cursor data;
} InlineChunk;

bool inline_chunk_parse(Cursor payload, InlineChunk *chunk);

/* Turns the joined pieces into arrays of InlineNode and InlineMapping, which are left empty on
 * failure. Without `trust_call_sites`, those become IL_OFFSET_NONE. */
bool inline_tree_parse(Cursor data, bool trust_call_sites, Writer *nodes, Writer *mappings);

/* The object with which another 100 KB or so had been allocated. */
typedef struct {
    Cursor type_name; /* UTF-16 */
    uint64_t size;
} AllocationEvent;

bool allocation_event_parse(Cursor payload, AllocationEvent *event);

/* False too for one of the runtime's own locks. */
bool contention_event_parse(Cursor payload, uint64_t *wait_ns);

/* An event of BenchmarkDotNet.EngineEventSource. The benchmark's name is kept in `name`. */
bool iteration_event_parse(uint32_t event_id, Cursor payload, IterationMessage *iteration,
                           Writer *name);
