/* A LINQ query that runs after the user's method has returned it, as when a web framework
 * serialises it. No line of theirs is on those stacks, but the query's lambdas are called from
 * them. */
#include "explain/kind.h"

static bool is_linq(const Method *method)
{
    return g_str_has_prefix(method->name, "System.Linq.") &&
           !g_str_has_prefix(method->name, "System.Linq.Expressions.");
}

/* The depth of the outermost LINQ method, if no method of the user's lies outside it; else -1. */
static int query_depth(const Trace *trace)
{
    for (int depth = (int)trace->depth - 1; depth >= 0 && !trace->sites[depth]->body->own; depth--)
        if (is_linq(trace_method(trace, (guint)depth)))
            return depth;
    return -1;
}

static void find(Analysis *analysis)
{
    g_autoptr(GPtrArray) traces = g_ptr_array_new();
    Place lambda = {0};
    for (guint i = 0; i < analysis->traces->len; i++) {
        Trace *trace = analysis->traces->pdata[i];
        if (query_depth(trace) < 0)
            continue;
        Place place = place_find(analysis, trace, 0, LISTING_NONE);
        if (!place.own)
            g_ptr_array_add(traces, trace);
        else if (!lambda.own || place.body->total > lambda.body->total)
            lambda = place;
    }
    const Cause cause = {
        .kind = "callee",
        .certainty = CERTAINTY_LIKELY,
        .text = "LINQ queries that your code hands on, such as the one with this lambda, run again "
                "each time that they are read.",
        .remedy = "Keep the result while its data stays the same, or write the query as a loop.",
        .least_share = 0.04,
        .is_direct = true};
    for (guint i = 0; lambda.own && i < traces->len; i++)
        charge_place(analysis, &cause, &lambda, trace_take(traces->pdata[i], 1));
}

const Kind kind_deferred = {PRECEDENCE_REST, find};
