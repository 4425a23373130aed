/* The table of settings. A row must not be able to change what a program computes, which rules out
 * instruction sets and vector widths (programs can ask for them), tail calls (stack depth) and
 * range checks. Nor should it outlast the compilation: JitNoInline, the other inlining policies and
 * lower IL limits make the JIT mark callees as never to be inlined, for the whole process. */
#include "wire/settings.h"

#include <string.h>

/* clang-format off */
const Setting SETTINGS[] = {
    {"JitAggressiveInlining",        "1",    0.60, "inline whatever can be inlined"},
    {"JitInlineBudget",              "100",  0.35, "allow much more inlining in all"},
    {"JitExtDefaultPolicyMaxIL",     "512",  0.35, "consider longer callees for inlining"},
    {"JitExtDefaultPolicyMaxILProf", "4096", 0.30, "consider longer hot callees for inlining"},
    {"JitExtDefaultPolicyMaxBB",     "30",   0.30, "consider callees with more branches for inlining"},
    {"JitExtDefaultPolicyProfScale", "200",  0.35, "favour inlining at hot call sites more"},
    {"JitExtDefaultPolicyProfScale", "10",   0.25, "favour inlining at hot call sites less"},
    {"JitMaxLocalsToTrack",          "4096", 0.10, "keep more variables eligible for registers"},

    {"JitDisablePGO",                "1",    0.55, "ignore the profile"},
    {"JitDisablePgo",                "1",    0.55, "ignore the profile"}, /* .NET 8's spelling */
    {"JitEnableGuardedDevirtualization",          "0", 0.35, "do not guess the types of receivers"},
    {"JitGuardedDevirtualizationMaxTypeChecks",   "2", 0.45, "guess two types at a virtual call"},
    {"JitGuardedDevirtualizationMaxTypeChecks",   "3", 0.50, "guess three types at a virtual call"},
    {"JitGuardedDevirtualizationChainLikelihood", "101", 0.15, "do not chain type guesses"},
    {"JitConsumeProfileForCasts",    "0",    0.15, "do not guess the types in casts"},

    {"JitAlignLoops",                "0",    0.30, "do not align loops"},
    {"JitCloneLoopsSizeLimit",       "0",    0.35, "do not clone loops"},
    {"JitCloneLoopsSizeLimit",       "4000", 0.35, "clone larger loops"},
    {"JitLoopInversionSizeLimit",    "0",    0.30, "do not move loop tests to the bottom"},
    {"JitLoopInversionSizeLimit",    "2000", 0.35, "move the tests of larger loops to the bottom"},
    {"JitEnableStrengthReduction",   "0",    0.35, "do not turn indices into moving pointers"},
    {"JitEnableInductionVariableOpts", "0",  0.35, "leave loop counters as they are"},
    {"JitDoReversePostOrderLayout",  "0",    0.30, "lay blocks out as .NET 8 did"},

    {"JitOptRepeat",                 "all",  0.45, "run the optimiser twice"},
    {"JitRLCSEGreedy",               "1",    0.40, "choose CSEs by the learnt heuristic"},
    {"JitConstCSE",                  "3",    0.25, "share constants, nearby ones too"},
    {"JitConstCSE",                  "4",    0.25, "share equal constants"},
    {"JitVNMapSelBudget",            "1000", 0.10, "look further for redundant loads"},
    {"JitEnableHeadTailMerge",       "0",    0.20, "do not merge the equal ends of branches"},
    {"JitEnableTailMerge",           "0",    0.20, "do not merge the equal ends of branches"},
    {"JitEnableCrossBlockLocalAssertionProp", "0", 0.15, "do not carry facts between blocks early"},

    {"JitEnablePhysicalPromotion",   "0",    0.20, "do not split large structs into fields"},
    {"JitEnregStructLocals",         "0",    0.10, "keep small structs in memory"},
    {"EnableEHWriteThru",            "0",    0.10, "keep variables that handlers use in memory"},
    {"JitObjectStackAllocation",     "0",    0.15, "allocate no objects on the stack"},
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
