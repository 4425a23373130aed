/* IL names a callee by a token of the caller's assembly, so callees are matched by name, without
 * type arguments, and within one assembly by that token too. A virtual call is followed to the
 * overrides in the types that the machine code mentions, as a guard does, and a delegate's call to
 * the methods whose address it compares. */
#include "pgo/inliners.h"

#include "code/disasm.h"
#include "listing/lines_calls.h"
#include "listing/live_catalog.h"
#include "symbols/il.h"

#include <string.h>

enum {
    MAX_INLINEE_IL = 1024, /* the JIT's limit for a hot call */
    MAX_INLINEES = 2000
};

struct Inliners {
    const Profile *profile;
    Catalog *catalog;
    GHashTable *by_name; /* A name without type arguments -> GPtrArray of Method. */
    GHashTable *bodies;  /* A set of Body. */
    const char *unreadable;
};

typedef struct {
    const Module *module;
    uint32_t token;
} Definition;

typedef struct {
    char *name;     /* without type arguments */
    uint32_t token; /* of its definition, if that is in the caller's module */
    bool is_virtual;
} Callee;

/* What a method's IL calls. Thousands of searches pass through the same few library methods. */
typedef struct {
    Definition definition;
    bool is_inlinable, has_branch;
    GArray *callees;
} Body;

/* The search through one body. */
typedef struct {
    Inliners *inliners;
    GHashTable *called, *guarded_types; /* names without type arguments */
    GHashTable *visited; /* the Bodies in the queue, and the Methods that were found */
    GArray *queue;       /* Definition */
    GPtrArray *found;
} Search;

static GHashTable *name_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static guint body_hash(const void *body)
{
    const Definition *definition = body;
    return g_direct_hash(definition->module) ^ definition->token;
}

static gboolean body_equal(const void *first, const void *second)
{
    const Definition *a = first, *b = second;
    return a->module == b->module && a->token == b->token;
}

static void body_free(void *data)
{
    Body *body = data;
    for (guint i = 0; i < body->callees->len; i++)
        g_free(g_array_index(body->callees, Callee, i).name);
    g_array_unref(body->callees);
    g_free(body);
}

Inliners *inliners_new(const Profile *profile)
{
    Inliners *inliners = g_new(Inliners, 1);
    *inliners = (Inliners){
        profile, live_catalog_new(profile),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        g_hash_table_new_full(body_hash, body_equal, body_free, NULL)};
    for (guint i = 0; i < profile->methods->len; i++) {
        const Method *method = profile->methods->pdata[i];
        if (method->kind != CODE_MANAGED || !method->token)
            continue;
        g_autofree char *name = method_name_plain(method->name);
        if (!g_hash_table_contains(inliners->by_name, name))
            g_hash_table_insert(inliners->by_name, g_strdup(name), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(inliners->by_name, name), (gpointer)method);
    }
    return inliners;
}

void inliners_free(Inliners *inliners)
{
    if (!inliners)
        return;
    catalog_free(inliners->catalog);
    g_hash_table_unref(inliners->by_name);
    g_hash_table_unref(inliners->bodies);
    g_free(inliners);
}

static const Assembly *assembly_of(Inliners *inliners, const Module *module)
{
    const Assembly *assembly =
        catalog_assembly(catalog_module(inliners->catalog, module->path, module->mvid));
    if (!assembly && g_path_is_absolute(module->path))
        inliners->unreadable = module->path;
    return assembly;
}

const char *inliners_unreadable(const Inliners *inliners)
{
    return inliners->unreadable;
}

static bool body_is_inlinable(const MethodBody *body)
{
    const uint32_t refused =
        IMPLEMENTATION_NO_INLINING | IMPLEMENTATION_SYNCHRONIZED | IMPLEMENTATION_NO_OPTIMIZATION;
    return body->il && !(body->implementation & refused) &&
           (body->il_size <= MAX_INLINEE_IL ||
            body->implementation & IMPLEMENTATION_AGGRESSIVE_INLINING);
}

static const Body *body_of(Inliners *inliners, Definition definition)
{
    Body *body = g_hash_table_lookup(inliners->bodies, &definition);
    if (body)
        return body;
    body = g_new(Body, 1);
    *body = (Body){definition, .callees = g_array_new(false, false, sizeof(Callee))};
    g_hash_table_add(inliners->bodies, body);
    const Assembly *assembly = assembly_of(inliners, definition.module);
    MethodBody il = assembly ? assembly_method_body(assembly, definition.token) : (MethodBody){0};
    body->is_inlinable = !assembly || body_is_inlinable(&il);
    body->has_branch = il.il && il_shape(il.il, il.il_size).blocks > 1;
    g_autoptr(GArray) calls = il.il ? il_find_calls(il.il, il.il_size) : NULL;
    for (guint i = 0; calls && i < calls->len; i++) {
        const IlCall *call = &g_array_index(calls, IlCall, i);
        g_autofree char *name = assembly_method_name(assembly, call->token);
        if (!name)
            continue;
        Callee callee = {method_name_plain(name), assembly_method_definition(assembly, call->token),
                         call->is_virtual};
        g_array_append_val(body->callees, callee);
    }
    return body;
}

bool inliners_has_virtual_call(Inliners *inliners, const Method *method)
{
    const GArray *callees = body_of(inliners, (Definition){method->module, method->token})->callees;
    for (guint i = 0; i < callees->len; i++)
        if (g_array_index(callees, Callee, i).is_virtual)
            return true;
    return false;
}

bool inliners_has_branch(Inliners *inliners, const Method *method)
{
    return body_of(inliners, (Definition){method->module, method->token})->has_branch;
}

/* Returns whether it can have been inlined. */
static bool search_enqueue(Search *search, Definition definition)
{
    const Body *body = body_of(search->inliners, definition);
    if (body->is_inlinable && g_hash_table_add(search->visited, (void *)body))
        g_array_append_val(search->queue, definition);
    return body->is_inlinable;
}

/* A callee whose definition is `known` is followed even if the profile lacks it, as it does one
 * that only ran precompiled. Without that, all overloads are taken. */
static void search_visit(Search *search, const char *name, const Definition *known)
{
    if (g_hash_table_contains(search->called, name))
        return;
    if (known)
        search_enqueue(search, *known);
    const GPtrArray *methods = g_hash_table_lookup(search->inliners->by_name, name);
    for (guint i = 0; methods && i < methods->len; i++) {
        const Method *method = methods->pdata[i];
        Definition definition = {method->module, method->token};
        if ((!known || known->token == method->token) && search_enqueue(search, definition) &&
            g_hash_table_add(search->visited, (void *)method))
            g_ptr_array_add(search->found, (gpointer)method);
    }
}

static void search_follow_call(Search *search, const Module *module, const Callee *call)
{
    const char *name = call->name;
    search_visit(search, name, call->token ? &(Definition){module, call->token} : NULL);
    const char *member = strrchr(name, '.');
    if (!call->is_virtual || !member)
        return;
    GHashTableIter types;
    g_hash_table_iter_init(&types, search->guarded_types);
    for (gpointer type; g_hash_table_iter_next(&types, &type, NULL);) {
        g_autofree char *override = g_strconcat(type, member, NULL);
        g_autofree char *explicit = g_strconcat(type, ".", name, NULL);
        search_visit(search, override, NULL);
        search_visit(search, explicit, NULL);
    }
}

static const char *name_at(const Profile *profile, const CodeVersion *code, uint64_t address,
                           SymbolKind kind)
{
    const AddressName *named = profile_address_name(profile, code->process, address);
    if (named)
        return named->kind == kind ? named->name : NULL;
    const CodeVersion *callee =
        profile_code_at(profile, code->process, address, PROFILE_FOREVER - 1);
    return kind == SYMBOL_METHOD && callee && callee != code ? callee->method->name : NULL;
}

/* Notes the calls that remain and the types of the guards, and returns the delegates' targets. */
static GPtrArray *search_read_code(Search *search, const CodeVersion *code)
{
    const Profile *profile = search->inliners->profile;
    GPtrArray *compared = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Disasm) disasm =
        code->bytes ? disasm_new(code->bytes, code->size, code->start, NULL) : NULL;
    for (uint32_t i = 0; disasm && i < disasm->instruction_count; i++) {
        const Instruction *at = &disasm->instructions[i];
        uint64_t address = at->target ? at->target : at->memory ? at->memory : at->constant;
        const char *method = address ? name_at(profile, code, address, SYMBOL_METHOD) : NULL;
        const char *type = address ? name_at(profile, code, address, SYMBOL_TYPE) : NULL;
        if (method && at->flow != FLOW_NEXT)
            g_hash_table_add(search->called, method_name_plain(method));
        else if (method)
            g_ptr_array_add(compared, method_name_plain(method));
        else if (type)
            g_hash_table_add(search->guarded_types, method_name_plain(type));
    }
    return compared;
}

static void inlinees_infer(Inliners *inliners, const CodeVersion *code, GPtrArray *found)
{
    g_autoptr(GHashTable) called = name_set_new();
    g_autoptr(GHashTable) guarded_types = name_set_new();
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(Definition));
    Search search = {inliners, called, guarded_types, visited, queue, found};
    g_array_append_vals(queue, &(Definition){code->method->module, code->method->token}, 1);
    g_autoptr(GPtrArray) compared = search_read_code(&search, code);
    for (guint i = 0; i < compared->len; i++)
        search_visit(&search, compared->pdata[i], NULL);
    for (guint i = 0; i < queue->len && i < MAX_INLINEES; i++) {
        Definition caller = g_array_index(queue, Definition, i);
        const Body *body = body_of(inliners, caller);
        for (guint j = 0; j < body->callees->len; j++)
            search_follow_call(&search, caller.module, &g_array_index(body->callees, Callee, j));
    }
}

GPtrArray *inliners_find_inlinees(Inliners *inliners, const CodeVersion *code)
{
    GPtrArray *found = g_ptr_array_new();
    for (uint32_t i = 1; i < code->inline_count; i++)
        if (code->inlines[i].method)
            g_ptr_array_add(found, (gpointer)code->inlines[i].method);
    if (code->inline_count == 0 && code->method->token && tier_is_optimised(code->tier))
        inlinees_infer(inliners, code, found);
    return found;
}

bool method_same_definition(const Method *a, const Method *b)
{
    return a == b || (a->token && a->token == b->token && a->module == b->module);
}
