/* A check of an index that the JIT left in a hot loop: a branch to a block that throws for it.
 *
 * A check is two cheap instructions that overlap with their neighbours, so samples do not fall on
 * it. It is given its even part of the straight run of code that holds it. Time after a load or a
 * slow instruction is left out of that, or a cache miss would be blamed on the check beside it. */
#include "explain/hot_code.h"
#include "explain/kind.h"
#include "host/clock.h"

enum {
    CHECK_INSTRUCTIONS = 2
};

static const char *const INDEX_THROWERS[] = {"*RNGCHKFAIL*", "*ThrowIndexOutOfRange*", NULL};
static const char *const LIST_THROWERS[] = {"*ThrowArgumentOutOfRange_Index*", NULL};
static const char *const SLICE_THROWERS[] = {"*ThrowHelper.ThrowArgumentOutOfRangeException", NULL};

static const char *const INDEXERS[] = {"*.?et_Item", "*.get_Chars", "*Span<*>.Slice", "*.AsSpan*",
                                       NULL};

static const struct {
    const char *const *throwers;
    const char *text, *remedy;
} CHECKS[] = {
    {LIST_THROWERS, "Checks the index against the List's Count on every pass.",
     "Loop over CollectionsMarshal.AsSpan(list), or over an array."},
    {INDEX_THROWERS,
     "Checks the index on every pass, since the JIT cannot prove that it is in range.",
     "Keep the array in a local and loop while i < its own Length, or slice a span to the length "
     "needed before the loop. For a computed index, a ReadOnlySpan table of constant size with a "
     "masked or byte index needs no check. A flat array has fewer checks than [,] or [][]."},
    {SLICE_THROWERS, "Checks the range of a slice on every pass.",
     "Slice once before the loop, or loop while span.Length >= n and slice n off the front."},
};

static int block_last(const Block *block)
{
    return (int)(block->first + block->count - 1);
}

static bool block_throws(const Disasm *disasm, uint32_t block)
{
    return block != DISASM_NONE && disasm->blocks[block].throws;
}

/* The entry of CHECKS that the block ends in, or -1. */
static int block_check(const HotCode *code, const Block *block)
{
    const Disasm *disasm = code->disasm;
    uint32_t failure = block_throws(disasm, block->taken) ? block->taken : block->next;
    if (disasm->instructions[block_last(block)].flow != FLOW_BRANCH ||
        !block_throws(disasm, failure))
        return -1;
    for (int i = (int)disasm->blocks[failure].first; i <= block_last(&disasm->blocks[failure]); i++)
        for (int check = 0; check < (int)G_N_ELEMENTS(CHECKS); check++)
            if (hot_code_calls(code, i, CHECKS[check].throwers))
                return check;
    return -1;
}

static void run_charge(const HotCode *code, const Block *first, const Block *last)
{
    int from = (int)first->first, to = block_last(last), left = to - from + 1;
    for (const Block *block = first; block <= last; block++) {
        int check = block_check(code, block), branch = block_last(block);
        if (check < 0 || !hot_code_is_users(code, branch, INDEXERS))
            continue;
        const Cause cause = {
            .kind = "bounds-check",
            .certainty = CERTAINTY_LIKELY,
            .key = "index",
            .text = CHECKS[check].text,
            .remedy = CHECKS[check].remedy,
            .evidence = code->body->code->tier == TIER_OSR
                            ? "The loop was optimised while it ran (OSR), which keeps more checks: "
                              "a method of its own that is called often may lose them."
                            : NULL};
        double portion = (double)CHECK_INSTRUCTIONS / MAX(left, CHECK_INSTRUCTIONS);
        left -= CHECK_INSTRUCTIONS;
        for (int i = from; i <= to; i++)
            if (code->heat[i] > 0 && !hot_code_may_stall(code, i - 1) &&
                code->transfers[i].kind != TRANSFER_DIVIDE)
                charge_samples(code->analysis, &cause, code->body, i, i, branch, portion);
    }
}

/* OSR code has checks that the method's final code is rid of, so it counts only if it stays. */
static bool is_passing(const Analysis *analysis, const CodeVersion *code)
{
    if (code->tier != TIER_OSR)
        return false;
    for (guint i = 0; i < code->method->versions->len; i++)
        if (((const CodeVersion *)code->method->versions->pdata[i])->tier == TIER_1)
            return true;
    return analysis->last_time < code->load_time + NS_PER_SECOND;
}

static void search(const HotCode *code)
{
    const Disasm *disasm = code->disasm;
    const Block *end = disasm->blocks + disasm->block_count;
    if (is_passing(code->analysis, code->body->code))
        return;
    for (const Block *first = disasm->blocks, *last; first < end; first = last + 1) {
        last = first;
        while (last + 1 < end && block_throws(disasm, last->taken) && last[1].loop == first->loop)
            last++;
        if (first->loop != DISASM_NONE)
            run_charge(code, first, last);
    }
}

static void find(Analysis *analysis)
{
    hot_code_each(analysis, search);
}

const Kind kind_bounds_check = {PRECEDENCE_OPERATION, find};
