/* Sending rules, and keeping what the agents answer. */
#include "decision/steering.h"

#include "host/error.h"

#include <string.h>

struct SteeringRules {
    GTree *variants; /* selector -> the variant's text */
};

static int selector_compare(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    return strcmp(a, b);
}

SteeringRules *steering_rules_new(void)
{
    SteeringRules *rules = g_new(SteeringRules, 1);
    rules->variants = g_tree_new_full(selector_compare, NULL, g_free, g_free);
    return rules;
}

void steering_rules_free(SteeringRules *rules)
{
    if (rules)
        g_tree_unref(rules->variants);
    g_free(rules);
}

void steering_rules_set(SteeringRules *rules, const uint8_t *mvid, uint32_t token,
                        const Variant *variant)
{
    g_autoptr(GString) selector = g_string_new("method=");
    for (size_t i = 0; i < MVID_SIZE; i++)
        g_string_append_printf(selector, "%02x", mvid[i]);
    g_string_append_printf(selector, ".%08x", token);
    if (variant)
        g_tree_replace(rules->variants, g_strdup(selector->str), g_strdup(variant_text(variant)));
    else
        g_tree_remove(rules->variants, selector->str);
}

char *steering_rules_text(const SteeringRules *rules)
{
    GString *text = g_string_new(STEERING_VERSION);
    for (GTreeNode *node = g_tree_node_first(rules->variants); node;
         node = g_tree_node_next(node)) {
        const char *selector = g_tree_node_key(node), *changes = g_tree_node_value(node);
        g_string_append_printf(text, "/%s%s%s", selector, *changes ? "," : "", changes);
    }
    return g_string_free(text, false);
}

char *steering_rules_variable(const SteeringRules *rules)
{
    g_autofree char *text = steering_rules_text(rules);
    return g_strconcat(STEERING_VARIABLE "=", text, NULL);
}

static char *text_or_null(const char *text)
{
    return *text ? g_utf8_make_valid(text, -1) : NULL;
}

JitIdentity *jit_identity_decode(Cursor body)
{
    JitReport report = {0};
    jit_report_lay_out(&(Codec){.in = &body}, &report);
    if (body.failed)
        return NULL;
    JitIdentity *jit = g_new0(JitIdentity, 1);
    jit->runtime_version = g_strdup(report.runtime_version);
    jit->build_id = g_strdup(report.build_id);
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        jit->unavailable[kind] = text_or_null(report.why_not[kind]);
    return jit;
}

void jit_identity_free(JitIdentity *jit)
{
    if (!jit)
        return;
    g_free(jit->runtime_version);
    g_free(jit->build_id);
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        g_free(jit->unavailable[kind]);
    g_free(jit);
}

Compilation *compilation_decode(Cursor body, const JitIdentity *jit)
{
    CompilationReport report = {0};
    size_t start = body.offset;
    compilation_report_lay_out(&(Codec){.in = &body}, &report);
    if (body.failed)
        return NULL;
    Compilation *compilation = g_new(Compilation, 1);
    *compilation = (Compilation){
        .function_id = report.function,
        .code_start = report.code_start,
        .code_size = report.code_size,
        .variant = g_strdup(report.variant),
        .applied = !*report.why_not,
        .why_not = text_or_null(report.why_not),
        .provisional = report.provisional,
        .num_cse = report.performed,
        .jit = jit,
        .plan_target = text_or_null(report.plan_target),
        .report = g_bytes_new(body.data + start, body.size - start),
    };
    return compilation;
}

GPtrArray *compilation_offers(const Compilation *compilation, const Inlinee *inlinees,
                              size_t inlinee_count, CatalogModule *module)
{
    CompilationReport report = {0};
    Offering offering = {&report, inlinees, inlinee_count, module, decision_list_new()};
    gsize size;
    const void *bytes = g_bytes_get_data(compilation->report, &size);
    Cursor body = cursor_make(bytes, size);
    compilation_report_lay_out(&(Codec){.in = &body}, &report);
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        decision_kind(kind)->offer(&offering, report.seen[kind]);
    return offering.offers;
}

void offering_locate(const Offering *offering, Decision *decision, uint32_t token,
                     int32_t il_offset)
{
    CatalogModule *module = offering->module;
    const GArray *points = module && il_offset >= 0 ? catalog_sequence_points(module, token) : NULL;
    const SequencePoint *found = NULL;
    for (guint i = 0; points && i < points->len; i++) {
        const SequencePoint *point = &g_array_index(points, SequencePoint, i);
        if (point->il_offset <= (uint32_t)il_offset && !point->hidden)
            found = point;
    }
    const char *path = found ? catalog_source_path(module, found->document) : NULL;
    if (!path)
        return;
    const char *text = catalog_source_line(module, found->document, found->line);
    decision->file = g_utf8_make_valid(path, -1);
    decision->line = found->line;
    decision->source = text ? g_strstrip(g_strdup(text)) : NULL;
}

static bool label_is_twin(const char *earlier, const GString *label)
{
    return g_str_has_prefix(earlier, label->str) &&
           (!earlier[label->len] || g_str_has_prefix(earlier + label->len, " #"));
}

void offering_label(const Offering *offering, Decision *decision, const char *what, bool inlined)
{
    GString *label = g_string_new(what);
    if (decision->file) {
        g_autofree char *file = g_path_get_basename(decision->file);
        g_string_append_printf(label, " at %s:%u", file, decision->line);
    } else if (decision->il_offset >= 0) {
        g_string_append_printf(label, " at IL_%04x", decision->il_offset);
    }
    g_string_append(label, inlined ? " (inlined)" : "");

    /* Labels identify variants to their readers, so twins are numbered. */
    guint twins = 0;
    for (guint i = 0; i < offering->offers->len; i++)
        twins += label_is_twin(((Decision *)offering->offers->pdata[i])->label, label);
    if (twins > 0)
        g_string_append_printf(label, " #%u", twins + 1);
    g_free(decision->label);
    decision->label = g_string_free(label, false);
}

void compilation_free(Compilation *compilation)
{
    if (!compilation)
        return;
    g_free(compilation->variant);
    g_free(compilation->why_not);
    g_free(compilation->plan_target);
    g_bytes_unref(compilation->report);
    g_free(compilation);
}

struct Steering {
    Target *target;
    GPtrArray *identities;    /* all that were ever told, since compilations borrow them */
    GHashTable *jits;         /* pid -> its latest JitIdentity */
    GHashTable *compilations; /* a set, by pid and address */
};

static guint compilation_hash(gconstpointer key)
{
    return g_int64_hash(&((const Compilation *)key)->code_start);
}

static gboolean compilation_equal(gconstpointer key, gconstpointer other)
{
    const Compilation *a = key, *b = other;
    return a->pid == b->pid && a->code_start == b->code_start;
}

static void steering_listen(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *data)
{
    Steering *steering = data;
    if (event->kind != TARGET_MESSAGE)
        return;
    if (event->message.type == MESSAGE_STEERING_JIT) {
        JitIdentity *jit = jit_identity_decode(event->message.body);
        g_ptr_array_add(steering->identities, jit);
        g_hash_table_insert(steering->jits, GINT_TO_POINTER(event->pid), jit);
    } else if (event->message.type == MESSAGE_STEERING_COMPILATION) {
        const JitIdentity *jit = steering_jit(steering, event->pid);
        Compilation *compilation = jit ? compilation_decode(event->message.body, jit) : NULL;
        if (compilation) {
            compilation->pid = event->pid;
            g_hash_table_add(steering->compilations, compilation);
        }
    }
}

Steering *steering_new(Target *target)
{
    Steering *steering = g_new(Steering, 1);
    steering->target = target;
    steering->identities = g_ptr_array_new_with_free_func((GDestroyNotify)jit_identity_free);
    steering->jits = g_hash_table_new(NULL, NULL);
    steering->compilations = g_hash_table_new_full(compilation_hash, compilation_equal,
                                                   (GDestroyNotify)compilation_free, NULL);
    target_subscribe(target, steering_listen, steering);
    return steering;
}

void steering_free(Steering *steering)
{
    if (!steering)
        return;
    target_unsubscribe(steering->target, steering_listen, steering);
    g_hash_table_unref(steering->compilations);
    g_hash_table_unref(steering->jits);
    g_ptr_array_unref(steering->identities);
    g_free(steering);
}

bool steering_send(Steering *steering, uint32_t pid, const SteeringRules *rules, GError **error)
{
    g_autofree char *text = steering_rules_text(rules);
    Message message = {.type = MESSAGE_STEERING_RULES, .body = cursor_make(text, strlen(text))};
    return target_send(steering->target, (pid_t)pid, &message) ||
           error_set(error, JITSCOPE_ERROR_FAILED, "process %u is no longer listening", pid);
}

const JitIdentity *steering_jit(const Steering *steering, uint32_t pid)
{
    return g_hash_table_lookup(steering->jits, GUINT_TO_POINTER(pid));
}

const Compilation *steering_compilation(const Steering *steering, uint32_t pid, uint64_t code_start)
{
    return g_hash_table_lookup(steering->compilations,
                               &(Compilation){.pid = pid, .code_start = code_start});
}

void steering_forget(Steering *steering)
{
    g_hash_table_remove_all(steering->compilations);
}
