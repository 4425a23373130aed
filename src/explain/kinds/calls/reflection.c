/* Work that is done by reflection again and again, asked for or not. */
#include "explain/kind.h"
#include "explain/rules.h"

static const Rule RULES[] = {
    {"ValueType\\.(Equals|GetHashCode)", REACH_UNDER,
     "A struct that has no Equals and GetHashCode of its own is compared by the default ones, "
     "which "
     "box it, may use reflection, and may hash its first field alone.",
     "Make it a record struct, or implement IEquatable<T> and GetHashCode."},
    {"Delegate\\.DynamicInvoke", REACH_UNDER,
     "Calls a delegate by DynamicInvoke, which checks and boxes its arguments by reflection.",
     "Cast the delegate to its own type and call it."},
    {"dynamicClass\\.CallSite\\.Target|Dynamic\\.(UpdateDelegates|\\w+Binder\\.Bind)|Microsoft\\."
     "CSharp\\.RuntimeBinder\\.|Runtime\\."
     "CompilerServices\\.CallSite",
     REACH_UNDER, "Binds an operation on a dynamic value at run time.",
     "Give the value an interface or a type parameter in place of dynamic."},
    {"Activator\\.CreateInstance|RuntimeType\\.CreateInstance", REACH_CALLED,
     "Makes an object by reflection, as Activator.CreateInstance and new T() do.",
     "Keep a factory delegate such as () => new Thing(), or use a static abstract Create method."},
    {"(Attribute|Reflection\\.\\w+|RuntimeType)\\.(GetCustomAttribute|IsDefined)", REACH_CALLED,
     "Reads attributes with {}, which builds them anew on every call.",
     "Read them once, and keep the result in a static field or a dictionary by type."},
    {"Reflection\\.\\w+\\.(Invoke|[GS]etValue)|(Runtime)?Type\\.InvokeMember", REACH_CALLED,
     "Reaches a member by reflection, with {}.",
     "Make a typed delegate once with CreateDelegate and keep it, or use [UnsafeAccessor] or a "
     "source generator."},
    {"(Runtime)?Type\\.(Get(?!TypeFromHandle|HashCode)|Make|IsAssignable|IsSubclass|get_\\w*Name)|"
     "Reflection\\.(?!Emit|Metadata|PortableExecutable)|Delegate\\.CreateDelegate",
     REACH_CALLED, "Looks types or members up by reflection, with {}.",
     "Look them up once, and keep the result in a static field or a dictionary by type."},
};

static void find(Analysis *analysis)
{
    const Cause cause = {.kind = "reflection", .certainty = CERTAINTY_CERTAIN, .recurs = true};
    rules_charge(analysis, &cause, RULES, G_N_ELEMENTS(RULES));
}

const Kind kind_reflection = {PRECEDENCE_FACILITY, find};
