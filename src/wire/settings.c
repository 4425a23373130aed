/* A setting is safe if it only moves a threshold of profit or skips an optimisation, or if the
 * runtime's own tests run it, and if it passes bench/bench_differential.py.
 *
 * No row, safe or not, may be meant to change what a program computes, which rules out instruction
 * sets and vector widths (programs can ask for them), tail calls (stack depth) and range checks. */
#include "wire/settings.h"

#include <string.h>

/* clang-format off */
const Setting SETTINGS[] = {
    {"JitInlineBudget",              "100",  0.35, "allow much more inlining in all"},
    {"JitExtDefaultPolicyMaxIL",     "512",  0.35, "consider longer callees for inlining"},
    {"JitExtDefaultPolicyMaxILProf", "4096", 0.30, "consider longer hot callees for inlining"},
    {"JitExtDefaultPolicyMaxILRoot", "2048", 0.30, "consider longer direct callees for inlining"},
    {"JitExtDefaultPolicyMaxBB",     "30",   0.30, "consider callees with more branches for inlining"},
    {"JitExtDefaultPolicyProfScale", "200",  0.35, "favour inlining at hot call sites more"},
    {"JitExtDefaultPolicyProfScale", "10",   0.25, "favour inlining at hot call sites less"},
    {"JitExtDefaultPolicyProfTrust", "0",    0.20, "inline at cold call sites as at any other"},
    {"JitInlineSIMDMultiplier",      "20",   0.15, "favour inlining callees with vectors more"},
    {"JitExtDefaultPolicy",          "0",    0.25, "choose inlines by the older, more cautious policy"},
    {"JitInlineMethodsWithEH",       "0",    0.15, "inline no callee that handles exceptions"},

    {"JitDisablePGO",                "1",    0.55, "ignore the profile"},
    {"JitDisablePgo",                "1",    0.55, "ignore the profile"}, /* .NET 8's spelling */
    {"JitEnableGuardedDevirtualization",          "0", 0.35, "do not guess the types of receivers"},
    {"JitGuardedDevirtualizationMaxTypeChecks",   "2", 0.45, "guess two types at a virtual call"},
    {"JitGuardedDevirtualizationMaxTypeChecks",   "3", 0.50, "guess three types at a virtual call"},
    {"JitGuardedDevirtualizationChainLikelihood", "101", 0.15, "do not chain type guesses"},
    {"JitGuardedDevirtualizationChainStatements", "10", 0.20, "chain type guesses that lie apart"},
    {"JitConsumeProfileForCasts",    "0",    0.15, "do not guess the types in casts"},

    {"JitAlignLoops",                "0",    0.30, "do not align loops"},
    {"JitEnableStrengthReduction",   "0",    0.35, "do not turn indices into moving pointers"},
    {"JitEnableInductionVariableOpts", "0",  0.35, "leave loop counters as they are"},
    {"JitDoReversePostOrderLayout",  "0",    0.30, "lay blocks out as .NET 8 did"},

    {"JitRLCSEGreedy",               "1",    0.40, "choose CSEs by the learnt heuristic"},
    {"JitEnableHeadTailMerge",       "0",    0.20, "do not merge the equal ends of branches"},
    {"JitEnableTailMerge",           "0",    0.20, "do not merge the equal ends of branches"},
    {"JitDisableSimdVN",             "3",    0.10, "do not share equal operations on vectors"},
    {"JitEnableCrossBlockLocalAssertionProp", "0", 0.15, "do not carry facts between blocks early"},
    {"JitEnablePostorderLocalAssertionProp",  "0", 0.10, "do not apply facts within a statement"},

    {"JitEnablePhysicalPromotion",   "0",    0.20, "do not split large structs into fields"},
    {"JitObjectStackAllocation",     "0",    0.15, "allocate no objects on the stack"},
    {"JitObjectStackAllocationSize", "2048", 0.25, "allocate larger objects on the stack"},
    {"JitObjectStackAllocationBoxedValueClass", "0", 0.05, "allocate no boxes on the stack"},
    {"JitObjectStackAllocationArray", "0",   0.10, "allocate no arrays on the stack"},
    {"JitObjectStackAllocationConditionalEscape", "0", 0.10, "do not clone to keep enumerators on the stack"},
    {"JitObjectStackAllocationTrackFields", "0", 0.10, "do not follow objects into structs' fields"},

    /* Moves a division above its guard: dotnet/runtime #129386. */
    {"JitOptRepeat",                 "all",  0.45, "run the optimiser twice", true},
    /* Bounds checks have been lost: #133757, #133824, #95226. */
    {"JitCloneLoopsSizeLimit",       "0",    0.35, "do not clone loops", true},
    {"JitCloneLoopsSizeLimit",       "4000", 0.35, "clone larger loops", true},
    {"JitLoopInversionSizeLimit",    "0",    0.30, "do not move loop tests to the bottom", true},
    {"JitLoopInversionSizeLimit",    "2000", 0.35, "move the tests of larger loops to the bottom", true},
    /* Has crashed the C# compiler and overflowed stacks: #35217, #45186. */
    {"JitAggressiveInlining",        "1",    0.60, "inline whatever can be inlined", true},
    /* The runtime is not known to test these on x86-64. */
    {"JitMaxLocalsToTrack",          "4096", 0.10, "keep more variables eligible for registers", true},
    {"JitConstCSE",                  "3",    0.25, "share constants, nearby ones too", true},
    {"JitConstCSE",                  "4",    0.25, "share equal constants", true},
    {"JitVNMapSelBudget",            "1000", 0.10, "look further for redundant loads", true},
    {"JitEnregStructLocals",         "0",    0.10, "keep small structs in memory", true},
    {"EnableEHWriteThru",            "0",    0.10, "keep variables that handlers use in memory", true},
    {NULL},
};
/* clang-format on */

const Setting *setting_find(const char *name, const char *value)
{
    for (const Setting *row = SETTINGS; row->name; row++)
        if (strcmp(row->name, name) == 0 && (!value || strcmp(row->value, value) == 0))
            return row;
    return NULL;
}

bool setting_is_safe(const char *name, const char *value)
{
    const Setting *row = setting_find(name, value);
    return row && !row->experimental;
}
