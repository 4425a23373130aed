/* A cast or an array store that needs the runtime's help. One to a sealed class is a comparison in
 * line, which is too cheap to report. */
#include "explain/kind.h"
#include "explain/rules.h"

#define HELPERS "Runtime\\.CompilerServices\\.CastHelpers\\."

static const Rule RULES[] = {
    {HELPERS "(StelemRef|LdelemaRef)|CORINFO_HELP_(ARRADDR_ST|LDELEMA_REF)", REACH_NEAR,
     "Each store into an array of a class or interface checks the value's type, since a T[] may "
     "really be an array of a type derived from T.",
     "Seal the element's class, store through a Span<T> made once, or wrap the element in a "
     "struct."},
    {HELPERS "(IsInstanceOf|ChkCast)Interface|CORINFO_HELP_(ISINSTANCEOF|CHKCAST)INTERFACE",
     REACH_CALLED,
     "Tests for an interface (is, as, a cast or a switch), which searches the object's list of "
     "interfaces.",
     "Test for a sealed class instead, call a virtual method, or keep the value in a variable of "
     "the interface's type."},
    {HELPERS "(IsInstanceOf|ChkCast)Class|CORINFO_HELP_(ISINSTANCEOF|CHKCAST)CLASS", REACH_CALLED,
     "Tests for a class that is not sealed (is, as, a cast or a switch), which walks the object's "
     "base classes.",
     "Seal the class, which makes the test one comparison; or use a virtual method or a field that "
     "holds the kind."},
    {HELPERS "(IsInstanceOf|ChkCast|Unbox)|Runtime\\.CompilerServices\\.CastCache|"
             "CORINFO_HELP_(ISINSTANCEOF|CHKCAST|UNBOX)",
     REACH_CALLED,
     "Casts to an array, a type parameter, a Nullable or a variant interface such as "
     "IEnumerable<T>, which is looked up in the runtime's cache of casts.",
     "Test for the exact sealed type first, or keep the value in its own type so that it needs no "
     "cast."},
};

static void find(Analysis *analysis)
{
    const Cause cause = {.kind = "type-check", .certainty = CERTAINTY_CERTAIN};
    rules_charge(analysis, &cause, RULES, G_N_ELEMENTS(RULES));
}

const Kind kind_type_check = {PRECEDENCE_HELPER, find};
