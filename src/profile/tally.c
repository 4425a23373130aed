/* One pass over the samples into arrays by index, then a sort of the methods that were seen. */
#include "profile/tally.h"

#include <string.h>

static bool iterations_contain(const GArray *iterations, uint64_t time)
{
    guint low = 0, high = iterations->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        const ProfileIteration *iteration = &g_array_index(iterations, ProfileIteration, middle);
        if (time < iteration->start_time)
            high = middle;
        else if (time >= iteration->end_time)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

bool sample_filter_accepts(const SampleFilter *filter, const Profile *profile, const Sample *sample)
{
    if (!filter)
        return sample->event == 0;
    const Process *process = profile->processes->pdata[sample->process];
    return sample->event == filter->event && (filter->pid == 0 || process->pid == filter->pid) &&
           sample->time >= filter->from && (filter->to == 0 || sample->time < filter->to) &&
           (!filter->iterations_only || iterations_contain(profile->iterations, sample->time));
}

guint sample_filter_end(const SampleFilter *filter, const Profile *profile)
{
    return filter && filter->to ? profile_first_sample_at(profile, filter->to)
                                : profile->samples->len;
}

typedef struct {
    guint row;         /* in Tally.methods, plus one; 0 if the method was not seen yet */
    guint last_sample; /* the last that counted towards its total, plus one */
} Slot;

/* Counts the sample towards the method's total, once however deep the recursion. */
static MethodTally *method_count(Tally *tally, Slot *slots, const Method *method, guint index,
                                 uint64_t period)
{
    Slot *slot = &slots[method->index];
    if (slot->row == 0) {
        g_array_append_val(tally->methods, (MethodTally){method});
        slot->row = tally->methods->len;
    }
    MethodTally *row = &g_array_index(tally->methods, MethodTally, slot->row - 1);
    if (slot->last_sample != index + 1)
        row->total_weight += period;
    slot->last_sample = index + 1;
    return row;
}

static void sample_count(Tally *tally, Slot *slots, const Profile *profile, guint index)
{
    const Sample *sample = profile_sample(profile, index);
    const CodeVersion *code = sample->code;
    tally->samples++;
    tally->weight += sample->period;
    tally->kind_weight[code->method->kind] += sample->period;
    tally->code_weight[code->index] += sample->period;
    tally->process_weight[sample->process] += sample->period;

    MethodTally *row = method_count(tally, slots, code->method, index, sample->period);
    row->samples++;
    row->weight += sample->period;
    if (!row->hottest || tally->code_weight[code->index] > tally->code_weight[row->hottest->index])
        row->hottest = code;
    if (code->method->kind == CODE_MANAGED) {
        row->tier_weight[code->tier] += sample->period;
        tally->tier_weight[code->tier] += sample->period;
    }
    for (guint depth = 0; depth < sample->frame_count; depth++)
        method_count(tally, slots, profile_frame(profile, sample, depth)->code->method, index,
                     sample->period);
}

static int row_compare(const void *left, const void *right)
{
    const MethodTally *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    if (a->total_weight != b->total_weight)
        return a->total_weight > b->total_weight ? -1 : 1;
    return strcmp(a->method->name, b->method->name);
}

Tally *tally_new(const Profile *profile, const SampleFilter *filter)
{
    Tally *tally = g_new0(Tally, 1);
    tally->methods = g_array_new(false, false, sizeof(MethodTally));
    tally->code_count = profile->code_versions->len;
    tally->code_weight = g_new0(uint64_t, tally->code_count);
    tally->process_weight = g_new0(uint64_t, profile->processes->len);
    g_autofree Slot *slots = g_new0(Slot, profile->methods->len);
    guint first = filter ? profile_first_sample_at(profile, filter->from) : 0;
    guint end = sample_filter_end(filter, profile);
    for (guint i = first; i < end; i++)
        if (sample_filter_accepts(filter, profile, profile_sample(profile, i)))
            sample_count(tally, slots, profile, i);
    g_array_sort(tally->methods, row_compare);
    return tally;
}

void tally_free(Tally *tally)
{
    if (!tally)
        return;
    g_array_unref(tally->methods);
    g_free(tally->code_weight);
    g_free(tally->process_weight);
    g_free(tally);
}

double tally_share(const Tally *tally, uint64_t weight)
{
    return tally->weight ? (double)weight / (double)tally->weight : 0;
}

static void match_add(GPtrArray *found, const Method *method, const char *pattern)
{
    if (method->kind == CODE_MANAGED && method->versions->len > 0 &&
        (!pattern || method_matches(method, pattern)))
        g_ptr_array_add(found, (void *)method);
}

GPtrArray *tally_find_methods(const Tally *tally, const Profile *profile, const char *pattern)
{
    GPtrArray *found = g_ptr_array_new();
    g_autofree bool *seen = g_new0(bool, profile->methods->len);
    for (guint rank = 0; rank < tally->methods->len; rank++) {
        const Method *method = tally_method(tally, rank)->method;
        seen[method->index] = true;
        match_add(found, method, pattern);
    }
    for (guint i = 0; i < profile->methods->len; i++)
        if (!seen[i])
            match_add(found, profile->methods->pdata[i], pattern);
    return found;
}
