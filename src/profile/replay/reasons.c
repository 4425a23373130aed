#include "profile/reasons.h"

#include <string.h>

#include "host/order.h"
#include "profile/state.h"

static const AgentState *agent_of(const Process *process)
{
    return process ? ((const ProcessState *)process)->agent : NULL;
}

static const char *text_keep(Profile *profile, const char *text)
{
    return g_string_chunk_insert_const(profile->state->strings, text);
}

static void refusals_apply(Profile *profile, AgentState *agent, CodeOrigin *origin,
                           const CompilationMessage *from)
{
    Refusal *refusals = profile_allocate(profile, from->refusal_count, sizeof *refusals);
    for (uint32_t i = 0; i < from->refusal_count; i++) {
        const InlineRefusal *told = &from->refusals[i];
        void *callee = GSIZE_TO_POINTER(told->callee);
        refusals[i] = (Refusal){told->callee, text_keep(profile, from->reasons + told->reason)};
        if (told->is_lasting && !g_hash_table_contains(agent->never_inlined, callee))
            g_hash_table_insert(agent->never_inlined, callee, (void *)refusals[i].reason);
    }
    origin->refusals = refusals;
    origin->refusal_count = from->refusal_count;
}

ORDER_FALLING(receiver_order, Receiver, it->share);

static const char *receiver_name(const Profile *profile, const Process *process,
                                 const ReceiverCount *told)
{
    if (told->is_method) {
        const Method *method = profile_method_by_id(profile, process, told->target);
        return method ? method->name : NULL;
    }
    const AddressName *type = profile_address_name(profile, process, told->target);
    return type ? type->name : NULL;
}

static Histogram histogram_make(Profile *profile, const Process *process, const ReceiverCount *told,
                                uint32_t count)
{
    Receiver *receivers = profile_allocate(profile, count, sizeof *receivers);
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += told[i].count;
    for (uint32_t i = 0; i < count; i++)
        receivers[i] =
            (Receiver){receiver_name(profile, process, &told[i]), told[i].count / MAX(total, 1)};
    qsort(receivers, count, sizeof *receivers, receiver_order);
    return (Histogram){told->il_offset, told->is_method, count, receivers};
}

static void receivers_apply(Profile *profile, ProcessState *process, const CompilationMessage *from)
{
    GArray *histograms = NULL;
    const ReceiverCount *first = from->receivers, *last = first + from->receiver_count;
    for (const ReceiverCount *start = first, *end; start < last; start = end) {
        for (end = start; end < last && end->method == start->method &&
                          end->il_offset == start->il_offset && end->is_method == start->is_method;)
            end++;
        const Method *method = profile_method_by_id(profile, &process->process, start->method);
        if (!method)
            continue;
        if (start == first || start[-1].method != start->method) {
            histograms = g_array_new(false, false, sizeof(Histogram));
            g_hash_table_insert(process->agent->histograms, (void *)method, histograms);
        }
        Histogram histogram =
            histogram_make(profile, &process->process, start, (uint32_t)(end - start));
        g_array_append_val(histograms, histogram);
    }
}

void compilation_apply(Profile *profile, ProcessState *process, const Message *message)
{
    const CompilationMessage *from = &message->compilation;
    CodeVersion *code = range_index_find(process->agent->code, from->address, message->time_ns);
    if (!code || code->start != from->address)
        return;
    CodeOrigin *origin = profile_allocate(profile, 1, sizeof *origin);
    *origin = (CodeOrigin){from->cpu_ns, from->flags};
    refusals_apply(profile, process->agent, origin, from);
    receivers_apply(profile, process, from);
    code->origin = origin;
}

void incident_apply(Profile *profile, const ProcessState *process, const Message *message)
{
    const IncidentMessage *from = &message->incident;
    uint64_t *frames = profile_allocate(profile, from->frame_count, sizeof *frames);
    for (uint32_t i = 0; i < from->frame_count; i++)
        frames[i] = from->frames[i];
    Incident incident = {from->kind,        &process->process,
                         message->time_ns,  from->count,
                         from->amount,      text_keep(profile, from->type),
                         from->frame_count, frames};
    g_array_append_val(profile->state->incidents, incident);
}

const char *profile_inline_refusal(const CodeVersion *caller, const CodeVersion *callee)
{
    const CodeOrigin *origin = caller->origin;
    const AgentState *agent = agent_of(caller->process);
    for (uint32_t i = 0; origin && i < origin->refusal_count; i++)
        if (profile_method_by_id(NULL, caller->process, origin->refusals[i].callee) ==
            callee->method)
            return origin->refusals[i].reason;
    return agent ? g_hash_table_lookup(agent->never_inlined, GSIZE_TO_POINTER(callee->function_id))
                 : NULL;
}

const GArray *profile_histograms(const Process *process, const Method *method)
{
    const AgentState *agent = agent_of(process);
    return agent ? g_hash_table_lookup(agent->histograms, method) : NULL;
}

const GArray *profile_incidents(const Profile *profile)
{
    return profile->state->incidents;
}

bool profile_has_reasons(const Profile *profile)
{
    bool found = profile->state->incidents->len > 0;
    for (guint i = 0; i < profile->code_versions->len && !found; i++)
        found = ((const CodeVersion *)profile->code_versions->pdata[i])->origin != NULL;
    return found;
}
