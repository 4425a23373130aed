/* An integer division whose divisor the JIT does not know; by a constant it multiplies instead. It
 * never does that for floating point, where the result could differ in its last bit. */
#include "explain/hot_code.h"
#include "explain/kind.h"

static const char *const DIVIDERS[] = {"*.DivRem", "*.op_Division", "*.op_Modulus", NULL};

static const Cause INTEGER = {
    .kind = "division",
    .certainty = CERTAINTY_CERTAIN,
    .text = "Divides (/ or %) by a value that the JIT does not know.",
    .remedy =
        "Make the divisor a const or static readonly, so that the JIT multiplies instead. For "
        "a power of two use >> or &, and for an index that wraps round, a comparison.",
};

static const Cause FLOATING = {
    .kind = "division",
    .certainty = CERTAINTY_LIKELY,
    .text = "Divides by the same floating-point value on every pass.",
    .remedy = "Work out 1 / divisor before the loop and multiply by that, if the last bit of the "
              "result may change.",
    .least_share = 0.05,
};

static bool divisor_is_invariant(const HotCode *code, int division)
{
    Location divisor = code->transfers[division].from;
    uint32_t loop = hot_code_loop(code, division);
    return loop != DISASM_NONE &&
           (divisor.kind == LOCATION_REGISTER || divisor.kind == LOCATION_DATA) &&
           hot_code_is_invariant(code, loop, divisor);
}

static void search(const HotCode *code)
{
    for (int i = 0; i < code->count; i++) {
        if (code->transfers[i].kind != TRANSFER_DIVIDE || !hot_code_is_users(code, i, DIVIDERS))
            continue;
        if (code->disasm->instructions[i].work != WORK_FLOAT_DIVIDE)
            hot_code_charge(code, &INTEGER, i, i);
        else if (divisor_is_invariant(code, i))
            hot_code_charge(code, &FLOATING, i, i);
    }
}

static void find(Analysis *analysis)
{
    hot_code_each(analysis, search);
}

const Kind kind_division = {PRECEDENCE_OPERATION, find};
