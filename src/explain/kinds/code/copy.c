/* A struct that is copied whole: by a helper that is given a constant size, by one instruction for
 * blocks, or by vector loads that go straight to stores. */
#include <inttypes.h>

#include "explain/hot_code.h"
#include "explain/kind.h"

enum {
    LEAST_BYTES = 32,
    LARGE_BYTES = 64,
    VECTOR_BYTES = 16,
    WORD_BYTES = 8,
};

static const char *const COPIERS[] = {"CORINFO_HELP_MEMCPY", "CORINFO_HELP_BULK_WRITEBARRIER",
                                      "System.SpanHelpers.Memmove",
                                      "System.Buffer.BulkMoveWithWriteBarrier", NULL};
static const char *const WORD_COPIERS[] = {"CORINFO_HELP_ASSIGN_BYREF", NULL};

/* A copy from the heap may be waiting for the cache, as a read of one field would too. */
static Cause cause_for(const HotCode *code, int64_t bytes, bool is_certain)
{
    return (Cause){
        .kind = "copy",
        .certainty = is_certain ? CERTAINTY_CERTAIN : CERTAINTY_LIKELY,
        .key = "struct",
        .text = bytes > 0
                    ? analysis_text(code->analysis,
                                    "Copies a large struct: %" PRId64 " bytes each time.", bytes)
                    : "Copies a large struct each time.",
        .remedy = "Pass it with in or ref, and reach it with a ref local (for a List, through "
                  "CollectionsMarshal.AsSpan). If it is in a readonly field or an in parameter, "
                  "make the struct or the member readonly, or each call copies it first.",
        .least_share = 0.03};
}

/* The load whose value this instruction stores unchanged, or LISTING_NONE. */
static int copied_load(const HotCode *code, int store)
{
    const Transfer *transfer = &code->transfers[store];
    if (transfer->kind != TRANSFER_MOVE || !code->disasm->instructions[store].stores ||
        transfer->size < VECTOR_BYTES)
        return LISTING_NONE;
    int load = hot_code_writer(code, store, transfer->from);
    return load != LISTING_NONE && load == store - 1 &&
                   code->transfers[load].kind == TRANSFER_MOVE &&
                   code->disasm->instructions[load].loads &&
                   code->transfers[load].from.kind != LOCATION_DATA
               ? load
               : LISTING_NONE;
}

static int64_t copied_bytes(const HotCode *code, int instruction)
{
    if (hot_code_calls(code, instruction, WORD_COPIERS) ||
        code->transfers[instruction].kind == TRANSFER_BLOCK_COPY)
        return WORD_BYTES;
    if (instruction + 1 < code->count && copied_load(code, instruction + 1) == instruction)
        return code->transfers[instruction + 1].size;
    return 0;
}

/* Takes the run of copying instructions that starts here, and returns the one after it. */
static int run_search(const HotCode *code, int first)
{
    const Instruction *instructions = code->disasm->instructions;
    int64_t bytes = 0;
    bool from_stack = true, on_stack = false, repeats = false;
    int end = first;
    for (int64_t more; end < code->count && (more = copied_bytes(code, end)) > 0; bytes += more) {
        bool is_pair = more >= VECTOR_BYTES;
        from_stack &= instructions[end].on_stack;
        on_stack |= !is_pair || instructions[end].on_stack || instructions[end + 1].on_stack;
        repeats |= !is_pair && instructions[end].work == WORK_SLOW;
        end += is_pair ? 2 : 1;
    }
    if (repeats || bytes >= (on_stack ? LEAST_BYTES : 2 * LARGE_BYTES)) {
        Cause cause = cause_for(code, repeats ? 0 : bytes, from_stack && bytes >= LARGE_BYTES);
        for (int i = first; i < end; i++)
            hot_code_charge(code, &cause, i, first);
    }
    return MAX(end, first + 1);
}

static void search(const HotCode *code)
{
    for (int i = 0; i < code->count; i = run_search(code, i)) {
        int64_t bytes = hot_code_calls(code, i, COPIERS) ? hot_code_argument(code, i, 2) : 0;
        if (bytes > 0) {
            Cause cause = cause_for(code, bytes, false);
            hot_code_charge(code, &cause, i, i);
        }
    }
}

static void find(Analysis *analysis)
{
    hot_code_each(analysis, search);
}

const Kind kind_copy = {PRECEDENCE_HELPER, find};
