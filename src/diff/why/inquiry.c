#include "diff/why/inquiry.h"

#include <math.h>

#include "explain/wording.h"
#include "host/order.h"

/* A smaller remainder of an account is too few samples to tell how the account grew. */
static const double LEAST_REMAINDER = 0.1;

void inquiry_open(Inquiry *inquiry)
{
    inquiry->dear = method_delta_part(inquiry->method) >= 0 ? SIDE_NEW : SIDE_OLD;
    inquiry->cheap = side_other(inquiry->dear);
    for (guint take = 0; take < inquiry->ledger->takes->count; take++) {
        for (Side side = 0; side < SIDES; side++)
            view_init(&inquiry->views[side][take], inquiry->ledger, inquiry->account, side, take);
        HotDifference hot =
            views_compare(&inquiry->views[SIDE_OLD][take], &inquiry->views[SIDE_NEW][take]);
        inquiry->is_same_code |= hot.known && !hot.differs;
    }
}

ORDER_FALLING(heavier_first, Change, it->weight);

void inquiry_close(Inquiry *inquiry)
{
    MethodDelta *method = inquiry->method;
    g_array_sort(method->changes, heavier_first);
    bool has_both = inquiry->views[SIDE_OLD][0].listing && inquiry->views[SIDE_NEW][0].listing;
    for (Side side = 0; side < SIDES; side++) {
        if (has_both) {
            method->own[side] = view_inlined_instructions(&inquiry->views[side][0]);
            method->listings[side] = g_steal_pointer(&inquiry->views[side][0].listing);
        }
        for (guint take = 0; take < MOST_TAKES; take++)
            view_clear(&inquiry->views[side][take]);
    }
}

bool inquiry_has(const Inquiry *inquiry, const char *kind, double weight)
{
    for (guint i = 0; i < inquiry->method->changes->len; i++) {
        const Change *change = method_delta_change(inquiry->method, i);
        if ((!kind || g_str_equal(change->kind, kind)) && change->weight >= weight)
            return true;
    }
    return false;
}

Weight inquiry_weigh(const Inquiry *inquiry, double shares[SIDES][MOST_TAKES])
{
    Side dear = inquiry->dear, cheap = inquiry->cheap;
    double more = INFINITY, less = 0;
    for (guint take = 0; take < inquiry->ledger->takes->count; take++) {
        more = fmin(more, shares[dear][take] * inquiry->scales[dear]);
        less = fmax(less, shares[cheap][take] * inquiry->scales[cheap]);
    }
    /* Twice the work has twice of every cost, and none of them is the cause. */
    const double *costs = inquiry->method->costs;
    double growth = 1;
    if (less > 0 && costs[cheap] - less >= LEAST_REMAINDER * costs[cheap])
        growth = fmax((costs[dear] - more) / (costs[cheap] - less), 1);
    else if (less > 0)
        growth = costs[dear] / costs[cheap];
    double part = costs[dear] - costs[cheap];
    return (Weight){fmin((more - less) / part, 1), fmin((more - less * growth) / part, 1),
                    less == 0};
}

const char *inquiry_name(const Inquiry *inquiry, const Twin *twin)
{
    g_autofree char *name = name_as_written(twin_method(twin)->name);
    return difference_keep(inquiry->difference, name);
}

bool inquiry_inlines(const Inquiry *inquiry, Side side, const Twin *twin)
{
    for (guint take = 0; take < inquiry->ledger->takes->count; take++)
        if (!g_hash_table_contains(inquiry->views[side][take].inlinees, twin))
            return false;
    return true;
}

void inquiry_add(Inquiry *inquiry, Change change)
{
    const char **strings[] = {&change.kind,     &change.text, &change.remedy,
                              &change.evidence, &change.file, &change.source};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        *strings[i] = difference_keep(inquiry->difference, *strings[i]);
    g_array_append_val(inquiry->method->changes, change);
}
