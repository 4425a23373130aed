#include "explain/evidence/calls.h"

#include <string.h>

#include "explain/evidence/methods.h"
#include "explain/wording.h"
#include "host/order.h"

enum {
    BRIEF_INSTRUCTIONS = 40,
    SMALL_BODY = 160,    /* bytes, of which even a few samples show the path */
    ENOUGH_SAMPLES = 40, /* to show it in a larger one */
    SET_UP = 2,          /* instructions before a call */
    MOST_SPELT = 4,
};

static const double HOT_CALL = 0.003;

static bool site_is_ordinary(const Site *site)
{
    const Method *method = site->body->code->method;
    return method->kind == CODE_MANAGED && method->role == ROLE_NONE;
}

/* The depth of the method that the call at `depth` reached; `depth` itself if it got no further
 * than stubs and helpers. */
static guint callee_depth(const Trace *trace, guint depth)
{
    for (guint inner = depth; inner-- > 0;)
        if (site_is_ordinary(trace->sites[inner]))
            return inner;
    return depth;
}

static bool trace_is_on_the_way(const Trace *trace, guint depth)
{
    const Method *method = trace_method(trace, depth - 1);
    return method->role == ROLE_DISPATCH || method->role == ROLE_CALL_STUB ||
           (method->kind == CODE_STUB && !method->role);
}

ORDER_FALLING(callee_order, Callee, it->share);

/* Returns the most that the call's price can be. */
static double callees_gather(const Site *site, GArray *callees)
{
    double near = 0;
    for (guint i = 0; i < site->traces->len; i++) {
        const Trace *trace = site->traces->pdata[i];
        guint depth = trace_depth_of(trace, site), inner = callee_depth(trace, depth), at = 0;
        near += inner == 0 || inner == depth ? trace->left : 0;
        if (inner == depth)
            continue;
        Body *body = trace->sites[inner]->body;
        while (at < callees->len &&
               g_array_index(callees, Callee, at).body->code->method != body->code->method)
            at++;
        if (at == callees->len)
            g_array_append_val(callees, (Callee){body});
        Callee *callee = &g_array_index(callees, Callee, at);
        callee->body = body->total > callee->body->total ? body : callee->body;
        callee->share += trace->share;
    }
    g_array_sort(callees, callee_order);
    return near;
}

static bool call_decode(Call *call)
{
    const CodeVersion *code = call->body->code;
    const Disasm *disasm = body_disasm(call->analysis, call->body);
    call->instruction = site_instruction(call->analysis, call->site);
    if (!disasm || call->instruction == LISTING_NONE)
        return false;
    const Instruction *decoded = &disasm->instructions[call->instruction];
    call->listed = listing_instruction(call->body->listing, call->instruction);
    const AddressName *name =
        profile_address_name(call->analysis->profile, code->process, call->listed->address);
    call->is_interface = name && name->kind == SYMBOL_DISPATCH;
    call->is_dispatched =
        call->is_interface || (decoded->loads && !decoded->memory && !call->listed->address);
    return decoded->flow == FLOW_CALL;
}

static void site_visit(Analysis *analysis, const Site *site, void (*visit)(const Call *call),
                       const void *data)
{
    g_autoptr(GArray) callees = g_array_new(false, false, sizeof(Callee));
    if (callees_gather(site, callees) < HOT_CALL * analysis->share)
        return;
    Call call = {.analysis = analysis,
                 .data = data,
                 .site = site,
                 .body = site->body,
                 .callees = (const Callee *)(void *)callees->data,
                 .callee_count = callees->len};
    for (guint i = 0; i < callees->len; i++)
        call.callee_share += call.callees[i].share;
    call.callee = callees->len ? call.callees[0].body->code->method : NULL;
    bool concerns_user =
        (call.callee && call.callees[0].body->own) || !site->body->code->method->token;
    if ((concerns_user || site->body->has_own) && call_decode(&call) &&
        (concerns_user || body_is_own_at(analysis, site->body, call.instruction)))
        visit(&call);
}

void calls_each(Analysis *analysis, void (*visit)(const Call *call), const void *data)
{
    for (guint i = 0; i < analysis->bodies->len; i++) {
        const Body *body = analysis->bodies->pdata[i];
        if (!tier_is_optimised(body->code->tier) || body->code->method->role)
            continue;
        for (guint j = 0; j < body->sites->len; j++) {
            const Site *site = body->sites->pdata[j];
            if (site->is_call && site->share >= HOT_CALL * analysis->share)
                site_visit(analysis, site, visit, data);
        }
    }
}

bool body_is_brief(Analysis *analysis, Body *body)
{
    const Disasm *disasm = body_disasm(analysis, body);
    if (!disasm ||
        (body->code->size > SMALL_BODY && analysis_samples(analysis, body->self) < ENOUGH_SAMPLES))
        return false;
    g_autofree double *heat = g_new0(double, disasm->block_count);
    for (guint i = 0; i < body->sites->len; i++) {
        const Site *site = body->sites->pdata[i];
        uint32_t instruction = disasm_find(disasm, site->offset);
        if (instruction != DISASM_NONE)
            heat[disasm->instructions[instruction].block] += site->share;
    }
    uint32_t instructions = 0;
    for (uint32_t i = 0; i < disasm->block_count; i++) {
        if (heat[i] <= body->total / 100)
            continue;
        if (disasm->blocks[i].loop != DISASM_NONE)
            return false;
        instructions += disasm->blocks[i].count;
    }
    return instructions <= BRIEF_INSTRUCTIONS;
}

/* A sample falls after the instruction that took the time, and a load or arithmetic would take
 * that time in the caller too. */
static bool follows_work(const Disasm *disasm, int instruction)
{
    const Instruction *before = instruction > 0 ? &disasm->instructions[instruction - 1] : NULL;
    return before && ((before->loads && !before->on_stack && before->flow == FLOW_NEXT) ||
                      before->work == WORK_DIVIDE || before->work == WORK_DIVIDE_WIDE ||
                      before->work == WORK_FLOAT || before->work == WORK_FLOAT_DIVIDE ||
                      before->work == WORK_SLOW);
}

static bool sample_is_price(const Call *call, const Site *leaf, GHashTable *brief)
{
    Analysis *analysis = call->analysis;
    Body *body = leaf->body;
    if (leaf->offset == 0)
        return true;
    const Disasm *disasm = analysis_is_slight(analysis, body->self) || !body->code->process
                               ? NULL
                               : body_disasm(analysis, body);
    int instruction = disasm ? site_instruction(analysis, leaf) : LISTING_NONE;
    if (instruction == LISTING_NONE || follows_work(disasm, instruction))
        return false;
    if (!g_hash_table_contains(brief, body))
        g_hash_table_insert(brief, body, GINT_TO_POINTER(body_is_brief(analysis, body)));
    return g_hash_table_lookup(brief, body) ||
           listing_instruction(body->listing, instruction)->part != LISTING_BODY;
}

double call_charge(const Call *call, const Cause *cause)
{
    Analysis *analysis = call->analysis;
    g_autoptr(GHashTable) brief = g_hash_table_new(NULL, NULL);
    double share = 0;
    for (guint i = 0; i < call->site->traces->len; i++) {
        Trace *trace = call->site->traces->pdata[i];
        guint depth = trace_depth_of(trace, call->site), inner = callee_depth(trace, depth);
        if (inner == depth ? trace_is_on_the_way(trace, depth)
                           : inner == 0 && sample_is_price(call, trace->sites[0], brief))
            share += charge_trace(analysis, cause, trace, depth);
    }
    const Disasm *disasm = call->body->disasm;
    int at = call->instruction, first = (int)disasm->blocks[disasm->instructions[at].block].first;
    for (int i = MAX(at - SET_UP, first); i <= at + 1; i++)
        if (i > at ||
            (!follows_work(disasm, i) && (i == 0 || disasm->instructions[i - 1].flow != FLOW_CALL)))
            share += charge_samples(analysis, cause, call->body, i, i, at, 1);
    return share;
}

/* Shared generic code does not have its receiver's type arguments in its name. */
static bool receiver_is_callee(const Histogram *histogram, const char *receiver, const char *callee)
{
    if (histogram->of_methods)
        return g_str_equal(receiver, callee);
    size_t length = strstr(callee, "__Canon") ? strcspn(receiver, "<") : strlen(receiver);
    return strncmp(receiver, callee, length) == 0 && callee[length] && strchr(".<", callee[length]);
}

static guint histogram_fit(const Call *call, const Histogram *histogram)
{
    guint fit = 0;
    for (uint32_t i = 0; i < histogram->count; i++)
        for (guint j = 0; histogram->receivers[i].name && j < call->callee_count; j++)
            fit += receiver_is_callee(histogram, histogram->receivers[i].name,
                                      call->callees[j].body->code->method->name);
    return fit;
}

/* An instruction is known only by its statement, which may be that of an inlinee's caller. */
const Histogram *call_histogram(const Call *call)
{
    const CodeVersion *code = call->body->code;
    const Method *method = body_method_at(call->analysis, call->body, call->instruction);
    const Histogram *best = NULL;
    guint best_rank = 0;
    for (uint32_t node = 0; node < MAX(code->inline_count, 1); node++) {
        const Method *owner = node ? code->inlines[node].method : code->method;
        const GArray *histograms = owner ? profile_histograms(code->process, owner) : NULL;
        for (guint i = 0; histograms && i < histograms->len; i++) {
            const Histogram *histogram = &g_array_index(histograms, Histogram, i);
            bool is_near =
                owner == method && histogram->il_offset >= (int32_t)call->listed->il_offset;
            guint fit = histogram_fit(call, histogram),
                  rank = fit || !call->callee ? 2 * fit + is_near : 0;
            if (rank > best_rank) {
                best = histogram;
                best_rank = rank;
            }
        }
    }
    return best;
}

const char *histogram_spell(Analysis *analysis, const Histogram *histogram)
{
    /* Lambdas have no names to tell them apart. */
    if (histogram->of_methods && histogram->count > 1)
        return analysis_text(analysis, "%u targets, the commonest in %.0f%% of the calls",
                             histogram->count, 100 * histogram->receivers[0].share);
    g_autoptr(GString) text = g_string_new(NULL);
    uint32_t count = MIN(histogram->count, MOST_SPELT);
    for (uint32_t i = 0; i < count; i++) {
        const Receiver *receiver = &histogram->receivers[i];
        const char *name = !receiver->name         ? "others"
                           : histogram->of_methods ? analysis_name(analysis, receiver->name)
                                                   : analysis_type_name(analysis, receiver->name);
        g_string_append_printf(text, "%s%s %.0f%%",
                               i == 0                      ? ""
                               : i + 1 == histogram->count ? " and "
                                                           : ", ",
                               name, 100 * receiver->share);
    }
    if (count < histogram->count)
        g_string_append_printf(text, " and %u more", histogram->count - count);
    return analysis_text(analysis, "%s", text->str);
}

bool call_is_of_delegate(const Call *call)
{
    if (call->is_interface)
        return false;
    const Histogram *histogram = call_histogram(call);
    if (histogram || !call->callee)
        return histogram && histogram->of_methods;
    const Assembly *assembly = method_assembly(call->analysis, call->callee);
    return !call->callee->token ||
           (assembly && assembly_method_binding(assembly, call->callee->token) == BINDING_DIRECT);
}

const char *call_name(const Call *call)
{
    if (call_is_of_delegate(call))
        return "a delegate";
    const char *target = call->listed->target;
    if (call->listed->inferred && !strstr(target, " or "))
        return analysis_name(call->analysis, target);
    const char *name =
        call->callee ? analysis_name(call->analysis, call->callee->name) : "a method";
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}
