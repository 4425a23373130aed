/* Objects, arrays, closures and boxes. The collector's time is shared out in proportion to the time
 * spent allocating, which grows with the bytes: the line that sets a collection off is no more at
 * fault than the others. A type comes from the instruction that names it, or else from the
 * runtime's samples of that call. */
#include <string.h>

#include "code/transfer.h"
#include "explain/evidence/stakes.h"
#include "explain/kind.h"
#include "host/string_list.h"
#include "stats/spell.h"

enum {
    LARGE_OBJECT = 85000, /* bytes */
    MOST_CALLS = 12,      /* of one line that are looked into */
    MOST_NAMED = 3,
    MOST_FRAMES_IN_REACH = 4,
    FEW_SAMPLES = 5,
};

static const double MINOR_PART = 0.1, ONCE_ONLY_SHARE = 0.15;

typedef enum {
    MADE_UNKNOWN,
    MADE_OBJECT,
    MADE_FINALIZABLE,
    MADE_BOX,
    MADE_ENUMERATOR,
    MADE_CLOSURE,
    MADE_DELEGATE,
    MADE_TASK,
    MADE_ITERATOR,
    MADE_QUERY,
    MADE_STRING,
    MADE_JOINED_STRING,
    MADE_ARRAY,
    MADE_OBJECT_ARRAY,
    MADE_GROWN_ARRAY,
    MADE_LARGE_ARRAY,
} Made;

#define CAPTURE_REMEDY                                                                             \
    "Make the lambda static and pass it what it needs as an argument, keep the delegate in a "     \
    "field, or write a loop. A closure is made where its variables' scope begins, even if the "    \
    "lambda is never reached: move a rare one into its own method."

/* In a noun, %s is the type. */
static const struct {
    const char *noun, *remedy;
    bool is_hidden; /* the source shows no `new` for it, or it is avoidable wherever it is made */
} WORDS[] = {
    [MADE_UNKNOWN] = {"objects", "Make fewer: keep and reuse them, or use structs and spans."},
    [MADE_OBJECT] = {"%s objects", "If they are short-lived, reuse one, or make a small class a "
                                   "struct. If they are kept, leave out those that nothing reads."},
    [MADE_FINALIZABLE] = {"%s objects, each of which has a finalizer to register and run",
                          "Remove the finalizer, or reuse the objects. Leave native handles to a "
                          "SafeHandle.",
                          true},
    [MADE_BOX] = {"a box for each %s",
                  "Keep the value in its own type: use a generic field, parameter or collection in "
                  "place of object or an interface.",
                  true},
    [MADE_ENUMERATOR] = {"an enumerator for each foreach through an interface",
                         "Declare the collection as what it is (a List<T>, an array or a span), "
                         "whose enumerator stays off the heap, or index it in a for loop.",
                         true},
    [MADE_CLOSURE] = {"a closure for the variables that a lambda captures", CAPTURE_REMEDY, true},
    [MADE_DELEGATE] = {"a delegate (%s)", CAPTURE_REMEDY, true},
    [MADE_TASK] = {"a Task for each asynchronous call",
                   "Return a ValueTask if it mostly has its result at once, keep the Tasks of "
                   "common results, or await once for many items.",
                   true},
    [MADE_ITERATOR] = {"the state of an iterator (yield return) for each call",
                       "Return a span, an array or a struct enumerator, or loop in the caller.",
                       true},
    [MADE_QUERY] = {"LINQ's iterators", "Write this query as a loop.", true},
    [MADE_STRING] = {"strings", "Work on spans (AsSpan, TryFormat, TryParse), append to one "
                                "StringBuilder, or keep the strings that recur."},
    [MADE_JOINED_STRING] = {"a new string for each +",
                            "To build a string in a loop, use one StringBuilder. For a key, use a "
                            "tuple in place of joined strings.",
                            true},
    [MADE_ARRAY] = {"arrays (%s)", "Keep one array and reuse it, use stackalloc or "
                                   "ArrayPool<T>.Shared, or take a span in place of a copy. For "
                                   "params, declare a ReadOnlySpan<T>."},
    [MADE_OBJECT_ARRAY] = {"arrays (%s), as a call with params does",
                           "Call an overload without params, declare them as a ReadOnlySpan<T>, or "
                           "make the call only when it is needed. Otherwise reuse the array."},
    [MADE_GROWN_ARRAY] = {"ever larger arrays (%s) as a collection grows",
                          "Give the constructor the capacity, or Clear one collection and use it "
                          "again.",
                          true},
    [MADE_LARGE_ARRAY] =
        {"arrays (%s) on the large object heap, which only a full collection frees",
         "Keep one buffer and reuse it, or rent it from ArrayPool<T>.Shared.", true},
};

typedef struct {
    const char *type; /* NULL if it is not known */
    TypeKind type_kind;
    uint64_t size; /* 0 if it is not known */
    Made made;
    double share;
} Thing;

/* The type is put in a register between the call before and this one. */
static void type_read_from_code(Analysis *analysis, const Site *site, Thing *thing)
{
    const Disasm *disasm = body_disasm(analysis, site->body);
    int call = disasm ? site_instruction(analysis, site) : LISTING_NONE;
    if (call == LISTING_NONE)
        return;
    const Listing *listing = site->body->listing;
    const char *target = listing_instruction(listing, call)->target;
    if (target && g_str_has_prefix(target, "new "))
        thing->type = target + strlen("new ");
    int first = (int)disasm->blocks[disasm->instructions[call].block].first;
    for (int i = call - 1; i >= first && !listing_instruction(listing, i)->is_call; i--) {
        Transfer transfer = transfer_decode(disasm, (uint32_t)i);
        if (!transfer_clobbers(&transfer, transfer_argument(0)))
            continue;
        const AddressName *name = profile_address_name(analysis->profile, site->body->code->process,
                                                       listing_instruction(listing, i)->address);
        if (name && name->kind == SYMBOL_TYPE)
            *thing = (Thing){name->name, name->type_kind};
        return;
    }
}

static bool type_has_finalizer(const Analysis *analysis, const char *type)
{
    g_autofree char *name = g_strconcat(type, ".Finalize", NULL);
    for (guint i = 0; i < analysis->profile->methods->len; i++)
        if (g_str_equal(((const Method *)analysis->profile->methods->pdata[i])->name, name))
            return true;
    return false;
}

static bool stake_passes(const Stake *stake, const char *const *patterns)
{
    return trace_passes(stake->trace, MAX(stake->place.depth, 1) - 1, patterns) ||
           (stake->place.through && string_matches_any(stake->place.through, patterns));
}

static Made array_classify(const Stake *stake, const Thing *thing)
{
    if (stake_passes(stake, NAMES("System.*.Resize", "System.*.Grow*", "System.*.AddWithResize",
                                  "System.*.set_Capacity", "System.*.ExpandByABlock",
                                  "System.Collections.Generic.*Insert*",
                                  "System.Collections.ObjectModel.*.InsertItem")))
        return MADE_GROWN_ARRAY;
    if (thing->size >= LARGE_OBJECT)
        return MADE_LARGE_ARRAY;
    return g_str_equal(thing->type, "object[]") && !stake->place.through ? MADE_OBJECT_ARRAY
                                                                         : MADE_ARRAY;
}

/* Names that begin with '<' are the C# compiler's own. */
static Made thing_classify(const Analysis *analysis, const Stake *stake, const Thing *thing)
{
    const char *type = thing->type;
    if (!type)
        return MADE_UNKNOWN;
    if (g_str_has_suffix(type, "]"))
        return array_classify(stake, thing);
    if (g_str_equal(type, "string"))
        return stake_passes(stake, NAMES("System.String.Concat")) ? MADE_JOINED_STRING
                                                                  : MADE_STRING;
    if (strstr(type, "Iterator<") && stake_passes(stake, NAMES("System.Linq.*")))
        return MADE_QUERY;
    if (strstr(type, "Enumerator") && stake_passes(stake, NAMES("*.GetEnumerator*")))
        return MADE_ENUMERATOR;
    if (thing->type_kind != TYPE_OTHER)
        return thing->type_kind == TYPE_VALUE ? MADE_BOX : MADE_DELEGATE;
    if (string_matches_any(type, NAMES("System.Threading.Tasks.Task<*", "*AsyncStateMachineBox<*")))
        return MADE_TASK;
    if (string_matches_any(type, NAMES("bool", "char", "byte", "sbyte", "short", "ushort", "int",
                                       "uint", "long", "ulong", "float", "double")))
        return MADE_BOX;
    if (strstr(type, "<>c__DisplayClass"))
        return MADE_CLOSURE;
    if (strstr(type, ">d__"))
        return MADE_ITERATOR;
    return type_has_finalizer(analysis, type) ? MADE_FINALIZABLE : MADE_OBJECT;
}

static Thing thing_identify(Analysis *analysis, const Stake *stake)
{
    Thing thing = {0};
    type_read_from_code(analysis, stake->trace->sites[stake->depth], &thing);
    const Incident *incident = stake_typical_incident(analysis, stake, INCIDENT_ALLOCATION);
    if (incident && (!thing.type || strstr(thing.type, "__Canon")))
        thing.type = incident->type;
    if (!thing.type && trace_passes(stake->trace, stake->depth, NAMES("System.String.*")))
        thing.type = "string";
    thing.size = incident ? incident->amount : 0;
    thing.made = thing_classify(analysis, stake, &thing);
    guint depth;
    if (thing.type && thing.made == MADE_OBJECT &&
        trace_cause(analysis, stake->trace, &depth).role == ROLE_BOXING)
        thing.made = MADE_BOX;
    return thing;
}

static const char *thing_spell(Analysis *analysis, const Thing *thing)
{
    g_autoptr(GString) noun = g_string_new(WORDS[thing->made].noun);
    if (thing->type)
        g_string_replace(noun, "%s", analysis_type_name(analysis, thing->type), 1);
    return analysis_text(analysis, "%s", noun->str);
}

static int thing_order(const void *left, const void *right)
{
    const Thing *a = left, *b = right;
    if ((a->made == MADE_UNKNOWN) != (b->made == MADE_UNKNOWN))
        return a->made == MADE_UNKNOWN ? 1 : -1;
    return (a->share < b->share) - (a->share > b->share);
}

/* The runtime's samples name a nested type without the one around it. */
static bool type_is_short_for(Analysis *analysis, const char *type, const char *full)
{
    return g_str_has_suffix(analysis_text(analysis, ".%s", analysis_type_name(analysis, full)),
                            analysis_text(analysis, ".%s", analysis_type_name(analysis, type)));
}

static bool things_are_alike(Analysis *analysis, const Thing *a, const Thing *b)
{
    return g_str_equal(thing_spell(analysis, a), thing_spell(analysis, b)) ||
           (a->type && b->type && MIN(a->made, b->made) >= MADE_ARRAY &&
            (type_is_short_for(analysis, a->type, b->type) ||
             type_is_short_for(analysis, b->type, a->type)));
}

/* Things that read alike are joined. Returns the time of them all. */
static double things_gather(Analysis *analysis, const LineStakes *line, GArray *things)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* Site to its thing's index */
    double total = 0;
    for (const Stake *stake = line->first; stake < line->end && !stake->is_side_effect; stake++) {
        void *site = stake->trace->sites[stake->depth], *index;
        total += stake->trace->left;
        if (!g_hash_table_lookup_extended(places, site, NULL, &index)) {
            if (g_hash_table_size(places) == MOST_CALLS)
                continue;
            Thing thing = thing_identify(analysis, stake);
            guint i = 0;
            while (i < things->len &&
                   !things_are_alike(analysis, &thing, &g_array_index(things, Thing, i)))
                i++;
            if (i == things->len)
                g_array_append_val(things, thing);
            g_hash_table_insert(places, site, index = GUINT_TO_POINTER(i));
        }
        g_array_index(things, Thing, GPOINTER_TO_UINT(index)).share += stake->trace->left;
    }
    g_array_sort(things, thing_order);
    return total;
}

/* Whether it is made by a package or deep in the framework, so that the user can only call less. */
static bool thing_is_out_of_reach(const Stake *stake, Made made)
{
    const char *through = stake->place.through;
    if (!through || made == MADE_ITERATOR)
        return false;
    return made <= MADE_OBJECT || !g_str_has_prefix(through, "System.") ||
           stake->place.depth > stake->depth + MOST_FRAMES_IN_REACH;
}

/* One sample may be of something that the program makes once in its life. */
static bool thing_is_chance(const Analysis *analysis, const Thing *thing)
{
    return analysis_samples(analysis, thing->share) < 1.5;
}

static Cause describe(Analysis *analysis, const LineStakes *line)
{
    if (analysis_is_slight(analysis, line->share))
        return (Cause){"allocation", CERTAINTY_LIKELY, "Allocates.", WORDS[MADE_UNKNOWN].remedy,
                       .key = "allocation"};
    g_autoptr(GArray) things = g_array_new(false, false, sizeof(Thing));
    double total = things_gather(analysis, line, things);
    if (things->len > 1 && thing_is_chance(analysis, &g_array_index(things, Thing, 0)))
        g_array_index(things, Thing, 0) = (Thing){0};
    const Thing *all = &g_array_index(things, Thing, 0), *lead = all;
    guint count = 1;
    while (count < MIN(things->len, MOST_NAMED) && all[count].type &&
           all[count].share >= MINOR_PART * total && !thing_is_chance(analysis, &all[count]))
        count++;
    g_autoptr(GString) text = g_string_new("Allocates ");
    for (guint i = 0; i < count; i++) {
        g_string_append_printf(text, "%s%s",
                               i == 0           ? ""
                               : i + 1 == count ? ", and "
                                                : ", ",
                               thing_spell(analysis, &all[i]));
        lead = !WORDS[lead->made].is_hidden && WORDS[all[i].made].is_hidden ? &all[i] : lead;
    }
    const Place *place = &line->first->place;
    bool is_remote = thing_is_out_of_reach(line->first, lead->made);
    bool is_avoidable =
        place->own && !is_remote && (WORDS[lead->made].is_hidden || !place->through);
    bool is_sized = lead->size && lead->made >= MADE_JOINED_STRING;
    bool is_of_method =
        lead->made == MADE_TASK && place->own && g_str_has_suffix(place->method->name, ".MoveNext");
    if (is_of_method || lead->made == MADE_ENUMERATOR)
        line_stakes_hide_callee(line);
    return (Cause){
        .kind = "allocation",
        .certainty = is_avoidable && analysis_samples(analysis, total) >= FEW_SAMPLES
                         ? CERTAINTY_CERTAIN
                         : CERTAINTY_LIKELY,
        .text = analysis_text(analysis, "%s.", text->str),
        .remedy = is_remote
                      ? "Call it less often, keep and reuse what it makes, or look for an overload "
                        "that takes a span, a buffer or a stream."
                      : WORDS[lead->made].remedy,
        .evidence = is_sized ? analysis_text(analysis, "One that the runtime sampled had %s.",
                                             spell_size((double)lead->size).text)
                             : NULL,
        .key = is_of_method ? "task" : "allocation",
        .scope = is_of_method ? SCOPE_METHOD : SCOPE_LINE,
        .recurs = line->share < ONCE_ONLY_SHARE * analysis->share};
}

static const Cause UNTRACED = {
    .kind = "allocation",
    .certainty = CERTAINTY_LIKELY,
    .text = "The garbage collector is busy, but the samples do not show which lines allocate.",
    .remedy = "Allocate less, or keep fewer objects alive. Record with -g, and for longer, to see "
              "the lines.",
    .scope = SCOPE_PROGRAM,
    .least_share = 0.05,
};

static void find(Analysis *analysis)
{
    g_autoptr(GArray) stakes = stakes_new();
    double collecting = 0, allocating = 0;
    for (guint i = 0; i < analysis->traces->len; i++) {
        Trace *trace = analysis->traces->pdata[i];
        guint depth;
        SampleCause cause = trace_cause(analysis, trace, &depth);
        if (cause.collecting || cause.role == ROLE_COLLECTION) {
            collecting += trace_take(trace, 1);
        } else if (depth && (cause.role == ROLE_ALLOCATION || cause.role == ROLE_BOXING)) {
            allocating += trace->share;
            if (trace->left > 0)
                stakes_add(stakes, analysis, trace, depth, "allocating");
        } else if (depth && cause.role == ROLE_WRITE_BARRIER && trace->left > 0) {
            stakes_add(stakes, analysis, trace, depth, "storing references")->is_side_effect = true;
        }
    }
    if (allocating > 0)
        stakes_charge(stakes, analysis, describe, NULL,
                      (Surcharge){collecting / allocating, "collecting"});
    else
        charge_place(analysis, &UNTRACED, &(Place){0}, collecting);
}

const Kind kind_allocation = {PRECEDENCE_HELPER, find};
