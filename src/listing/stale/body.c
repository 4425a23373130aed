#include "listing/stale/body.h"

#include "code/registers.h"

bool stale_body_read(StaleBody *body, const GArray *landings)
{
    const CodeVersion *code = body->code;
    const Disasm *disasm = body->disasm = disasm_new(code->bytes, code->size, code->start, NULL);
    if (!disasm)
        return false;
    body->addresses = registers_find_addresses(disasm);
    for (Landed landed = 0; landed < LANDED_COUNT; landed++) {
        body->counts[landed] = g_new0(uint64_t, disasm->instruction_count);
        body->blocks[landed] = g_new0(uint64_t, disasm->block_count);
    }
    for (guint i = 0; i < landings->len; i++) {
        Landing landing = g_array_index(landings, Landing, i);
        uint32_t index = disasm_find(disasm, landing.offset);
        if (index == DISASM_NONE)
            continue;
        body->counts[landing.landed][index]++;
        body->blocks[landing.landed][disasm->instructions[index].block]++;
        body->samples[landing.landed]++;
    }
    return true;
}

void stale_body_clear(StaleBody *body)
{
    disasm_free(body->disasm);
    g_free(body->addresses);
    for (Landed landed = 0; landed < LANDED_COUNT; landed++) {
        g_free(body->counts[landed]);
        g_free(body->blocks[landed]);
    }
}

bool *blocks_reached(const Disasm *disasm, uint32_t start, uint32_t barrier)
{
    bool *reached = g_new0(bool, disasm->block_count);
    g_autofree uint32_t *pending = g_new(uint32_t, disasm->block_count);
    uint32_t count = 0;
    if (start != barrier) {
        reached[start] = true;
        pending[count++] = start;
    }
    while (count > 0) {
        const Block *block = &disasm->blocks[pending[--count]];
        for (uint32_t edge = 0; edge < block->edge_count; edge++) {
            uint32_t next = disasm->edges[block->first_edge + edge];
            if (next != barrier && !reached[next]) {
                reached[next] = true;
                pending[count++] = next;
            }
        }
    }
    return reached;
}
