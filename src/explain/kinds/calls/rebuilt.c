/* An object that is costly to build and meant to be kept, but is built again and again. All that
 * lies under it counts, its allocations too, since they all go when it is kept. */
#include "explain/kind.h"
#include "explain/rules.h"

static const Rule RULES[] = {
    {"Text\\.RegularExpressions\\.(Regex\\.(\\.ctor|Init)|Regex(Parser|Writer|\\w*Compiler)\\.|"
     "\\w+Factory\\.)",
     REACH_UNDER, "Builds a Regex from its pattern again and again.",
     "Keep it in a static readonly field, or use [GeneratedRegex]. The static Regex methods keep "
     "only the last 15 patterns."},
    {"Text\\.Json\\.(JsonSerializerOptions\\.\\.ctor|JsonSerializerOptions\\+"
     "TrackedCachingContexts|"
     "Serialization\\.Metadata\\.(DefaultJsonTypeInfoResolver\\.|JsonTypeInfo\\.Configure))",
     REACH_UNDER,
     "Works out how to serialise its types again and again, for new options each time.",
     "Keep one JsonSerializerOptions in a static readonly field, or use a JsonSerializerContext."},
    {"Newtonsoft\\.Json\\.Serialization\\.DefaultContractResolver\\.CreateContract", REACH_UNDER,
     "Works out how to serialise its types again and again, for a new contract resolver each time.",
     "Keep one resolver, or one JsonSerializerSettings, in a static readonly field."},
    {"Xml\\.Serialization\\.XmlSerializer\\.\\.ctor|Net\\.Http\\.Http\\w*Client\\w*\\.\\.ctor|"
     "Buffers\\.SearchValues\\.Create|Globalization\\.CultureInfo\\.\\.ctor|Random\\.\\.ctor|"
     "Collections\\.Frozen\\.Frozen\\w+\\.(To|Create)|Text\\.CompositeFormat\\.Parse",
     REACH_CALLED, "Calls {} again and again, to build what is meant to be kept.",
     "Build it once, and keep it in a static readonly field."},
    {"Linq\\.Expressions\\.\\w+\\.Compile", REACH_CALLED, "Compiles an expression again and again.",
     "Compile it once and keep the delegate, with what varies as a parameter."},
    {"Diagnostics\\.Stack(Trace|Frame)\\.\\.ctor|Environment\\.get_StackTrace", REACH_CALLED,
     "Walks the stack again and again, with {}.",
     "Use [CallerMemberName], or take the stack only when it is needed."},
    {"GC\\.(Collect|GetTotalMemory)", REACH_CALLED, "Forces collections again and again, with {}.",
     "Remove the call, and let the collector choose its time."},
};

static void find(Analysis *analysis)
{
    const Cause cause = {.kind = "callee", .certainty = CERTAINTY_CERTAIN, .recurs = true};
    rules_charge(analysis, &cause, RULES, G_N_ELEMENTS(RULES));
}

const Kind kind_rebuilt = {PRECEDENCE_FACILITY, find};
