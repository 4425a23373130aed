/* Compiles generated methods with each decision that they offer, and compares what they compute.
 *
 *     differential VARY DOTNET ASSEMBLY
 *
 * bench/generated.py writes the program. It prints rounds without end: the time, and then a digest
 * for each method Generated.CaseN. One process tries one variant of every method.
 *
 * The output has a line for each variant: its verdict, whether its code is new, its sort, the
 * method and the variant. The verdict is same, differs, crashed or void. The default itself is
 * judged against unoptimised code, and a variant differs if it agrees with neither. */
#include "code/code_hash.h"
#include "decision/steering.h"
#include "decision/vary.h"
#include "host/clock.h"

#include <stdio.h>

enum {
    FIRST_METHOD = 0x06000001,
    MIXTURES = 4, /* variants of several decisions, for each method */
    MIXED_ONE_IN = 4,
    MOST_DEEPER = 8,
    PATIENCE_SECONDS = 120,
};

typedef struct {
    guint number;
    uint32_t token;
    GPtrArray *offers;
    GPtrArray *deeper;         /* Variants: one offer, and one that only it uncovers */
    char *unoptimised, *plain; /* digests */
    uint64_t plain_code;

    /* Of the present process. */
    Variant *variant;
    uint64_t code; /* 0 until it is compiled in its last tier */
    bool applied;
    char *digest;
} Case;

typedef struct {
    const char *const *argv;
    CatalogModule *module;
    GArray *cases;
} Suite;

static Case *case_at(const Suite *suite, guint index)
{
    return &g_array_index(suite->cases, Case, index);
}

static void cases_find(Suite *suite)
{
    const Assembly *assembly = catalog_assembly(suite->module);
    for (uint32_t i = 0; assembly && i < assembly_method_count(assembly); i++) {
        g_autofree char *name = assembly_method_name(assembly, FIRST_METHOD + i);
        Case found = {suite->cases->len, FIRST_METHOD + i, .deeper = g_ptr_array_new()};
        if (name && g_str_has_prefix(name, "Generated.Case"))
            g_array_append_val(suite->cases, found);
    }
}

/* Such as the callees of a forced inline, or the guards of a method that was given a profile. */
static void deeper_gather(Case *each, const GPtrArray *offers)
{
    for (guint i = 0; i < offers->len && each->deeper->len < MOST_DEEPER; i++) {
        const Decision *offer = offers->pdata[i];
        if (offer->by_default || offer->stage != STAGE_SHAPE || offer->kind == DECISION_KNOB ||
            decision_list_find(each->offers, offer->fingerprint))
            continue;
        g_ptr_array_add(each->deeper, variant_copy(each->variant));
        variant_add(each->deeper->pdata[each->deeper->len - 1], offer);
    }
}

/* Returns whether this was a case's last tier. */
static bool code_take(const Suite *suite, const Compilation *compilation, const CodeMessage *code)
{
    if (!compilation || compilation->provisional ||
        (code->tier != TIER_1 && code->tier != TIER_FULL_OPTS))
        return false;
    CompilationReport report = {0};
    gsize size;
    const void *bytes = g_bytes_get_data(compilation->report, &size);
    Cursor body = cursor_make(bytes, size);
    compilation_report_lay_out(&(Codec){.in = &body}, &report);
    Case *each = case_at(suite, 0);
    while (each->token != report.token)
        each++;
    g_autoptr(Disasm) disasm = disasm_new(code->bytes, code->size, code->address, NULL);
    each->code = disasm ? code_hash(disasm) : code->size;
    each->applied = compilation->applied;
    g_autoptr(GPtrArray) offers = compilation_offers(compilation, NULL, 0, suite->module);
    if (!each->offers)
        each->offers = g_steal_pointer(&offers);
    else if (variant_size(each->variant) == 1 && change_is_safe(variant_change(each->variant, 0)) &&
             !g_str_has_suffix(variant_change(each->variant, 0), "=no") &&
             decision_kind_of(variant_change(each->variant, 0)) != DECISION_KNOB)
        deeper_gather(each, offers);
    return true;
}

/* Runs with the variants of the cases from `first` to `end`. False if no round came of it. */
static bool process_run(const Suite *suite, guint first, guint end, const char *setting)
{
    g_autoptr(SteeringRules) rules = steering_rules_new();
    guint awaited = 0, number = 0;
    for (guint i = first; i < end; i++) {
        Case *each = case_at(suite, i);
        steering_rules_set(rules, assembly_mvid(catalog_assembly(suite->module)), each->token,
                           each->variant);
        awaited += each->variant != NULL;
    }
    g_autofree char *variable = steering_rules_variable(rules);
    g_autoptr(GError) error = NULL;
    TargetOptions options = {
        .argv = suite->argv,
        .environment = (const char *[]){variable, "DOTNET_EnableDiagnostics_IPC=0",
                                        "DOTNET_EnableDiagnostics_Debugger=0", setting, NULL},
        .watch = WATCH_CODE | WATCH_DETAIL,
        .timeout_s = PATIENCE_SECONDS};
    g_autoptr(Target) target = target_launch(&options, &error);
    if (!target)
        g_error("%s", error->message);
    g_autoptr(Steering) steering = steering_new(target);
    uint64_t compiled_ns = 0;
    bool counts = false;
    for (TargetEvent event; target_next(target, -1, &event) != TARGET_FINISHED;) {
        const CodeMessage *code = &event.message.code;
        if (event.kind == TARGET_MESSAGE && event.message.type == MESSAGE_CODE &&
            code_take(suite, steering_compilation(steering, event.pid, code->address), code)) {
            awaited--;
            compiled_ns = event.time_ns;
        }
        if (event.kind != TARGET_LINE || event.is_stderr)
            continue;
        /* A round opens with the time. The margin is for the runtime to put new code in place. */
        if (g_str_has_prefix(event.line, "at ")) {
            uint64_t began_ns = g_ascii_strtoull(event.line + strlen("at "), NULL, 10);
            counts = awaited == 0 && began_ns > compiled_ns + 5 * NS_PER_MS;
            number = 0;
        } else if (counts) {
            g_free(case_at(suite, number)->digest);
            case_at(suite, number++)->digest = g_strdup(event.line);
            if (number == suite->cases->len)
                return true;
        }
    }
    return false;
}

static void case_print(const Case *each, const char *verdict)
{
    guint size = variant_size(each->variant);
    const char *sort = size == 0                                          ? "default"
                       : size > 1                                         ? "mixed"
                       : change_is_safe(variant_change(each->variant, 0)) ? "safe"
                                                                          : "experimental";
    printf("%s\t%s\t%s\tCase%u\t%s\n", verdict, each->code == each->plain_code ? "old" : "new",
           sort, each->number, variant_text(each->variant));
}

/* A crash is narrowed down by halves. */
static void variants_try(const Suite *suite, guint first, guint end)
{
    bool survived = process_run(suite, first, end, NULL);
    if (!survived && end - first > 1) {
        variants_try(suite, first, (first + end) / 2);
        variants_try(suite, (first + end) / 2, end);
        return;
    }
    for (guint i = first; i < end; i++) {
        const Case *each = case_at(suite, i);
        if (!each->variant)
            continue;
        bool same =
            g_str_equal(each->digest, each->plain) || g_str_equal(each->digest, each->unoptimised);
        case_print(each, !survived       ? "crashed"
                         : !same         ? "differs"
                         : each->applied ? "same"
                                         : "void");
    }
}

/* The offer with this number, and past the last of them a few mixtures, then the deeper ones. */
static Variant *variant_choose(const Case *each, guint number, GRand *random)
{
    if (number >= each->offers->len + MIXTURES) {
        number -= each->offers->len + MIXTURES;
        return number < each->deeper->len ? variant_copy(each->deeper->pdata[number]) : NULL;
    }
    Variant *variant = variant_new();
    for (guint i = 0; i < each->offers->len; i++) {
        const Decision *offer = each->offers->pdata[i];
        bool mixed = number >= each->offers->len && offer->trust == TRUST_SAFE &&
                     g_rand_int_range(random, 0, MIXED_ONE_IN) == 0;
        if (i == number || mixed)
            variant_add(variant, offer);
    }
    return variant;
}

static bool defaults_run(const Suite *suite, guint kinds)
{
    if (!process_run(suite, 0, 0, "DOTNET_JITMinOpts=1"))
        return false;
    for (guint i = 0; i < suite->cases->len; i++) {
        case_at(suite, i)->unoptimised = g_strdup(case_at(suite, i)->digest);
        case_at(suite, i)->variant = variant_new();
    }
    if (!process_run(suite, 0, suite->cases->len, NULL))
        return false;
    for (guint i = 0; i < suite->cases->len; i++) {
        Case *each = case_at(suite, i);
        each->plain = g_strdup(each->digest);
        each->plain_code = each->code;
        case_print(each, g_str_equal(each->plain, each->unoptimised) ? "same" : "differs");
        for (guint j = each->offers->len; j-- > 0;)
            if (!vary_has_decision(kinds, each->offers->pdata[j]))
                g_ptr_array_remove_index(each->offers, j);
    }
    return true;
}

int main(int argc, char **argv)
{
    enum {
        VARY = 1,
        DOTNET,
        ASSEMBLY,
        ARGUMENTS
    };
    guint kinds;
    if (argc != ARGUMENTS || !vary_parse(argv[VARY], &kinds, NULL)) {
        fputs("usage: differential VARY DOTNET ASSEMBLY\n", stderr);
        return 2;
    }
    Suite suite = {(const char *const *)argv + DOTNET,
                   catalog_module(catalog_new(), argv[ASSEMBLY], NULL),
                   g_array_new(false, true, sizeof(Case))};
    cases_find(&suite);
    if (suite.cases->len == 0 || !defaults_run(&suite, kinds)) {
        fputs("the program has no cases, or does not run\n", stderr);
        return 1;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint number = 0;; number++) {
        bool any = false;
        for (guint i = 0; i < suite.cases->len; i++) {
            Case *each = case_at(&suite, i);
            variant_free(each->variant);
            each->variant = variant_choose(each, number, random);
            any |= each->variant != NULL;
        }
        if (!any)
            return 0;
        variants_try(&suite, 0, suite.cases->len);
    }
}
