/* A profile that is only written to a file keeps no code, so the JIT's is kept here, bare. */
#include "record/code_map.h"

typedef struct {
    CodeBytes code;
    uint64_t method;
} Body;

struct CodeMap {
    Symbolizer *symbolizer;
    GHashTable *processes; /* pid -> RangeIndex of Body */
    GPtrArray *bodies;     /* those Bodies */
};

static void body_free(void *body)
{
    g_free((void *)((Body *)body)->code.bytes);
    g_free(body);
}

CodeMap *code_map_new(Symbolizer *symbolizer)
{
    CodeMap *map = g_new(CodeMap, 1);
    *map = (CodeMap){symbolizer,
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)range_index_free),
                     g_ptr_array_new_with_free_func(body_free)};
    return map;
}

void code_map_free(CodeMap *map)
{
    if (!map)
        return;
    g_hash_table_unref(map->processes);
    g_ptr_array_unref(map->bodies);
    g_free(map);
}

static Body *body_find(const CodeMap *map, uint32_t pid, uint64_t address, uint64_t time)
{
    const RangeIndex *bodies = g_hash_table_lookup(map->processes, GUINT_TO_POINTER(pid));
    return bodies ? range_index_find(bodies, address, time) : NULL;
}

static void body_add(CodeMap *map, uint32_t pid, const CodeMessage *code, uint64_t time)
{
    RangeIndex *bodies = g_hash_table_lookup(map->processes, GUINT_TO_POINTER(pid));
    if (!bodies)
        g_hash_table_insert(map->processes, GUINT_TO_POINTER(pid), bodies = range_index_new());
    const uint8_t *bytes =
        code->byte_count == code->size ? g_memdup2(code->bytes, code->size) : NULL;
    bool shares =
        code->tier == TIER_0 || code->tier == TIER_0_INSTRUMENTED || code->tier == TIER_OSR;
    Body *body = g_new(Body, 1);
    *body = (Body){{bytes, code->size, code->address}, shares ? code->method : 0};
    g_ptr_array_add(map->bodies, body);
    range_index_add(bodies, code->address, code->size, time, body);
}

void code_map_take(CodeMap *map, const Record *record)
{
    const Message *message = record->type == RECORD_AGENT ? record->agent : NULL;
    if (message && message->type == MESSAGE_CODE) {
        body_add(map, record->pid, &message->code, message->time_ns);
    } else if (message && message->type == MESSAGE_CODE_UNLOAD) {
        Body *body = body_find(map, record->pid, message->unload.id, message->time_ns);
        if (body)
            g_free((void *)g_steal_pointer(&body->code.bytes));
    }
}

Place code_map_find(CodeMap *map, const ProcessState *process, uint64_t address, uint64_t time)
{
    const Body *body = body_find(map, process->process.pid, address, time);
    if (body)
        return (Place){PLACE_MANAGED, body->code, body->method};
    FilePlace file = symbolizer_find(map->symbolizer, process, address, time);
    if (!file.image || file.image->kind == CODE_KERNEL)
        return (Place){PLACE_NOWHERE};
    const ImageSymbol *symbol = file.symbol;
    if (symbol && symbol->method->kind == CODE_MANAGED)
        return (Place){PLACE_MANAGED,
                       {symbol->bytes, symbol->size, address - (file.offset - symbol->offset)}};
    bool stub = file.image->kind == CODE_UNKNOWN || file.image->kind == CODE_MANAGED ||
                (symbol && symbol->method->kind == CODE_STUB);
    return (Place){stub ? PLACE_STUB : PLACE_NATIVE, .frames = file.frames, .offset = file.offset};
}
