/* The price of getting to native code and back, without the native code's own time.
 *
 * The JIT makes a simple P/Invoke in line, and sets up one frame for the whole calling method.
 * Where it cannot, each call goes through a stub that sets up a frame, and perhaps marshals. */
#include <string.h>

#include "explain/evidence/methods.h"
#include "explain/hot_code.h"
#include "explain/kind.h"
#include "explain/rules.h"
#include "host/string_list.h"
#include "listing/lines_calls.h"

static const char *const FRAME_HELPERS[] = {"CORINFO_HELP_INIT_PINVOKE_FRAME",
                                            "CORINFO_HELP_JIT_PINVOKE_*", NULL};
static const char *const MARSHALLERS[] = {"System.StubHelpers.*",
                                          "System.Runtime.InteropServices.*", NULL};

/* From .NET 11 the stub is compiled as the body of the extern method itself. */
static bool is_stub(Analysis *analysis, const Body *body)
{
    const Method *method = body->code->method;
    const Assembly *assembly = body->own ? method_assembly(analysis, method) : NULL;
    return (method->kind == CODE_MANAGED && strstr(method->name, "IL_STUB_PInvoke")) ||
           (assembly && assembly_method_binding(assembly, method->token) == BINDING_NATIVE);
}

static bool stub_marshals(const Listing *stub)
{
    for (guint i = 0; i < stub->instructions->len; i++) {
        const char *target = listing_instruction(stub, i)->target;
        if (target && string_matches_any(target, MARSHALLERS))
            return true;
    }
    for (guint i = 1; i < stub->frames->len; i++)
        if (string_matches_any(listing_frame(stub, i)->name, MARSHALLERS))
            return true;
    return false;
}

static Cause stub_cause(Analysis *analysis, Body *stub, const Place *place)
{
    const Listing *caller = body_listing(analysis, place->body);
    int index = caller ? listing_instruction_at(caller, place->offset) : LISTING_NONE;
    const ListingInstruction *call =
        index == LISTING_NONE ? NULL : listing_instruction(caller, index);
    const char *name = stub->own ? stub->code->method->name : call ? call->target : NULL;
    const char *why = "";
    Cause cause = {.kind = "interop",
                   .certainty = CERTAINTY_CERTAIN,
                   .key = "stub",
                   .remedy = "Declare it with [LibraryImport] and blittable types, call it outside "
                             "any try, or do more work in each call."};
    if (stub_marshals(body_listing(analysis, stub))) {
        why = ", because its arguments or its last error need marshalling";
        cause.remedy =
            "Pass pointers, spans or bytes that were encoded once, and drop SetLastError "
            "if nothing reads it. [LibraryImport] marshals without a stub.";
    } else if (analysis_method_body(analysis, place->method).has_catch) {
        why = ", because the call is in a try with a catch";
        cause.remedy = "Move the loop to a [MethodImpl(MethodImplOptions.NoInlining)] method that "
                       "has no catch, and keep the try in its caller.";
    } else if (!tier_is_optimised(place->body->code->tier)) {
        return (Cause){0}; /* it may well do without the stub once it is */
    }
    cause.text = analysis_text(
        analysis, "Calls %s through a stub that sets up a frame for every call%s.",
        name && !strstr(name, "IL_STUB") ? analysis_name(analysis, name) : "native code", why);
    return cause;
}

/* The call that has no name is the one to the native function. */
static void stub_search(Analysis *analysis, Body *stub)
{
    const Listing *listing = body_listing(analysis, stub);
    for (guint i = 0; listing && i < stub->sites->len; i++) {
        const Site *site = stub->sites->pdata[i];
        int index = site_instruction(analysis, site);
        const ListingInstruction *call =
            site->is_call && index != LISTING_NONE ? listing_instruction(listing, index) : NULL;
        bool is_native = call && (!call->target || call->inferred);
        for (guint k = 0; !is_native && k < site->traces->len; k++) {
            Trace *trace = site->traces->pdata[k];
            guint caller = trace_depth_of(trace, site) + 1;
            Place place = place_find(analysis, trace, caller, LISTING_NONE);
            if (!place.own || place.depth != caller)
                continue;
            Cause cause = stub_cause(analysis, stub, &place);
            if (cause.kind)
                charge_place(analysis, &cause, &place, trace_take(trace, 1));
        }
    }
}

static void frames_search(const HotCode *code)
{
    static const Cause CAUSE = {
        .kind = "interop",
        .certainty = CERTAINTY_CERTAIN,
        .scope = SCOPE_METHOD,
        .text =
            "This method holds a P/Invoke, so every call of it sets up a frame for native code, "
            "whether or not it gets there.",
        .remedy = "Put the loop in the same method as the P/Invoke, or move a rare P/Invoke to a "
                  "[MethodImpl(MethodImplOptions.NoInlining)] method. [SuppressGCTransition] suits "
                  "a function that takes under a microsecond and never blocks.",
        .least_share = 0.02};
    for (int i = 0; i < code->count; i++)
        if (hot_code_calls(code, i, FRAME_HELPERS) && !is_stub(code->analysis, code->body))
            hot_code_charge(code, &CAUSE, i, i);
}

static const Rule RULES[] = {
    {"dynamicClass\\.IL_STUB_ReversePInvoke", REACH_UNDER,
     "Native code calls back through a delegate, which takes a stub and a change of mode each "
     "time.",
     "Pass a function pointer to an [UnmanagedCallersOnly] method, or do this work in C#."},
    {"Runtime\\.InteropServices\\.Marshal\\.[GS]etLast|SystemNative_[GS]etErrNo", REACH_NEAR,
     "Clears and saves errno around every call of {}, for SetLastError.",
     "Drop SetLastError if nothing reads the error, or do more work in each call."},
    {"Runtime\\.InteropServices\\.(Marshalling\\.|Marshal\\.(PtrTo|StringTo|StructureToPtr|SizeOf|"
     "GetDelegateFor|GetFunctionPointerFor))",
     REACH_NEAR, "Converts data for native code on every call of {}.",
     "Pass pointers, spans or blittable structs, and encode a string that does not change once."},
};

static void find(Analysis *analysis)
{
    for (guint i = 0; i < analysis->bodies->len; i++) {
        Body *body = analysis->bodies->pdata[i];
        if (!analysis_is_slight(analysis, body->total) && is_stub(analysis, body))
            stub_search(analysis, body);
    }
    const Cause cause = {.kind = "interop", .certainty = CERTAINTY_CERTAIN, .recurs = true};
    rules_charge(analysis, &cause, RULES, G_N_ELEMENTS(RULES));
    hot_code_each(analysis, frames_search);
}

const Kind kind_interop = {PRECEDENCE_FACILITY, find};
