/* What is left of the time in the framework and packages, at the user's line that calls them. The
 * cost is measured, but whether it can be avoided is not known, so these are only likely, and one
 * without advice of its own has to be large. */
#include "explain/kind.h"
#include "explain/rules.h"

#define GENERIC "Collections\\.Generic\\."

static const double LEAST_ADVISED = 0.02, LEAST_OTHER = 0.10;

static const Rule RULES[] = {
    {GENERIC "(List|Queue|Stack|LinkedList)\\.(Contains|IndexOf|Remove$|Find|Exists)|"
             "Array\\.(IndexOf|Find|Exists)|" GENERIC "Dictionary\\.ContainsValue",
     REACH_CALLED, "Searches a collection from its start, with {}.",
     "Keep the items in a HashSet or Dictionary, or sort them and use BinarySearch."},
    {GENERIC "(List\\.(Insert|RemoveAt|RemoveRange)|SortedList\\.(Add|Insert|Remove))",
     REACH_CALLED, "Moves all the later items of a list, with {}.",
     "Use a Queue or PriorityQueue, work from the end, or remove in one pass with RemoveAll."},
    {GENERIC "\\w+\\.(Resize|Grow|AddWithResize|set_Capacity|IncreaseCapacity)", REACH_UNDER,
     "Grows a collection step by step, and copies it each time.",
     "Give the constructor the capacity, or Clear one collection and use it again."},
    {"Linq\\.Enumerable\\.(Contains|ElementAt|Count|Last|First|Single|Any|TryGet)", REACH_CALLED,
     "Walks a sequence with {} each time, and runs again any query behind it.",
     "Look items up in a Dictionary or HashSet, or call ToList once and use its indexer and "
     "Count."},
    {"Linq\\.(Enumerable\\+)?(Ordered|EnumerableSorter)", REACH_UNDER,
     "Sorts with OrderBy, under {}.",
     "Sort once and keep the result; for the first item use MinBy or MaxBy."},
    {"Linq\\.(?!Expressions)", REACH_CALLED,
     "Runs a LINQ query, with {}: each item passes through enumerators and delegates.",
     "Write this one as a loop over the array, list or span."},
    {"String\\.Concat", REACH_CALLED, "Joins strings with +, which copies both each time.",
     "To build a string in a loop, use one StringBuilder."},
    {"Globalization\\.CompareInfo\\.", REACH_UNDER,
     "Compares strings by the rules of a culture, which {} does unless it is told otherwise.",
     "Pass StringComparison.Ordinal or StringComparer.Ordinal, or search for a char."},
    {"String\\.(Split|Substring|Trim|Replace)", REACH_CALLED,
     "Cuts new strings out of one, with {}.",
     "Work on AsSpan() with IndexOf and slices, and parse from the span."},
    {"String\\.Format|Text\\.StringBuilder\\.AppendFormat", REACH_CALLED,
     "Parses a format string on every call, with {}.",
     "Use an interpolated string, and make it only when it is needed."},
    {"Text\\.StringBuilder\\.([gs]et_Chars|Insert|Remove|FindChunk)", REACH_CALLED,
     "Walks a StringBuilder's chain of pieces, with {}.",
     "Only append to it, and index the string that ToString gives, or a char array."},
    {"Text\\.RegularExpressions\\.RegexInterpreter", REACH_UNDER,
     "Matches with an interpreted Regex, in {}.",
     "Use [GeneratedRegex] or RegexOptions.Compiled. If the pattern nests repeats, try "
     "RegexOptions.NonBacktracking."},
    {"Enum\\.", REACH_CALLED, "Searches an enum's table of names or values, with {}.",
     "Use nameof, a switch, or an array that is filled once."},
    {"DateTime(Offset)?\\.(get_Now|get_Today|ToLocalTime)", REACH_CALLED,
     "Converts to the local time zone, with {}.",
     "Use DateTime.UtcNow, or Stopwatch.GetTimestamp for intervals."},
    {"Collections\\.Immutable\\.", REACH_CALLED,
     "Uses an immutable collection, with {}: each change copies, and all but the array are trees.",
     "Fill a Builder or a List, and read from an array or a FrozenDictionary."},
    {GENERIC "(Dictionary|HashSet)\\.", REACH_CALLED, "Looks keys up in a hash table, with {}.",
     "Look each key up once (TryGetValue, CollectionsMarshal.GetValueRefOrAddDefault), check that "
     "the keys' hash codes differ, or index an array by a small integer.",
     0.10},
    {"Buffer\\.(_?Memmove|BlockCopy|MemoryCopy|BulkMove)|SpanHelpers\\.Memmove|Array\\.(Copy|"
     "Resize|Clone)|"
     "(ReadOnly)?Span\\.(CopyTo|ToArray)|" GENERIC "List\\.ToArray",
     REACH_CALLED, "Copies memory, with {}.",
     "Pass a span or a slice in place of a copy, or swap two buffers.", 0.10},
    {"MathF?\\.Pow", REACH_CALLED, "Calls {}, which takes as long as dozens of multiplications.",
     "For a small whole power, multiply; for a power of two, shift."},
    {"Decimal[.+]", REACH_CALLED, "Computes with decimal, which is done in software.",
     "Count the smallest unit in a long, or use double where rounding allows.", 0.10},
    {"Console\\.Write", REACH_CALLED, "Writes to the console, with a system call for every {}.",
     "Write less, or through a StreamWriter on Console.OpenStandardOutput(), which buffers.", 0.20},
    {"IO\\.File\\.(Append|Exists|ReadAll|WriteAll|Open)", REACH_CALLED,
     "Goes to the file system again and again, with {}.",
     "Keep the file open, or keep what was read."},
};

static const char *package_hint(Analysis *analysis, const Method *callee)
{
    if (!callee->token || !callee->module)
        return NULL;
    g_autofree char *file = g_path_get_basename(callee->module->path);
    return g_str_has_prefix(file, "System.")
               ? NULL
               : analysis_text(analysis, "--own %s looks inside it.", file);
}

/* Time in the user's own callbacks, and in native code that they call directly, is theirs. */
static void other_charge(Analysis *analysis, Trace *trace)
{
    Place place = place_find(analysis, trace, 0, LISTING_NONE);
    guint inner = 0;
    while (inner < place.depth &&
           (!trace_method(trace, inner)->token || trace_method(trace, inner)->role))
        inner++;
    if (!place.own || !place.through || inner == place.depth)
        return;
    const char *callee = analysis_name(analysis, place.through);
    const Cause cause = {
        .kind = "callee",
        .certainty = CERTAINTY_LIKELY,
        .text = analysis_text(analysis, "The time goes to %s, outside your code.", callee),
        .remedy =
            "Call it less often or with less to do: keep its result, move it out of the loop, "
            "or look for a cheaper overload.",
        .part = analysis_text(analysis, "in %s",
                              analysis_name(analysis, trace_method(trace, inner)->name)),
        .evidence = package_hint(analysis, trace_method(trace, place.depth - 1)),
        .least_share = LEAST_OTHER,
        .recurs = true};
    charge_place(analysis, &cause, &place, trace_take(trace, 1));
}

static void find(Analysis *analysis)
{
    const Cause cause = {.kind = "callee",
                         .certainty = CERTAINTY_LIKELY,
                         .least_share = LEAST_ADVISED,
                         .recurs = true};
    rules_charge(analysis, &cause, RULES, G_N_ELEMENTS(RULES));
    for (guint i = 0; i < analysis->traces->len; i++)
        if (((Trace *)analysis->traces->pdata[i])->left > 0)
            other_charge(analysis, analysis->traces->pdata[i]);
}

const Kind kind_callee = {PRECEDENCE_REST, find};
