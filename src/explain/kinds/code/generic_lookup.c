/* Generic code that all reference types share finds what it needs of T in a table at run time, and
 * calls a helper the first time. What it finds cannot be inlined, which usually costs more than the
 * finding: so the helper's result is followed to the calls that are made through it. */
#include <string.h>

#include "explain/hot_code.h"
#include "explain/kind.h"
#include "explain/rules.h"

enum {
    SMALL_CALLEE = 128, /* bytes of code, most of which would go if it were inlined */
    CALL_SET_UP = 2,
    LOOKUP_LENGTH = 4,
    MOST_SLOTS = 64,
};

static const char *const LOOKUPS[] = {"CORINFO_HELP_RUNTIMEHANDLE_*", "*.GenericsHelpers.*", NULL};
static const char *const VIRTUALS[] = {"CORINFO_HELP_VIRTUAL_FUNC_PTR", "CORINFO_HELP_GVMLOOKUP*",
                                       "*.VirtualDispatchHelpers.*", NULL};

enum {
    SHARED,
    VIRTUAL
};

#define SERVICES "Runtime\\.CompilerServices\\."

static const Rule RULES[] = {
    [SHARED] = {"CORINFO_HELP_RUNTIMEHANDLE_|generic lookup|" SERVICES "GenericsHelpers",
                REACH_CALLED,
                "Looks a type argument up at run time (for typeof, a static field, new or a "
                "generic method), because all class type arguments share this code.",
                "Give it a struct as the type argument (an empty wrapper will do), which gets code "
                "of its own; or do the lookup once, outside the hot path."},
    [VIRTUAL] = {"CORINFO_HELP_(VIRTUAL_FUNC_PTR|GVMLOOKUP)|" SERVICES "VirtualDispatchHelpers",
                 REACH_CALLED,
                 "Calls a generic virtual or interface method, whose code is looked up in a hash "
                 "table on every call.",
                 "Put the type parameter on the interface or class and not on the method, call it "
                 "on a sealed type, or keep a delegate to it."},
};

static Cause cause_of(const Rule *rule)
{
    return (Cause){.kind = "shared-generic",
                   .certainty = CERTAINTY_CERTAIN,
                   .text = rule->text,
                   .key = rule->text,
                   .remedy = rule->remedy,
                   .least_share = 0.02};
}

/* The registers that may hold what a helper returned, after one more instruction. Stack slots that
 * get it are taken to keep it. */
static uint64_t follow(const HotCode *code, const char *const *helpers, int instruction,
                       uint64_t holders, GArray *slots)
{
    const Transfer *transfer = &code->transfers[instruction];
    Location from = transfer->from, to = transfer->to;
    bool carries = from.kind == LOCATION_REGISTER && (holders >> from.number & 1);
    for (guint i = 0; from.kind == LOCATION_STACK && i < slots->len; i++)
        carries |= g_array_index(slots, int64_t, i) == from.number;
    holders &= ~transfer->clobbers;
    if (hot_code_calls(code, instruction, helpers))
        return holders | UINT64_C(1) << transfer_result().number;
    if (transfer->kind != TRANSFER_MOVE || !carries)
        return holders;
    if (to.kind == LOCATION_STACK && slots->len < MOST_SLOTS)
        g_array_append_val(slots, to.number);
    return to.kind == LOCATION_REGISTER ? holders | UINT64_C(1) << to.number : holders;
}

/* For each instruction, whether it calls what one of the helpers returned. */
static bool *calls_through(const HotCode *code, const char *const *helpers)
{
    const Disasm *disasm = code->disasm;
    bool *through = g_new0(bool, code->count);
    g_autofree uint64_t *entering = g_new0(uint64_t, disasm->block_count);
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(int64_t));
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rank = 0; rank < disasm->block_count; rank++) {
            const Block *block = &disasm->blocks[disasm->order[rank]];
            uint64_t holders = entering[disasm->order[rank]];
            for (int i = (int)block->first; i < (int)(block->first + block->count); i++) {
                Location callee = code->transfers[i].from;
                through[i] |= disasm->instructions[i].flow == FLOW_CALL &&
                              callee.kind == LOCATION_REGISTER && (holders >> callee.number & 1);
                holders = follow(code, helpers, i, holders, slots);
            }
            for (uint32_t edge = 0; edge < block->edge_count; edge++) {
                uint64_t *next = &entering[disasm->edges[block->first_edge + edge]];
                changed |= (holders & ~*next) != 0;
                *next |= holders;
            }
        }
    }
    return through;
}

/* A large callee's time is its own work, but the stubs before it are not. */
static void call_charge(const HotCode *code, int call, Cause cause, bool names_callee)
{
    Analysis *analysis = code->analysis;
    const Site *site = hot_code_call_site(code, call);
    const Body *callee = NULL;
    for (guint i = 0; site && i < site->traces->len; i++) {
        const Trace *trace = site->traces->pdata[i];
        const Body *entered = trace->sites[trace_depth_of(trace, site) - 1]->body;
        if (entered->code->method->token && (!callee || entered->total > callee->total))
            callee = entered;
    }
    if (callee && names_callee) {
        cause.subject = callee->code->method;
        cause.text = analysis_text(analysis,
                                   "Calls %s through a lookup and cannot inline it, because all "
                                   "class type arguments share this generic code.",
                                   analysis_name(analysis, cause.subject->name));
    }
    for (guint i = 0; site && i < site->traces->len; i++) {
        Trace *trace = site->traces->pdata[i];
        const CodeVersion *leaf = trace->sites[0]->body->code;
        if (trace->sites[1] == site && (!leaf->method->token || leaf->size <= SMALL_CALLEE))
            charge_trace(analysis, &cause, trace, 1);
    }
    int first = (int)code->disasm->blocks[code->disasm->instructions[call].block].first;
    for (int i = MAX(call - CALL_SET_UP + 1, first); i <= call + 1; i++)
        charge_samples(analysis, &cause, code->body, i, i, call, 1);
}

/* The loads that try the table come before the branch to the helper. */
static void lookups_charge(const HotCode *code, const Cause *cause, uint32_t slow_path)
{
    for (uint32_t i = 0; i < code->disasm->block_count; i++) {
        const Block *block = &code->disasm->blocks[i];
        int branch = (int)(block->first + block->count - 1);
        if (block->taken != slow_path && block->next != slow_path)
            continue;
        for (int at = MAX(branch - LOOKUP_LENGTH + 1, (int)block->first); at < branch; at++)
            if (code->disasm->instructions[at].flow == FLOW_NEXT &&
                hot_code_is_users(code, at, NULL))
                hot_code_charge(code, cause, at, branch);
    }
}

static void search(const HotCode *code)
{
    const Cause cause = cause_of(&RULES[SHARED]);
    bool is_shared = strstr(code->body->code->method->name, "__Canon"), looks_up = false;
    for (int i = 0; i < code->count; i++) {
        const ListingInstruction *instruction = listing_instruction(code->listing, i);
        bool is_lookup = hot_code_calls(code, i, LOOKUPS);
        looks_up |= is_lookup || hot_code_calls(code, i, VIRTUALS);
        if (is_lookup)
            lookups_charge(code, &cause, code->disasm->instructions[i].block);
        if (is_shared && instruction->is_call &&
            code_role_of_name(instruction->target) == ROLE_STATICS &&
            !strcasestr(instruction->target, "thread"))
            hot_code_charge(code, &cause, i, i);
    }
    if (!looks_up)
        return;
    g_autofree bool *shared = calls_through(code, LOOKUPS);
    g_autofree bool *virtual = calls_through(code, VIRTUALS);
    for (int i = 0; i < code->count; i++)
        if ((shared[i] || virtual[i]) && hot_code_is_users(code, i, NULL))
            call_charge(code, i, cause_of(&RULES[virtual[i] ? VIRTUAL : SHARED]), !virtual[i]);
}

static void find(Analysis *analysis)
{
    const Cause common = cause_of(&RULES[SHARED]);
    rules_charge(analysis, &common, RULES, G_N_ELEMENTS(RULES));
    hot_code_each(analysis, search);
}

const Kind kind_generic_lookup = {PRECEDENCE_HELPER, find};
