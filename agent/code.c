/* A compilation may run managed code that compiles other methods, but only before its own events,
 * which come together at its end. So one pending record for each thread is enough. */
#include "code.h"

#include "agent.h"
#include "describe.h"
#include "host/clock.h"
#include "jit/trees.h"
#include "reasons/compilation.h"
#include "references.h"
#include "renew/compile.h"

typedef struct {
    uint64_t time_ns;
    Writer method_event;
    uint64_t il_map_method;
    Writer il_map;
    uint64_t tree_method; /* Set once the last chunk has come. */
    Writer tree;
} PendingCode;

static _Thread_local PendingCode pending;

static void pending_clear(void)
{
    writer_clear(&pending.method_event);
    writer_clear(&pending.il_map);
    writer_clear(&pending.tree);
    pending = (PendingCode){0};
}

static bool wants_detail(void)
{
    return agent.watch & WATCH_DETAIL;
}

static void stub_send(const MethodEvent *event, uint64_t time_ns)
{
    WRITER_AUTO(name);
    writer_from_utf16(&name, event->name);
    channel_queue(
        &(Message){.type = MESSAGE_SYMBOL,
                   .time_ns = time_ns,
                   .symbol = {event->address, event->size, SYMBOL_STUB, 0, writer_as_text(&name)}});
}

void code_take_method(Cursor payload)
{
    MethodEvent event;
    if (!method_event_parse(payload, &event))
        return;
    if (event.is_helper) {
        stub_send(&event, clock_now_ns());
    } else if (event.is_jitted) {
        pending_clear();
        pending.time_ns = clock_now_ns();
        writer_bytes(&pending.method_event, payload.data, payload.size);
    }
}

void code_take_il_map(Cursor payload)
{
    if (wants_detail() && !il_map_event_parse(payload, &pending.il_map_method, &pending.il_map))
        pending.il_map_method = 0;
}

void code_take_inline_chunk(Cursor payload)
{
    InlineChunk chunk;
    if (!inline_chunk_parse(payload, &chunk))
        return;
    if (chunk.index == 0)
        writer_reset(&pending.tree);
    writer_bytes(&pending.tree, chunk.data.data, chunk.data.size);
    pending.tree_method = chunk.is_last && !pending.tree.failed ? chunk.method : 0;
}

/* .NET 10 fills the call sites of the inline tree with whatever was in memory. */
static bool call_sites_are_reliable(void)
{
    return agent.runtime_major < 10;
}

static void code_add_tree(CodeMessage *code, Writer *nodes, Writer *mappings)
{
    if (pending.tree_method != code->method ||
        !inline_tree_parse(cursor_make(pending.tree.data, pending.tree.size),
                           call_sites_are_reliable(), nodes, mappings))
        return;
    code->nodes = (const InlineNode *)nodes->data;
    code->node_count = (uint32_t)(nodes->size / sizeof(InlineNode));
    code->inline_map = (const InlineMapping *)mappings->data;
    code->inline_count = (uint32_t)(mappings->size / sizeof(InlineMapping));
    for (uint32_t i = 1; i < code->node_count; i++) {
        FunctionId inlinee = code->nodes[i].method;
        if (!describe_method(inlinee))
            channel_queue(&(Message){.type = MESSAGE_METHOD,
                                     .method = {.id = inlinee, .name = "runtime stub"}});
    }
}

static Message code_begin(const MethodEvent *event, uint64_t time_ns)
{
    return (Message){.type = MESSAGE_CODE,
                     .time_ns = time_ns,
                     .code = {.method = event->method,
                              .address = event->address,
                              .size = event->size,
                              .tier = event->tier}};
}

static void code_add_il_map(CodeMessage *code)
{
    if (pending.il_map_method != code->method)
        return;
    code->il_map = (const IlMapping *)pending.il_map.data;
    code->il_count = (uint32_t)(pending.il_map.size / sizeof(IlMapping));
}

static void compiled_code_send(const MethodEvent *event, uint64_t rejit_id)
{
    Message message = code_begin(event, pending.time_ns);
    CodeMessage *code = &message.code;
    code->rejit_id = rejit_id;
    renew_amend_code(code);
    if (event->is_dynamic || !describe_method(event->method)) {
        describe_module(event->module, 0);
        describe_method_from_event(event);
    }
    WRITER_AUTO(nodes);
    WRITER_AUTO(mappings);
    if (wants_detail()) {
        code->bytes = (const uint8_t *)(uintptr_t)code->address;
        code->byte_count = code->size;
        references_describe(code);
        code_add_tree(code, &nodes, &mappings);
        code_add_il_map(code);
    }
    if (agent.attached)
        channel_tell_once(TOLD_CODE, code->address, NULL);
    channel_queue(&message);
    compilation_end(code->method, code->address);
    channel_flush();
}

void code_finish(FunctionId function, uint64_t rejit_id)
{
    if (jit_trees_take(function, &pending.tree))
        pending.tree_method = function;
    MethodEvent event;
    Cursor payload = cursor_make(pending.method_event.data, pending.method_event.size);
    if (method_event_parse(payload, &event) && event.method == function)
        compiled_code_send(&event, rejit_id);
    else
        compilation_end(function, 0);
    pending_clear();
}

/* The listing is a moment old. Since then a dynamic method may have been collected, and an
 * instantiation may have gone with the module of one of its arguments. */
static bool existing_code_is_alive(const MethodEvent *event, uintptr_t *rejit_id)
{
    FunctionId function = 0;
    return !event->is_dynamic && !(event->is_generic && agent.saw_unload) &&
           clr_get_function_from_ip3(agent.info, event->address, &function, rejit_id) == S_OK &&
           function == event->method;
}

void code_describe_existing(const ExistingMessage *existing)
{
    MethodEvent event;
    if (!method_event_parse(cursor_make(existing->method, existing->method_size), &event))
        return;
    if (event.is_helper) {
        stub_send(&event, 0);
        return;
    }
    if (!channel_has_told(TOLD_MODULE, event.module) || channel_has_told(TOLD_CODE, event.address))
        return;
    Message message = code_begin(&event, 0);
    CodeMessage *code = &message.code;
    if (renew_has_outdated(event.method, event.address) &&
        channel_has_told(TOLD_METHOD, event.method)) {
        channel_tell_once(TOLD_CODE, code->address, &message);
        return;
    }
    uintptr_t rejit_id = 0;
    bool is_alive = existing_code_is_alive(&event, &rejit_id);
    if (!is_alive || !describe_method(event.method))
        describe_method_from_event(&event);
    code->rejit_id = rejit_id;
    renew_amend_code(code);
    WRITER_AUTO(bytes);
    if (wants_detail() && writer_extend(&bytes, code->size) &&
        memory_read(code->address, bytes.data, code->size)) {
        code->bytes = bytes.data;
        code->byte_count = code->size;
    }
    if (is_alive && !(agent.watch & WATCH_SPARING))
        references_describe(code);
    code_take_il_map(cursor_make(existing->il_map, existing->il_map_size));
    code_add_il_map(code);
    channel_tell_once(TOLD_CODE, code->address, &message);
    pending_clear();
}

void code_take_unload(Cursor payload)
{
    MethodEvent event;
    if (method_event_parse(payload, &event) && event.is_jitted)
        channel_send(&(Message){
            .type = MESSAGE_CODE_UNLOAD, .time_ns = clock_now_ns(), .unload = {event.address}});
}
