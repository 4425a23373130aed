#include "run/timings.h"

#include "stats/sample.h"

/* Shorter entries take in their successor, which bounds the memory that a flood can take. */
#define SHORTEST_ENTRY_NS 200000

void timings_init(Timings *timings)
{
    *timings = (Timings){.entries = g_array_new(false, false, sizeof(TimedValue))};
}

void timings_clear(Timings *timings)
{
    g_clear_pointer(&timings->entries, g_array_unref);
}

static TimedValue *entry_at(const Timings *timings, guint index)
{
    return &g_array_index(timings->entries, TimedValue, index);
}

void timings_add(Timings *timings, const SubjectValue *value)
{
    TimedValue *last = timings->entries->len ? entry_at(timings, timings->entries->len - 1) : NULL;
    if (last &&
        (value->end_ns <= last->end_ns || last->end_ns - last->start_ns < SHORTEST_ENTRY_NS)) {
        last->count++;
        last->cost += (value->cost - last->cost) / (double)last->count;
        last->end_ns = MAX(last->end_ns, value->end_ns);
    } else {
        TimedValue entry = {value->start_ns, value->end_ns, timings->count, 1, value->cost};
        g_array_append_val(timings->entries, entry);
    }
    timings->count++;
    timings->last_ns = value->end_ns;
}

void timings_forget(Timings *timings)
{
    if (timings->entries->len > 1)
        g_array_remove_range(timings->entries, 0, timings->entries->len - 1);
}

static bool begins_inside(const TimedValue *entry, Window window)
{
    return entry->start_ns >= window.from_ns && entry->index >= window.from_index;
}

Selection timings_select(const Timings *timings, Window window)
{
    guint end = timings->entries->len;
    while (end > 0 && window.to_ns && entry_at(timings, end - 1)->end_ns > window.to_ns)
        end--;
    guint begin = end;
    while (begin > 0 && begins_inside(entry_at(timings, begin - 1), window))
        begin--;
    if (begin == end)
        return (Selection){0};
    const TimedValue *first = entry_at(timings, begin), *last = entry_at(timings, end - 1);
    return (Selection){first, end - begin, last->index + last->count - first->index,
                       last->end_ns - first->start_ns};
}

double selection_median(Selection selection)
{
    g_autofree double *costs = g_new(double, selection.entries);
    for (guint i = 0; i < selection.entries; i++)
        costs[i] = selection.first[i].cost;
    return sample_median(costs, selection.entries);
}
