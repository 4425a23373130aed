/* Shows steering at its lowest level, for the steering bench and for bringing up a new JIT.
 *
 *     steer_trace ASSEMBLY METHOD VARIANT COMMAND...
 *
 * Prints a line for each optimised compilation of the method, and one for each decision that it has
 * on offer. With the VARIANT "each", it goes on to swap in every offer alone. With
 * "first", it ends the program at the first such compilation. */
#include "decision/steering.h"

#include <signal.h>
#include <stdio.h>

typedef struct {
    Target *target;
    Steering *steering;
    CatalogModule *module;
    SteeringRules *rules;
    uint32_t token;
    RejitMethod method;
    bool sweep, stops;
    GPtrArray *offers; /* of the first Tier-1 compilation */
    guint swaps;
} Trace;

static void rule_set(Trace *trace, const Variant *variant)
{
    steering_rules_set(trace->rules, assembly_mvid(catalog_assembly(trace->module)), trace->token,
                       variant);
}

static void swap_next(Trace *trace, pid_t pid)
{
    if (trace->swaps == trace->offers->len) {
        target_stop(trace->target, SIGKILL, 0);
        return;
    }
    g_autoptr(Variant) variant = variant_new();
    variant_add(variant, trace->offers->pdata[trace->swaps++]);
    rule_set(trace, variant);
    steering_send(trace->steering, pid, trace->rules, NULL);
    target_send(trace->target, pid,
                &(Message){.type = MESSAGE_REJIT, .rejit = {trace->swaps, 1, &trace->method}});
}

static GPtrArray *offers_print(const Trace *trace, const Compilation *compilation,
                               const CodeMessage *code)
{
    g_autofree Inlinee *inlinees = g_new0(Inlinee, code->node_count + 1);
    for (uint32_t i = 1; i < code->node_count; i++)
        inlinees[i].function_id = code->nodes[i].method;
    GPtrArray *offers = compilation_offers(compilation, inlinees, code->node_count, trace->module);
    for (guint i = 0; i < offers->len; i++) {
        const Decision *offer = offers->pdata[i];
        printf("offer\t%s\t%s\n", offer->fingerprint, offer->label);
    }
    return offers;
}

static void code_seen(Trace *trace, pid_t pid, const CodeMessage *code)
{
    const Compilation *compilation = steering_compilation(trace->steering, pid, code->address);
    if (!compilation || compilation->provisional || !tier_is_optimised(code->tier))
        return;
    printf("compiled\t%s\t%u\t%u\t%s\t%s\t%s\n", tier_name(code->tier), code->size,
           compilation->num_cse, compilation->applied ? "applied" : compilation->why_not,
           compilation->variant, compilation->plan_target);
    g_autoptr(GPtrArray) offers = trace->offers ? NULL : offers_print(trace, compilation, code);
    if (trace->stops)
        target_stop(trace->target, SIGKILL, 0);
    if (!trace->sweep || code->tier == TIER_OSR)
        return;
    if (offers)
        trace->offers = g_steal_pointer(&offers);
    swap_next(trace, pid);
}

static uint32_t token_find(const Assembly *assembly, const char *method)
{
    enum {
        FIRST_METHOD = 0x06000001
    };
    for (uint32_t i = 0; assembly && i < assembly_method_count(assembly); i++) {
        g_autofree char *name = assembly_method_name(assembly, FIRST_METHOD + i);
        if (g_strcmp0(name, method) == 0)
            return FIRST_METHOD + i;
    }
    return 0;
}

static void events_follow(Trace *trace)
{
    const uint8_t *mvid = assembly_mvid(catalog_assembly(trace->module));
    for (TargetEvent event; target_next(trace->target, -1, &event) != TARGET_FINISHED;) {
        const Message *message = &event.message;
        if (event.kind != TARGET_MESSAGE)
            continue;
        if (message->type == MESSAGE_MODULE && memcmp(message->module.mvid, mvid, MVID_SIZE) == 0)
            trace->method = (RejitMethod){message->module.id, trace->token};
        if (message->type == MESSAGE_CODE)
            code_seen(trace, event.pid, &message->code);
    }
}

int main(int argc, char **argv)
{
    enum {
        ASSEMBLY = 1,
        METHOD,
        VARIANT,
        COMMAND
    };
    if (argc <= COMMAND) {
        fputs("usage: steer_trace ASSEMBLY METHOD VARIANT COMMAND...\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(SteeringRules) rules = steering_rules_new();
    Trace trace = {.module = catalog_module(catalog, argv[ASSEMBLY], NULL),
                   .rules = rules,
                   .sweep = g_str_equal(argv[VARIANT], "each"),
                   .stops = g_str_equal(argv[VARIANT], "first")};
    trace.token = token_find(catalog_assembly(trace.module), argv[METHOD]);
    g_autoptr(Variant) variant =
        variant_parse(trace.sweep || trace.stops ? "" : argv[VARIANT], &error);
    if (!trace.token || !variant) {
        fprintf(stderr, "%s\n", error ? error->message : "no such method");
        return 1;
    }
    rule_set(&trace, variant);
    g_autofree char *variable = steering_rules_variable(rules);
    TargetOptions options = {.argv = (const char *const *)argv + COMMAND,
                             .environment = (const char *[]){variable, NULL},
                             .watch = WATCH_CODE | WATCH_DETAIL};
    g_autoptr(Target) target = trace.target = target_launch(&options, &error);
    if (!target) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    trace.steering = steering_new(target);
    events_follow(&trace);
    steering_free(trace.steering);
    g_clear_pointer(&trace.offers, g_ptr_array_unref);
    return target_exit(target)->stopped ? 0 : target_exit(target)->status;
}
