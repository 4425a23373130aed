/* A value that a hot loop carries from pass to pass in memory: it is read before it is written,
 * so each pass waits for the last one's store. A slot that is only read, or only used within a
 * pass, costs next to nothing and is left alone. */
#include "explain/hot_code.h"
#include "explain/kind.h"

enum {
    STRUCT_REACH = 32 /* how far below a field the address of its struct may lie */
};

static const double LEAST_OF_LOOP = 0.10, LEAST_FOR_FIELD = 0.25;

static const char *const ENUMERATORS[] = {"*Enumerator*.MoveNext*", NULL};

/* The place in memory that an instruction in a loop uses, if that is the same on every pass. */
static Location fixed_slot(const HotCode *code, int index)
{
    const Transfer *transfer = &code->transfers[index];
    const Instruction *instruction = &code->disasm->instructions[index];
    Location slot = transfer->to.kind == LOCATION_REGISTER ? transfer->from : transfer->to;
    if (transfer->kind == TRANSFER_GROW_STACK || instruction->work == WORK_SLOW)
        return (Location){0};
    if (slot.kind == LOCATION_DATA)
        return (Location){LOCATION_DATA, (int64_t)instruction->memory};
    if (slot.kind != LOCATION_FIELD)
        return slot.kind == LOCATION_STACK ? slot : (Location){0};
    const Location base = {LOCATION_REGISTER, slot.base};
    int writer = hot_code_writer(code, index, base);
    if (writer != LISTING_NONE && code->disasm->instructions[writer].constant)
        return (Location){LOCATION_DATA,
                          (int64_t)code->disasm->instructions[writer].constant + slot.number};
    return writer == LISTING_NONE ? slot : (Location){0};
}

static bool accesses(const HotCode *code, int instruction, uint32_t loop, Location slot)
{
    return hot_code_loop(code, instruction) == loop &&
           location_equal(fixed_slot(code, instruction), slot);
}

/* Whether the stored value was computed, and not just fetched from elsewhere. */
static bool is_computed(const HotCode *code, int store)
{
    Location value = code->transfers[store].from;
    int writer = hot_code_writer(code, store, value);
    return writer == LISTING_NONE || code->transfers[writer].kind != TRANSFER_MOVE;
}

/* The first instruction that stores it, if a pass starts from the value that the last one left;
 * else LISTING_NONE. It is read before that store, or read back at the end for the next pass. */
static int carrying_store(const HotCode *code, uint32_t loop, Location slot)
{
    const Disasm *disasm = code->disasm;
    int store = LISTING_NONE;
    bool read_first = false, read_back = false;
    for (uint32_t rank = 0; rank < disasm->block_count; rank++) {
        const Block *block = &disasm->blocks[disasm->order[rank]];
        for (int i = (int)block->first;
             block->loop == loop && i < (int)(block->first + block->count); i++) {
            bool is_access = accesses(code, i, loop, slot);
            if (store != LISTING_NONE &&
                transfer_clobbers(&code->transfers[i], code->transfers[store].from))
                read_back = is_access && code->transfers[i].kind == TRANSFER_MOVE;
            if (store == LISTING_NONE && is_access) {
                read_first |= disasm->instructions[i].loads;
                store = disasm->instructions[i].stores ? i : LISTING_NONE;
            }
        }
    }
    return read_first || (read_back && is_computed(code, store)) ? store : LISTING_NONE;
}

static bool address_is_taken(const HotCode *code, Location slot, int64_t reach)
{
    for (int i = 0; i < code->count; i++) {
        const Transfer *transfer = &code->transfers[i];
        if (transfer->kind == TRANSFER_ADDRESS && transfer->from.kind == LOCATION_STACK &&
            listing_instruction(code->listing, i)->part == LISTING_BODY &&
            transfer->from.number <= slot.number && slot.number - transfer->from.number <= reach)
            return true;
    }
    return false;
}

static bool loop_calls(const HotCode *code, uint32_t loop)
{
    for (int i = 0; i < code->count; i++)
        if (code->disasm->instructions[i].flow == FLOW_CALL && hot_code_loop(code, i) == loop)
            return true;
    return false;
}

static bool has_handlers(const HotCode *code)
{
    MethodBody body = analysis_method_body(code->analysis, code->body->code->method);
    return body.has_catch || body.has_finally;
}

static void cause_explain(const HotCode *code, int store, Location slot, Cause *cause)
{
    Location value = code->transfers[store].from;
    bool is_float = value.kind == LOCATION_REGISTER && value.number >= FIRST_VECTOR_REGISTER;
    bool calls = loop_calls(code, hot_code_loop(code, store));
    const char *why = "the loop has more live values than the CPU has registers";
    cause->remedy = "Split the loop, or move it to a small method that has only what it needs.";
    if (slot.kind != LOCATION_STACK) {
        why =
            "it is a field, a ref, or a local that a lambda or an async method keeps in an object";
        cause->remedy = "Copy it to a plain local before the loop, and write it back afterwards.";
    } else if (address_is_taken(code, slot, 0) ||
               (!is_float && !has_handlers(code) && address_is_taken(code, slot, STRUCT_REACH))) {
        why = "the method takes its address: it passes it by ref, out or in, calls a method on it "
              "that is not inlined, or lets a local function capture it";
        cause->remedy = "Let the loop work on a local of its own, and copy that to the one that is "
                        "passed on.";
    } else if (is_float && calls) {
        why = "it is a floating-point or vector value, and no register keeps those across the call "
              "in the loop";
        cause->remedy =
            "Move the call out of the loop, even if it is seldom made, or get it inlined.";
    } else if (has_handlers(code)) {
        why = "it is live across a try, using, lock or foreach with a finally";
        cause->remedy = "Move the loop to a method of its own that has no try.";
    } else if (calls) {
        why = "only five registers keep their values across the call in the loop";
        cause->remedy = "Move the call out of the loop, or keep fewer values live across it.";
    }
    cause->text =
        analysis_text(code->analysis,
                      "A variable that changes on every pass is kept in memory and not in "
                      "a register, because %s.",
                      why);
}

static void slot_search(const HotCode *code, uint32_t loop, Location slot)
{
    int store = carrying_store(code, loop, slot);
    double heat = 0;
    for (int i = 0; store != LISTING_NONE && i < code->count; i++)
        heat += accesses(code, i, loop, slot) ? code->heat[i + 1] : 0;
    if (heat == 0 || !hot_code_is_users(code, store, ENUMERATORS) ||
        heat < (slot.kind == LOCATION_STACK ? LEAST_OF_LOOP : LEAST_FOR_FIELD) *
                   hot_code_loop_heat(code, loop))
        return;
    Cause cause = {.kind = "spill", .certainty = CERTAINTY_LIKELY, .least_share = 0.03};
    cause_explain(code, store, slot, &cause);
    for (int i = 0; i < code->count; i++)
        if (accesses(code, i, loop, slot) && code->disasm->instructions[i].flow == FLOW_NEXT)
            hot_code_charge(code, &cause, i, store);
}

static void search(const HotCode *code)
{
    for (int i = 0; i < code->count; i++) {
        uint32_t loop = hot_code_loop(code, i);
        Location slot =
            loop != DISASM_NONE && code->heat[i + 1] > 0 ? fixed_slot(code, i) : (Location){0};
        if (slot.kind == LOCATION_FIELD &&
            !hot_code_is_invariant(code, loop, (Location){LOCATION_REGISTER, slot.base}))
            continue;
        if (slot.kind == LOCATION_STACK || (slot.kind != LOCATION_NONE && !loop_calls(code, loop)))
            slot_search(code, loop, slot);
    }
}

static void find(Analysis *analysis)
{
    hot_code_each(analysis, search);
}

const Kind kind_spill = {PRECEDENCE_INSTRUCTION, find};
