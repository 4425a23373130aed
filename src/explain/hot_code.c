#include "explain/hot_code.h"

#include "host/string_list.h"

/* Instructions that wait for a slow one finish together with it, and a sample falls after them
 * all. One that the CPU runs in several steps can also be interrupted itself. */
enum {
    SLOW_SKID = 3
};

static void body_search(Analysis *analysis, Body *body, void (*search)(const HotCode *code))
{
    const Disasm *disasm = body_disasm(analysis, body);
    if (!disasm)
        return;
    if (!body->transfers) {
        body->transfers = g_new(Transfer, disasm->instruction_count);
        for (uint32_t i = 0; i < disasm->instruction_count; i++)
            body->transfers[i] = transfer_decode(disasm, i);
    }
    g_autofree double *heat = g_new0(double, disasm->instruction_count + 1);
    for (guint i = 0; i < body->sites->len; i++) {
        const Site *site = body->sites->pdata[i];
        int instruction = site->is_call ? LISTING_NONE : site_instruction(analysis, site);
        if (instruction != LISTING_NONE)
            heat[instruction] += site->share;
    }
    search(&(HotCode){analysis, body, body->listing, disasm, (int)disasm->instruction_count,
                      body->transfers, heat});
}

void hot_code_each(Analysis *analysis, void (*search)(const HotCode *code))
{
    for (guint i = 0; i < analysis->bodies->len; i++) {
        Body *body = analysis->bodies->pdata[i];
        if (body->has_own && tier_is_optimised(body->code->tier) &&
            !analysis_is_slight(analysis, body->nearest))
            body_search(analysis, body, search);
    }
}

double hot_code_heat(const HotCode *code, int first, int last)
{
    double heat = 0;
    for (int i = MAX(first, 0); i <= MIN(last, code->count); i++)
        heat += code->heat[i];
    return heat;
}

uint32_t hot_code_loop(const HotCode *code, int instruction)
{
    return code->disasm->blocks[code->disasm->instructions[instruction].block].loop;
}

double hot_code_loop_heat(const HotCode *code, uint32_t loop)
{
    double heat = 0;
    for (int i = 0; i < code->count; i++)
        heat += hot_code_loop(code, i) == loop ? code->heat[i] : 0;
    return heat;
}

bool hot_code_may_stall(const HotCode *code, int instruction)
{
    if (instruction < 0)
        return false;
    const Instruction *decoded = &code->disasm->instructions[instruction];
    return decoded->flow == FLOW_CALL || (decoded->loads && !decoded->on_stack) ||
           decoded->work == WORK_SLOW || decoded->work == WORK_FLOAT ||
           decoded->work == WORK_FLOAT_DIVIDE ||
           code->transfers[instruction].kind == TRANSFER_DIVIDE;
}

bool hot_code_calls(const HotCode *code, int instruction, const char *const *patterns)
{
    const ListingInstruction *listed = listing_instruction(code->listing, instruction);
    return listed->is_call && listed->target && !listed->inferred &&
           string_matches_any(listed->target, patterns);
}

int hot_code_writer(const HotCode *code, int instruction, Location location)
{
    int first = (int)code->disasm->blocks[code->disasm->instructions[instruction].block].first;
    for (int i = instruction - 1; i >= first; i--)
        if (transfer_clobbers(&code->transfers[i], location))
            return i;
    return LISTING_NONE;
}

bool hot_code_is_invariant(const HotCode *code, uint32_t loop, Location location)
{
    for (int i = 0; i < code->count; i++)
        if (transfer_clobbers(&code->transfers[i], location) &&
            disasm_loop_contains(code->disasm, loop, code->disasm->instructions[i].block))
            return false;
    return true;
}

int64_t hot_code_argument(const HotCode *code, int call, unsigned position)
{
    int writer = hot_code_writer(code, call, transfer_argument(position));
    const Transfer *transfer = writer == LISTING_NONE ? NULL : &code->transfers[writer];
    return transfer && transfer->kind == TRANSFER_MOVE && transfer->from.kind == LOCATION_CONSTANT
               ? transfer->from.number
               : 0;
}

const Site *hot_code_call_site(const HotCode *code, int call)
{
    for (guint i = 0; i < code->body->sites->len; i++) {
        const Site *site = code->body->sites->pdata[i];
        if (site->is_call && site_instruction(code->analysis, site) == call)
            return site;
    }
    return NULL;
}

void hot_code_charge(const HotCode *code, const Cause *cause, int instruction, int blamed)
{
    if (!body_is_own_at(code->analysis, code->body, blamed))
        return;
    const Site *call = code->disasm->instructions[instruction].flow == FLOW_CALL
                           ? hot_code_call_site(code, instruction)
                           : NULL;
    if (call)
        charge_site(code->analysis, cause, call, blamed, 1);
    const Instruction *decoded = &code->disasm->instructions[instruction];
    bool is_slow =
        decoded->work == WORK_SLOW || code->transfers[instruction].kind == TRANSFER_DIVIDE;
    int first = instruction + 1, last = first;
    if (is_slow && !hot_code_may_stall(code, instruction - 1))
        first = instruction;
    while (is_slow && last < MIN(instruction + SLOW_SKID, code->count - 1) &&
           decoded[last + 1 - instruction].block == decoded->block &&
           !hot_code_may_stall(code, last))
        last++;
    if (hot_code_heat(code, first, last) > 0)
        charge_samples(code->analysis, cause, code->body, first, last, blamed, 1);
}

bool hot_code_is_users(const HotCode *code, int instruction, const char *const *inlinees)
{
    const Method *method = body_method_at(code->analysis, code->body, instruction);
    if (!method || !body_is_own_at(code->analysis, code->body, instruction))
        return false;
    return method == code->body->code->method ||
           ownership_includes(code->analysis->ownership, method) ||
           (inlinees && string_matches_any(method->name, inlinees));
}
