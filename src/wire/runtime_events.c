/* The runtime's maps come unsorted, and its inline tree as first-child and next-sibling links in
 * no promised order. Both are put in order here, so that no reader has to distrust them. */
#include "wire/runtime_events.h"

#include <stdlib.h>

enum {
    METHOD_DYNAMIC = 0x1,
    METHOD_GENERIC = 0x2 | 0x4,
    METHOD_JITTED = 0x8,
    METHOD_HELPER = 0x10,
    METHOD_TIER_SHIFT = 7,
    METHOD_TIER_MASK = 0x7,
};

bool method_event_parse(Cursor payload, MethodEvent *event)
{
    static const Tier tiers[METHOD_TIER_MASK + 1] = {
        TIER_UNKNOWN, TIER_MIN_OPTS, TIER_FULL_OPTS,      TIER_0,
        TIER_1,       TIER_OSR,      TIER_0_INSTRUMENTED, TIER_1_INSTRUMENTED,
    };
    event->method = cursor_u64(&payload);
    event->module = cursor_u64(&payload);
    event->address = cursor_u64(&payload);
    event->size = cursor_u32(&payload);
    event->token = cursor_u32(&payload);
    uint32_t flags = cursor_u32(&payload);
    event->is_dynamic = flags & METHOD_DYNAMIC;
    event->is_generic = flags & METHOD_GENERIC;
    event->is_jitted = flags & METHOD_JITTED;
    event->is_helper = flags & METHOD_HELPER;
    event->tier = tiers[flags >> METHOD_TIER_SHIFT & METHOD_TIER_MASK];
    event->type_name = cursor_utf16(&payload);
    event->name = cursor_utf16(&payload);
    return !payload.failed && event->address <= UINT64_MAX - event->size;
}

/* Orders entries by native offset, and those at one offset as the JIT reported them: the last of
 * them is the one that produced code. */
typedef struct {
    InlineMapping mapping;
    uint32_t position;
} RankedMapping;

static int ranked_compare(const void *left, const void *right)
{
    const RankedMapping *a = left, *b = right;
    if (a->mapping.native_offset != b->mapping.native_offset)
        return a->mapping.native_offset < b->mapping.native_offset ? -1 : 1;
    return a->position < b->position ? -1 : a->position > b->position;
}

static void ranked_add(Writer *ranked, InlineMapping mapping)
{
    RankedMapping entry = {mapping, (uint32_t)(ranked->size / sizeof entry)};
    writer_bytes(ranked, &entry, sizeof entry);
}

/* An IlMapping is the start of an InlineMapping, so `entry_size` picks which is written. */
static bool ranked_write(Writer *ranked, size_t entry_size, Writer *out)
{
    RankedMapping *entries = (RankedMapping *)ranked->data;
    size_t count = ranked->size / sizeof *entries;
    if (count > 0)
        qsort(entries, count, sizeof *entries, ranked_compare);
    for (size_t i = 0; i < count; i++)
        writer_bytes(out, &entries[i].mapping, entry_size);
    return !ranked->failed && !out->failed;
}

bool il_map_event_parse(Cursor payload, uint64_t *method, Writer *mappings)
{
    writer_reset(mappings);
    *method = cursor_u64(&payload);
    cursor_u64(&payload); /* The code version. */
    cursor_u8(&payload);  /* Hot or cold: code is never split. */
    uint16_t count = cursor_u16(&payload);
    Cursor il_offsets = cursor_take(&payload, count * sizeof(int32_t));
    Cursor native_offsets = cursor_take(&payload, count * sizeof(uint32_t));
    if (payload.failed)
        return false;
    WRITER_AUTO(ranked);
    for (uint16_t i = 0; i < count; i++)
        ranked_add(&ranked, (InlineMapping){.native_offset = cursor_u32(&native_offsets),
                                            .il_offset = cursor_i32(&il_offsets)});
    return ranked_write(&ranked, sizeof(IlMapping), mappings);
}

bool inline_chunk_parse(Cursor payload, InlineChunk *chunk)
{
    const uint32_t last_chunk = UINT32_C(1) << 31;
    cursor_u16(&payload); /* The runtime's instance. */
    chunk->method = cursor_u64(&payload);
    cursor_u64(&payload); /* The code version. */
    cursor_u64(&payload); /* The IL version. */
    uint32_t index = cursor_u32(&payload);
    chunk->index = index & ~last_chunk;
    chunk->is_last = index & last_chunk;
    chunk->data = cursor_take(&payload, cursor_u32(&payload));
    return !payload.failed;
}

/* As in the event. Node 0 is the root, so 0 also stands for "no link". */
typedef struct __attribute__((packed)) {
    uint64_t method;
    int32_t call_il_offset;
    uint32_t child, sibling;
} LinkedNode;

typedef struct __attribute__((packed)) {
    int32_t il_offset;
    uint32_t node, native_offset;
    uint8_t source;
} LinkedMapping;

/* Writes the nodes breadth first. `position[i]` becomes one more than node i's new index. */
static bool nodes_write(const LinkedNode *linked, uint32_t count, bool trust_call_sites,
                        uint32_t *position, Writer *out)
{
    uint32_t *order = calloc(count, sizeof *order);
    bool valid = order != NULL;
    uint32_t written = position[0] = 1;
    writer_bytes(out, &(InlineNode){linked[0].method, 0, IL_OFFSET_NONE}, sizeof(InlineNode));
    for (uint32_t parent = 0; valid && parent < written; parent++) {
        for (uint32_t i = linked[order[parent]].child; i != 0; i = linked[i].sibling) {
            valid = i < count && !position[i];
            if (!valid)
                break;
            order[written] = i;
            position[i] = ++written;
            InlineNode node = {linked[i].method, parent,
                               trust_call_sites ? linked[i].call_il_offset : IL_OFFSET_NONE};
            writer_bytes(out, &node, sizeof node);
        }
    }
    free(order);
    return valid && !out->failed;
}

bool inline_tree_parse(Cursor data, bool trust_call_sites, Writer *nodes, Writer *mappings)
{
    writer_reset(nodes);
    writer_reset(mappings);
    uint32_t node_count = cursor_u32(&data);
    uint32_t mapping_count = cursor_u32(&data);
    const LinkedNode *linked = cursor_array(&data, node_count, sizeof *linked);
    const LinkedMapping *entries = cursor_array(&data, mapping_count, sizeof *entries);
    if (data.failed || node_count == 0)
        return false;
    uint32_t *position = calloc(node_count, sizeof *position);
    bool valid = position && nodes_write(linked, node_count, trust_call_sites, position, nodes);
    WRITER_AUTO(ranked);
    for (uint32_t i = 0; valid && i < mapping_count; i++)
        if (entries[i].node < node_count && position[entries[i].node])
            ranked_add(&ranked, (InlineMapping){entries[i].native_offset, entries[i].il_offset,
                                                position[entries[i].node] - 1});
    free(position);
    if (valid && ranked_write(&ranked, sizeof(InlineMapping), mappings))
        return true;
    writer_reset(nodes);
    writer_reset(mappings);
    return false;
}

/* The events are numbered from 1 in pairs, start then stop, in the order of IterationStage. */
bool iteration_event_parse(uint32_t event_id, Cursor payload, IterationMessage *iteration,
                           Writer *name)
{
    if (event_id < 1 || (event_id - 1) / 2 > ITERATION_WORKLOAD_ACTUAL)
        return false;
    *iteration = (IterationMessage){.stage = (event_id - 1) / 2, .begins = event_id % 2};
    if (iteration->stage == ITERATION_BENCHMARK)
        writer_from_utf16(name, cursor_utf16(&payload));
    else
        iteration->operations = cursor_u64(&payload);
    iteration->benchmark = writer_as_text(name);
    return !payload.failed;
}

bool allocation_event_parse(Cursor payload, AllocationEvent *event)
{
    cursor_u32(&payload); /* The bytes since the last one. */
    cursor_u32(&payload); /* The kind of heap. */
    cursor_u16(&payload); /* The runtime's instance. */
    cursor_u64(&payload); /* Those bytes again. */
    cursor_u64(&payload); /* The type's id. */
    event->type_name = cursor_utf16(&payload);
    cursor_u32(&payload); /* The heap's number. */
    cursor_u64(&payload); /* The object's address. */
    event->size = cursor_u64(&payload);
    return !payload.failed;
}

bool contention_event_parse(Cursor payload, uint64_t *wait_ns)
{
    bool is_native = cursor_u8(&payload) != 0;
    cursor_u16(&payload); /* The runtime's instance. */
    double duration = cursor_f64(&payload);
    bool is_valid = !payload.failed && !is_native && duration >= 0 && duration < (double)INT64_MAX;
    *wait_ns = is_valid ? (uint64_t)duration : 0;
    return is_valid;
}
