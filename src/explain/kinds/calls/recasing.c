/* ToLower and ToUpper, with the strings that they allocate. Optimised code inlines them, and so
 * calls TextInfo itself. */
#include "explain/kind.h"
#include "explain/rules.h"

static const Rule RULE = {
    "String\\.To(Lower|Upper)|Globalization\\.TextInfo\\.ChangeCaseCommon", REACH_CALLED,
    "Makes a copy of a string in one case, with ToLower or ToUpper.",
    "To compare, pass StringComparison.OrdinalIgnoreCase or StringComparer.OrdinalIgnoreCase."};

static void find(Analysis *analysis)
{
    const Cause cause = {.kind = "callee",
                         .certainty = CERTAINTY_LIKELY,
                         .least_share = 0.02,
                         .is_direct = true,
                         .recurs = true};
    rules_charge(analysis, &cause, &RULE, 1);
}

const Kind kind_recasing = {PRECEDENCE_FACILITY, find};
