#include "diff/ledger.h"

#include "explain/analysis.h"
#include "host/order.h"
#include "listing/lines_calls.h"

/* What colder code inlines says nothing of where the time is. */
static const double NOTICEABLE_CODE = 0.002;

static void shares_add(Shares **shares, const void *key, double share)
{
    if (!*shares)
        *shares = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double *sum = g_hash_table_lookup(*shares, key);
    if (!sum)
        g_hash_table_insert(*shares, (void *)key, sum = g_new0(double, 1));
    *sum += share;
}

double shares_get(Shares *shares, const void *key)
{
    const double *sum = shares ? g_hash_table_lookup(shares, key) : NULL;
    return sum ? *sum : 0;
}

const void *shares_top(Shares *shares)
{
    const void *top = NULL;
    g_autoptr(GList) keys = shares ? g_hash_table_get_keys(shares) : NULL;
    for (const GList *key = keys; key; key = key->next)
        if (!top || shares_get(shares, key->data) > shares_get(shares, top))
            top = key->data;
    return top;
}

static void steps_add(const Ledger *ledger, GArray *steps, const CodeVersion *code,
                      uint64_t address)
{
    uint32_t reached = COUNT_WHILE(code->inline_map_count, i,
                                   code->inline_map[i].native_offset <= address - code->start);
    for (uint32_t node = reached ? code->inline_map[reached - 1].node : 0;
         node > 0 && node < code->inline_count; node = code->inlines[node].parent) {
        const Method *method = code->inlines[node].method;
        StackStep step = {matching_twin(ledger->matching, method), method, code, true};
        if (method)
            g_array_append_val(steps, step);
    }
    StackStep step = {matching_twin(ledger->matching, code->method), code->method, code};
    g_array_append_val(steps, step);
}

void ledger_each_stack(const Ledger *ledger, void (*visit)(const Stack *stack, void *data),
                       void *data)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(StackStep));
    for (guint number = 0; number < SIDES * ledger->takes->count; number++) {
        Stack stack = {number % SIDES, number / SIDES};
        const Take *take = &ledger->takes->of[stack.side][stack.take];
        const Profile *profile = take->profile;
        g_autoptr(Tally) tally = tally_new(profile, &take->filter);
        guint end = sample_filter_end(&take->filter, profile);
        for (guint i = profile_first_sample_at(profile, take->filter.from); i < end; i++) {
            const Sample *sample = profile_sample(profile, i);
            if (!sample_filter_accepts(&take->filter, profile, sample))
                continue;
            steps_add(ledger, g_array_set_size(steps, 0), sample->code, sample->address);
            for (guint depth = 0; depth < sample_known_frames(sample); depth++) {
                const Frame *frame = profile_frame(profile, sample, depth);
                steps_add(ledger, steps, frame->code, frame->address - 1);
            }
            stack.share = tally_share(tally, sample->period);
            stack.steps = &g_array_index(steps, StackStep, 0);
            stack.depth = steps->len;
            visit(&stack, data);
        }
    }
}

typedef struct {
    Ledger *ledger;
    Shares *methods[SIDES], *codes[SIDES]; /* in and under each */
    GHashTable *inliners;                  /* a Twin to the hottest CodeVersion that inlines it */
    GHashTable *accounts;                  /* by Twin, or by name */
    GHashTable *calls;                     /* a Method to its MethodCalls */
    bool lacks_inlines;
} Builder;

static void heat_add(const Stack *stack, void *data)
{
    Builder *builder = data;
    builder->ledger->samples[stack->side][stack->take]++;
    for (guint i = 0; i < stack->depth; i++) {
        const StackStep *step = &stack->steps[i];
        shares_add(&builder->methods[stack->side], step->method, stack->share);
        if (!step->is_inlined)
            shares_add(&builder->codes[stack->side], step->code, stack->share);
        builder->lacks_inlines |= step->code->process && step->code->process->attached;
    }
}

static void twin_warm(Twin *twin, Side side, const Method *method, double heat)
{
    if (heat > twin->heat[side]) {
        twin->heat[side] = heat;
        twin->methods[side] = method;
    }
}

static double code_heat(const Builder *builder, const CodeVersion *code)
{
    return shares_get(builder->codes[SIDE_OLD], code) + shares_get(builder->codes[SIDE_NEW], code);
}

static void inlinees_note(Builder *builder, Side side, const CodeVersion *code)
{
    double heat = code_heat(builder, code);
    for (uint32_t node = 1; heat >= NOTICEABLE_CODE && node < code->inline_count; node++) {
        Twin *twin = matching_twin(builder->ledger->matching, code->inlines[node].method);
        if (!twin)
            continue;
        /* One that was folded into its caller's statement has no samples of its own. */
        twin_warm(twin, side, code->inlines[node].method, G_MINDOUBLE);
        if (heat > code_heat(builder, g_hash_table_lookup(builder->inliners, twin)))
            g_hash_table_insert(builder->inliners, twin, (void *)code);
    }
}

static bool method_has_loop(Catalog *catalog, const Method *method)
{
    CatalogModule *module = method_catalog_module(catalog, method);
    const Assembly *assembly = module ? catalog_assembly(module) : NULL;
    MethodBody body = assembly ? assembly_method_body(assembly, method->token) : (MethodBody){0};
    return body.il && il_shape(body.il, body.il_size).has_loop;
}

static bool twin_merges(const Builder *builder, const Twin *twin)
{
    const Ledger *ledger = builder->ledger;
    if (!twin_is_on_both_sides(twin))
        return true;
    /* Nothing says what was inlined before the agent came, or into precompiled code. */
    bool has_vanished = twin->heat[SIDE_OLD] == 0 || twin->heat[SIDE_NEW] == 0;
    if (has_vanished && builder->lacks_inlines)
        return true;
    return (g_hash_table_contains(builder->inliners, twin) ||
            (has_vanished && matching_compare_il(ledger->matching, twin) == IL_SAME)) &&
           !(method_has_loop(ledger->takes->catalog, twin->methods[SIDE_OLD]) &&
             method_has_loop(ledger->takes->catalog, twin->methods[SIDE_NEW]));
}

static void twins_classify(Builder *builder)
{
    const Matching *matching = builder->ledger->matching;
    g_autoptr(GHashTable) twins = g_hash_table_new(NULL, NULL);
    for (Side side = 0; side < SIDES && builder->methods[side]; side++) {
        g_autoptr(GList) methods = g_hash_table_get_keys(builder->methods[side]);
        g_autoptr(GList) codes = g_hash_table_get_keys(builder->codes[side]);
        for (const GList *method = methods; method; method = method->next) {
            Twin *twin = matching_twin(matching, method->data);
            twin_warm(twin, side, method->data, shares_get(builder->methods[side], method->data));
        }
        for (const GList *code = codes; code; code = code->next)
            inlinees_note(builder, side, code->data);
        for (const GList *method = methods; method; method = method->next)
            g_hash_table_add(twins, matching_twin(matching, method->data));
    }
    g_autoptr(GList) all =
        g_list_concat(g_hash_table_get_keys(twins), g_hash_table_get_keys(builder->inliners));
    for (const GList *twin = all; twin; twin = twin->next)
        ((Twin *)twin->data)->is_merged = twin_merges(builder, twin->data);
}

static void account_free(void *data)
{
    Account *account = data;
    for (guint number = 0; number < SIDES * MOST_TAKES; number++) {
        Entry *entry = &account->entries[number % SIDES][number / SIDES];
        Shares **all[] = {&entry->codes, &entry->bodies, &entry->called, &entry->through,
                          &entry->callers};
        for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
            g_clear_pointer(all[i], g_hash_table_unref);
    }
    g_free(account);
}

static Entry *entry_of(Builder *builder, const Stack *stack, const Twin *twin, const char *name)
{
    const void *key = twin ? (const void *)twin : name;
    Account *account = g_hash_table_lookup(builder->accounts, key);
    if (!account) {
        account = g_memdup2(&(Account){twin, name}, sizeof(Account));
        g_hash_table_insert(builder->accounts, (void *)key, account);
        g_ptr_array_add(builder->ledger->accounts, account);
    }
    Entry *entry = &account->entries[stack->side][stack->take];
    entry->share += stack->share;
    return entry;
}

static bool step_is_method(const StackStep *step)
{
    return step->method->kind == CODE_MANAGED && step->method->role == ROLE_NONE;
}

static bool stack_has_kind(const Stack *stack, CodeKind kind)
{
    for (guint i = 0; i < stack->depth; i++)
        if (stack->steps[i].method->kind == kind)
            return true;
    return false;
}

/* The step that pays, or NULL. */
static const StackStep *payer_find(const Stack *stack)
{
    const StackStep *outermost_own = NULL, *foreign = NULL, *outermost = NULL;
    for (const StackStep *step = stack->steps; step < stack->steps + stack->depth; step++) {
        if (step->twin->own && !step->twin->is_merged)
            return step;
        outermost_own = step->twin->own ? step : outermost_own;
        outermost = step_is_method(step) ? step : outermost;
        if (!foreign && step_is_method(step) && !step->twin->is_merged)
            foreign = step;
        if (method_name_is_host(step->method->name))
            break;
    }
    return outermost_own ? outermost_own : foreign ? foreign : outermost;
}

/* Recursion counts once. */
static bool step_is_first(const Stack *stack, const StackStep *step)
{
    const StackStep *before = step;
    while (before > stack->steps && (before[-1].twin != step->twin || before[-1].is_inlined))
        before--;
    return before == stack->steps;
}

static void callees_add(Entry *entry, const Stack *stack, const StackStep *end)
{
    const Twin *through = NULL;
    for (const StackStep *step = stack->steps; step < end; step++) {
        if (!step->is_inlined && step_is_first(stack, step)) {
            shares_add(&entry->bodies, step->code, stack->share);
            shares_add(&entry->called, step->twin, stack->share);
        }
        if (step_is_method(step) && (!step->twin->own || !twin_is_on_both_sides(step->twin)))
            through = step->twin;
    }
    if (through)
        shares_add(&entry->through, through, stack->share);
}

static bool twin_is_edited(const Builder *builder, const Twin *twin)
{
    return twin && twin->own && matching_compare_il(builder->ledger->matching, twin) == IL_CHANGED;
}

/* An edited inlinee of that code which calls the payer. One of a single statement is on no stack.
 */
static const Twin *folded_caller(const Builder *builder, const CodeVersion *code,
                                 const StackStep *payer)
{
    for (uint32_t node = 1; node < code->inline_count; node++) {
        const Method *method = code->inlines[node].method;
        const Twin *twin = matching_twin(builder->ledger->matching, method);
        if (twin == payer->twin || !twin_is_edited(builder, twin))
            continue;
        MethodCalls *calls = g_hash_table_lookup(builder->calls, method);
        if (!calls)
            g_hash_table_insert(builder->calls, (void *)method,
                                calls = method_calls_new(builder->ledger->takes->catalog, method));
        g_autofree char *name = method_name_plain(payer->method->name);
        for (guint i = 0; i < calls->calls->len; i++)
            if (method_calls_fit(calls, i, payer->method, name) == FIT_EXACT)
                return twin;
    }
    return NULL;
}

/* A method that is too large to optimise begins each call in its first code for good. */
static bool code_will_give_way(const CodeVersion *code)
{
    const GPtrArray *versions = code->method->versions;
    for (guint i = 0; i < versions->len; i++)
        if (((const CodeVersion *)versions->pdata[i])->tier == TIER_MIN_OPTS)
            return false;
    return tier_is_warming(code->tier);
}

static void stack_charge(const Stack *stack, void *data)
{
    static const char jit[] = "the JIT", collector[] = "the garbage collector",
                      native[] = "the runtime and native code",
                      warming[] = "code that is not optimised yet";
    Builder *builder = data;
    const Matching *matching = builder->ledger->matching;
    bool compiles = stack_has_kind(stack, CODE_JIT);
    const StackStep *payer = compiles ? NULL : payer_find(stack);
    if (!payer) {
        entry_of(builder, stack, NULL,
                 compiles                         ? jit
                 : stack_has_kind(stack, CODE_GC) ? collector
                                                  : native);
        return;
    }
    /* What the harness seems to gain is the benchmark's, from stacks that missed a frame. */
    if (method_is_harness(payer->method))
        return;
    /* How long a recording's warm-up lasts says more of the machine than of a method. */
    if (builder->ledger->takes->sets_warm_up_apart && code_will_give_way(payer->code)) {
        entry_of(builder, stack, NULL, warming);
        return;
    }
    /* Where the stack ends too soon, the code that inlines it elsewhere stands for the caller. */
    const CodeVersion *inliner = payer->twin->is_merged && payer == stack->steps + stack->depth - 1
                                     ? g_hash_table_lookup(builder->inliners, payer->twin)
                                     : NULL;
    if (inliner) {
        callees_add(entry_of(builder, stack, matching_twin(matching, inliner->method), NULL), stack,
                    payer + 1);
        return;
    }
    Entry *entry = entry_of(builder, stack, payer->twin, NULL);
    shares_add(&entry->codes, payer->code, stack->share);
    callees_add(entry, stack, payer);
    for (const StackStep *step = payer + 1; step < stack->steps + stack->depth; step++) {
        const Twin *edited = step == payer + 1 ? folded_caller(builder, step->code, payer) : NULL;
        if (!edited && twin_is_edited(builder, step->twin) && step->twin != payer->twin)
            edited = step->twin;
        if (edited) {
            shares_add(&entry->callers, edited, stack->share);
            break;
        }
    }
}

Ledger *ledger_new(const Takes *takes)
{
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){takes, matching_new(takes), g_ptr_array_new_with_free_func(account_free)};
    g_autoptr(GHashTable) inliners = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) accounts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) calls =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)method_calls_free);
    Builder builder = {ledger, .inliners = inliners, .accounts = accounts, .calls = calls};
    ledger_each_stack(ledger, heat_add, &builder);
    twins_classify(&builder);
    ledger_each_stack(ledger, stack_charge, &builder);
    for (Side side = 0; side < SIDES; side++) {
        g_clear_pointer(&builder.methods[side], g_hash_table_unref);
        g_clear_pointer(&builder.codes[side], g_hash_table_unref);
    }
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    if (!ledger)
        return;
    g_ptr_array_unref(ledger->accounts);
    matching_free(ledger->matching);
    g_free(ledger);
}

double account_share(const Ledger *ledger, const Account *account, Side side)
{
    double sum = 0;
    for (guint take = 0; take < ledger->takes->count; take++)
        sum += account->entries[side][take].share;
    return sum / ledger->takes->count;
}
