#include "scripted.h"

#include "decision/vary.h"
#include "explore/budget.h"
#include "explore/search/search.h"
#include "stats/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SIZE = 500
};

Script *script_new(guint cses, guint inlines)
{
    Script *script = g_new0(Script, 1);
    script->methods = 1;
    script->cses = cses;
    script->inlines = inlines;
    script->noise = 0.02;
    script->build_seconds = 0.005;
    script->slice_seconds = 0.02;
    script->process_seconds = 0.6;
    return script;
}

void script_make_hostile(Script *script)
{
    script->noise = 0.03;
    script->drift = 0.1;
    script->outlier_share = 0.04;
    script->mode_share = 0.3;
    script->mode_gap = 0.15;
}

void script_make_rugged(Script *script, GRand *random)
{
    guint count = script->cses + script->inlines;
    for (guint i = 0; i < count; i++) {
        script->effects[i] = 0.01 + 0.03 * random_normal(random);
        for (guint j = i + 1; j < count; j++)
            if (g_rand_double(random) < 3.0 / count)
                script->interactions[i][j] = 0.04 * random_normal(random);
    }
}

double script_truth(const Script *script, guint64 mask)
{
    double sum = 0;
    mask &= ~script->inert;
    for (guint64 rest = mask; rest; rest &= rest - 1) {
        int i = __builtin_ctzll(rest);
        sum += script->effects[i];
        for (guint64 later = rest & (rest - 1); later; later &= later - 1)
            sum += script->interactions[i][__builtin_ctzll(later)];
    }
    return sum;
}

#define UNSAFE "knob:JitOptRepeat=all"

static guint64 fingerprint_bit(const char *fingerprint)
{
    if (g_str_equal(fingerprint, UNSAFE))
        return BIT(SCRIPT_MOST - 1);
    return BIT(strtoul(strchr(fingerprint, ':') + 1, NULL, 10));
}

static guint64 variant_mask(const Variant *variant)
{
    guint64 mask = 0;
    for (guint i = 0; i < variant_size(variant); i++)
        mask |= fingerprint_bit(variant_change(variant, i));
    return mask;
}

guint64 script_mask(const Study *study, guint experiment)
{
    g_autoptr(Variant) variant = variant_parse(study_experiment(study, experiment)->variant, NULL);
    return variant_mask(variant);
}

static double scripted_cost(Scripted *scripted, double truth)
{
    const Script *script = scripted->script;
    double cost = truth + script->noise * random_normal(scripted->random) +
                  script->drift * (sin(scripted->now / 3) + scripted->now / 30);
    if (g_rand_double(scripted->random) < script->mode_share)
        cost += script->mode_gap;
    if (g_rand_double(scripted->random) < script->outlier_share)
        cost += g_rand_double(scripted->random) * log(3);
    return 100 * exp(cost);
}

double scripted_measure(Scripted *scripted, guint64 mask)
{
    scripted->slices++;
    scripted->touched |= mask;
    scripted->now += scripted->script->slice_seconds;
    return scripted_cost(scripted, script_truth(scripted->script, mask));
}

static double scripted_now(Workload *workload)
{
    return ((Scripted *)workload)->now;
}

static guint code_size(const Script *script, guint64 mask)
{
    int size = DEFAULT_SIZE;
    for (guint i = 0; i < SCRIPT_MOST; i++)
        size += mask & ~script->inert & BIT(i) ? script->bytes[i] : 0;
    return (guint)size;
}

static guint64 code_hash(const Script *script, guint64 mask)
{
    return ((mask & ~script->inert) + 1) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
}

static Decision *scripted_decision(const Script *script, guint number)
{
    DecisionKind kind = number < script->cses ? DECISION_CSE : DECISION_INLINE;
    char fingerprint[32], label[32];
    g_snprintf(fingerprint, sizeof fingerprint, "%s:%08u=no", decision_kind_name(kind), number);
    g_snprintf(label, sizeof label, "refuse %s %u", decision_kind_name(kind), number);
    Decision *decision = decision_new(fingerprint, label);
    decision->mask_bit = kind == DECISION_CSE ? (int)number : -1;
    decision_add_feature(decision, "use_weight", number + 1);
    return decision;
}

static bool scripted_build(Workload *workload, guint method, const Variant *variant, Build *build,
                           G_GNUC_UNUSED GError **error)
{
    Scripted *scripted = (Scripted *)workload;
    const Script *script = scripted->script;
    guint64 mask = variant_mask(variant);
    scripted->builds++;
    scripted->now += script->build_seconds;
    build->offers = decision_list_new();
    if (script->unbuilt & BIT(method))
        *build = (Build){OUTCOME_VOID, "it is no longer called", .offers = build->offers};
    for (guint i = 0; i < script->cses + script->inlines; i++) {
        bool exists = !(script->needs[i] & mask);
        if (!exists && mask & BIT(i))
            build->outcome = OUTCOME_VOID;
        if (exists && !(mask & BIT(i))) {
            build->num_cse += i < script->cses;
            if ((mask & (BIT(script->cses) - 1)) == 0) /* only a shape's offers are ever read */
                g_ptr_array_add(build->offers, scripted_decision(script, i));
        }
    }
    if (script->ends_unsafe && !(mask & BIT(SCRIPT_MOST - 1))) {
        Decision *unsafe = decision_new(UNSAFE, "run the optimiser twice");
        unsafe->trust = scripted->trusts_all ? TRUST_SAFE : unsafe->trust;
        g_ptr_array_add(build->offers, unsafe);
    }
    scripted->touched |= mask;
    scripted->void_builds += build->outcome == OUTCOME_VOID;
    build->code_hash = code_hash(script, mask);
    build->code_size = code_size(script, mask);
    build->perf_score = 100 * exp(script_truth(script, mask));
    return true;
}

static void timing_crash(Measurement *result)
{
    result->outcome = OUTCOME_CRASHED;
    g_strlcpy(result->detail, "killed by SIGSEGV", sizeof result->detail);
}

/* Where the whole takes 1 by default. */
static double method_time(const Script *script, guint method, const Variant *variant)
{
    bool affected = variant && !(script->unaffected & BIT(method));
    return 0.9 / script->methods * exp(affected ? script_truth(script, variant_mask(variant)) : 0);
}

static bool allocates(const Script *script, const Variant *variant)
{
    return variant && variant_mask(variant) & script->allocating;
}

static double sampled_truth(const Script *script, const Variant *const *variants)
{
    double time = 0.1;
    for (guint i = 0; i < script->methods; i++)
        time += method_time(script, i, variants[i]) + 0.1 * allocates(script, variants[i]);
    return log(time);
}

static guint count_drawn(Scripted *scripted, double mean)
{
    return (guint)lround(fmax(mean + sqrt(mean) * random_normal(scripted->random), 0));
}

static bool scripted_slice_together(Workload *workload, const Variant *const *variants,
                                    Measurement *results, G_GNUC_UNUSED GError **error)
{
    Scripted *scripted = (Scripted *)workload;
    const Script *script = scripted->script;
    double truth = sampled_truth(script, variants), rate = script->samples / exp(truth), rest = 0.1;
    guint total = 0, varied = 0;
    for (guint i = 0; i < script->methods; i++) {
        double time = method_time(script, i, variants[i]);
        rest += variants[i] ? 0 : time;
        results[i].samples.own = variants[i] ? count_drawn(scripted, rate * time) : 0;
        guint usual = variants[i] ? (guint)(rate * method_time(script, i, NULL) / 20) : 0;
        results[i].samples.allocating =
            allocates(script, variants[i]) ? results[i].samples.own / 2 : usual;
        total += results[i].samples.own;
        varied += variants[i] != NULL;
    }
    guint unchanged = count_drawn(scripted, rate * rest);
    double cost = script->untimed ? 0 : scripted_cost(scripted, truth);
    for (guint i = 0; i < script->methods; i++) {
        results[i].cost = cost;
        results[i].samples.rest = unchanged;
        results[i].samples.total = total + unchanged;
    }
    scripted->slices++;
    scripted->most_together = MAX(scripted->most_together, varied);
    scripted->now += script->slice_seconds;
    return true;
}

static bool scripted_slice(Workload *workload, guint method, const Variant *variant,
                           Measurement *result, G_GNUC_UNUSED GError **error)
{
    Scripted *scripted = (Scripted *)workload;
    if (scripted->script->samples) {
        const Variant *variants[SCRIPT_MOST] = {0};
        Measurement results[SCRIPT_MOST] = {0};
        variants[method] = variant;
        scripted_slice_together(workload, variants, results, NULL);
        *result = results[method];
        return true;
    }
    guint64 mask = variant_mask(variant);
    result->cost = scripted_measure(scripted, mask);
    if (mask & scripted->script->crashing)
        timing_crash(result);
    return true;
}

static void scripted_process(Scripted *scripted, const Variant *const *variants,
                             Measurement *result)
{
    const Script *script = scripted->script;
    double truth = 0;
    scripted->processes++;
    scripted->now += script->process_seconds;
    for (guint i = script->methods; i-- > 0;) {
        if (!variants[i])
            continue;
        guint64 mask = variant_mask(variants[i]);
        scripted->touched |= mask;
        truth += script_truth(script, mask & ~script->pinned_only);
        result->code_hash = 31 * result->code_hash + code_hash(script, mask);
        result->code_size = code_size(script, mask & ~script->pinned_only);
        if (mask & script->fragile && g_rand_boolean(scripted->random))
            result->outcome = OUTCOME_VOID;
        if (mask & script->crashing)
            timing_crash(result);
    }
    result->cost =
        scripted_cost(scripted, script->samples ? sampled_truth(script, variants) : truth);
}

static bool scripted_confirm(Workload *workload, const Variant *const *const sides[2],
                             Measurement results[2], G_GNUC_UNUSED GError **error)
{
    scripted_process((Scripted *)workload, sides[0], &results[0]);
    scripted_process((Scripted *)workload, sides[1], &results[1]);
    return true;
}

static bool scripted_check(Workload *workload, const Variant *const *variants, Measurement *result,
                           G_GNUC_UNUSED GError **error)
{
    const Script *script = ((Scripted *)workload)->script;
    for (guint i = 0; i < script->methods; i++)
        if (variants[i] && variant_mask(variants[i]) & script->miscompiling)
            *result = (Measurement){OUTCOME_MISCOMPILED, "it printed 8"};
    return true;
}

static void scripted_free(Workload *workload)
{
    g_rand_free(((Scripted *)workload)->random);
    g_ptr_array_unref(workload->methods);
    g_bytes_unref(workload->preparation);
    g_free(workload);
}

Scripted *scripted_new(const Script *script, guint32 seed)
{
    static const WorkloadOps ops = {scripted_now,           scripted_build, scripted_slice,
                                    scripted_confirm,       scripted_free,  scripted_check,
                                    scripted_slice_together};
    Scripted *scripted = g_new(Scripted, 1);
    *scripted = (Scripted){
        .base = {.ops = &ops,
                 .unit = "us/op",
                 .live = true,
                 .preparation = g_bytes_new_static("profile", 7)},
        .script = script,
        .random = g_rand_new_with_seed(~seed),
    };
    scripted->base.methods = g_ptr_array_new_with_free_func((GDestroyNotify)workload_method_free);
    for (guint i = 0; i < script->methods; i++) {
        WorkloadMethod *method = workload_method_new();
        method->name = g_strdup_printf("Script.Method%u", i);
        method->identity = g_strdup(method->name);
        method->tier = g_strdup("Tier1");
        method->share = 0.9 / script->methods;
        method->joins = script->samples > 0;
        g_ptr_array_add(scripted->base.methods, method);
    }
    return scripted;
}

void scripted_spend(Scripted *scripted, Exploration *exploration, guint32 seed, double deadline)
{
    scripted_spend_on(scripted, exploration, vary_default(), seed, deadline);
}

void scripted_spend_on(Scripted *scripted, Exploration *exploration, guint kinds, guint32 seed,
                       double deadline)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GError) error = NULL;
    Trials trials = {exploration, &scripted->base, random};
    exploration_describe(exploration, &scripted->base);
    budget_spend(&trials, kinds, deadline, &error);
    g_assert_no_error(error);
    exploration->budget = deadline;
    exploration->spent = scripted->now;
}

Result *script_explore(const Script *script, Goal goal, double budget, guint32 seed)
{
    Scripted *scripted = scripted_new(script, seed);
    Exploration *exploration = exploration_new("key", "machine", "script", goal);
    scripted_spend(scripted, exploration, seed, budget);
    workload_free(&scripted->base);
    return result_new(exploration);
}

guint64 scripted_nominate(Scripted *scripted, guint32 seed, double seconds)
{
    g_autoptr(Exploration) exploration = exploration_new("key", "machine", "script", GOAL_SPEED);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GError) error = NULL;
    Trials trials = {exploration, &scripted->base, random};
    exploration_describe(exploration, &scripted->base);
    g_autoptr(Search) search = search_open(&trials, 0, vary_default(), &error);
    g_assert_no_error(error);
    search_run(search, seconds, &error);
    g_assert_no_error(error);
    int nominee = search_nominee(search);
    return nominee == NO_EXPERIMENT ? 0 : script_mask(exploration_study(exploration, 0), nominee);
}

typedef struct {
    const Script *script;
    guint32 seed;
} Recipe;

static Workload *job_open(G_GNUC_UNUSED GBytes *preparation, G_GNUC_UNUSED char **skipped,
                          void *data, G_GNUC_UNUSED GError **error)
{
    const Recipe *recipe = data;
    return &scripted_new(recipe->script, recipe->seed)->base;
}

bool script_explore_into(Store *store, const Script *script, const char *name, const char *machine,
                         const ExploreOptions *options, ExploreOutcome *outcome, GError **error)
{
    Recipe recipe = {script, options->seed};
    ExploreJob job = {name, name, machine, NULL, job_open, &recipe};
    return explore_run(store, &job, options, outcome, error);
}
