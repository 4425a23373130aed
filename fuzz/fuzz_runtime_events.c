/* Reads a NetTrace stream, and gives its events, and the input itself, to each parser of runtime
 * events. What those produce must make a message that the command accepts. */
#include <stdlib.h>

#include "target/nettrace.h"
#include "wire/runtime_events.h"

static void code_check(const CodeMessage *code)
{
    WRITER_AUTO(frame);
    Message message = {.type = MESSAGE_CODE, .code = *code};
    message_encode(&frame, &message);
    Cursor in = cursor_make(frame.data, frame.size);
    if (message_decode(&in, &message) != DECODE_OK)
        abort();
}

static void payload_parse(uint32_t event_id, Cursor payload, void *unused)
{
    (void)unused;
    WRITER_AUTO(text);
    IterationMessage iteration;
    iteration_event_parse(event_id % 20, payload, &iteration, &text);
    CodeMessage code = {0};
    MethodEvent event;
    if (method_event_parse(payload, &event)) {
        writer_from_utf16(&text, event.type_name);
        writer_from_utf16(&text, event.name);
        code = (CodeMessage){.address = event.address, .size = event.size, .tier = event.tier};
    }
    WRITER_AUTO(il_map);
    il_map_event_parse(payload, &code.method, &il_map);
    code.il_map = (const IlMapping *)il_map.data;
    code.il_count = (uint32_t)(il_map.size / sizeof(IlMapping));
    WRITER_AUTO(nodes);
    WRITER_AUTO(mappings);
    InlineChunk chunk;
    inline_tree_parse(inline_chunk_parse(payload, &chunk) ? chunk.data : payload, true, &nodes,
                      &mappings);
    code.nodes = (const InlineNode *)nodes.data;
    code.node_count = (uint32_t)(nodes.size / sizeof(InlineNode));
    code.inline_map = (const InlineMapping *)mappings.data;
    code.inline_count = (uint32_t)(mappings.size / sizeof(InlineMapping));
    code_check(&code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Cursor input = cursor_make(data, size);
    payload_parse((uint32_t)size, input, NULL);
    nettrace_read(input, "Microsoft-Windows-DotNETRuntime", payload_parse, NULL);
    nettrace_read(input, "Microsoft-Windows-DotNETRuntimePrivate", payload_parse, NULL);
    return 0;
}
