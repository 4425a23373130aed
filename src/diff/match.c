#include "diff/match.h"

#include <string.h>

#include "explain/ownership.h"
#include "host/string_list.h"
#include "listing/lines_calls.h"

struct Matching {
    const Takes *takes;
    GPtrArray *twins;
    GHashTable *by_method;
    GHashTable *hashes; /* by Method, as far as they were asked for */
    GPtrArray *also_own;
};

/* Methods of both sides that may be one another. */
typedef struct {
    GPtrArray *methods[SIDES];
} Group;

static void group_free(void *data)
{
    for (Side side = 0; side < SIDES; side++)
        g_ptr_array_unref(((Group *)data)->methods[side]);
    g_free(data);
}

static GHashTable *groups_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, group_free);
}

/* Takes over the key. */
static void groups_add(GHashTable *groups, char *key, Side side, const Method *method)
{
    Group *group = g_hash_table_lookup(groups, key);
    if (group) {
        g_free(key);
    } else {
        group = g_memdup2(&(Group){{g_ptr_array_new(), g_ptr_array_new()}}, sizeof(Group));
        g_hash_table_insert(groups, key, group);
    }
    g_ptr_array_add(group->methods[side], (void *)method);
}

static bool group_is_on_both_sides(const Group *group)
{
    return group->methods[SIDE_OLD]->len && group->methods[SIDE_NEW]->len;
}

/* Whether a side has methods that are not all one. Each take has its own Method for that one. */
static bool group_is_ambiguous(const Group *group)
{
    for (Side side = 0; side < SIDES; side++) {
        const Method *const *methods = (const Method *const *)group->methods[side]->pdata;
        for (guint i = 1; i < group->methods[side]->len; i++)
            if (methods[i]->token != methods[0]->token)
                return true;
    }
    return false;
}

/* A lambda also moves between its type and the closure classes, as it captures more or less. */
static char *name_without_numbers(const char *name)
{
    static GRegex *numbers;
    if (g_once_init_enter(&numbers))
        g_once_init_leave(&numbers,
                          g_regex_new("\\+<>c(__\\w+)?(?=[.<+])|(?<=>[bd])__[\\d_]+|\\|[\\d_]+|"
                                      "(?<=DisplayClass|AnonymousType|Runnable_)[\\d_]+|" /* C# */
                                      "(?<=>F)[0-9A-F]{64}|" /* a file-local type's, of its path */
                                      "@[\\d-]+|"            /* F# */
                                      "(?<=\\$__|StateMachine_)[\\d-]+", /* VB */
                                      G_REGEX_RAW, 0, NULL));
    char *plain =
        strpbrk(name, "_@") ? g_regex_replace_literal(numbers, name, -1, 0, "", 0, NULL) : NULL;
    return plain ? plain : g_strdup(name);
}

/* 0 if the IL is not to be had. An attribute that steers the JIT counts as a part of it. */
static guint method_hash(const Matching *matching, const Method *method)
{
    void *known;
    if (g_hash_table_lookup_extended(matching->hashes, method, NULL, &known))
        return GPOINTER_TO_UINT(known);
    CatalogModule *module = method_catalog_module(matching->takes->catalog, method);
    const Assembly *assembly = module ? catalog_assembly(module) : NULL;
    MethodBody body = assembly ? assembly_method_body(assembly, method->token) : (MethodBody){0};
    guint hash =
        body.il ? assembly_method_body_hash(assembly, method->token) ^ body.implementation : 0;
    g_hash_table_insert(matching->hashes, (void *)method, GUINT_TO_POINTER(hash));
    return hash;
}

static void group_join(Matching *matching, const Group *group)
{
    Twin *twin = g_new0(Twin, 1);
    g_ptr_array_add(matching->twins, twin);
    for (Side side = 0; side < SIDES; side++) {
        for (guint i = 0; i < group->methods[side]->len; i++)
            g_hash_table_insert(matching->by_method, group->methods[side]->pdata[i], twin);
        twin->methods[side] = group->methods[side]->len ? group->methods[side]->pdata[0] : NULL;
    }
}

typedef enum {
    BY_SIGNATURE_AND_IL, /* of methods that are not renamed, but may be renumbered */
    BY_SIGNATURE,
    BY_NAME,
    BY_IL,
    BY_NOTHING, /* what is left is of one side alone */
    PASSES
} Pass;

/* NULL if that pass cannot match it. */
static char *method_key(const Matching *matching, const Method *method, Pass pass, bool own)
{
    bool is_numbered = strstr(method->name, "__") || strchr(method->name, '@');
    bool needs_il = pass == BY_SIGNATURE_AND_IL || pass == BY_IL;
    if ((pass == BY_SIGNATURE_AND_IL && !is_numbered) ||
        (pass != BY_SIGNATURE && pass != BY_NOTHING && !own))
        return NULL;
    guint hash = needs_il ? method_hash(matching, method) : 0;
    if (needs_il && !hash)
        return NULL;
    g_autofree char *key =
        g_strdup_printf("%s %s %s %x", pass == BY_IL ? "" : method->name, method->instantiation,
                        pass == BY_NAME ? "" : method->signature, hash);
    return name_without_numbers(key);
}

static void pass_run(Matching *matching, Ownership *ownership, Pass pass)
{
    g_autoptr(GHashTable) groups = groups_new();
    for (guint number = 0; number < SIDES * matching->takes->count; number++) {
        const Profile *profile = matching->takes->of[number % SIDES][number / SIDES].profile;
        for (guint i = 0; i < profile->methods->len; i++) {
            const Method *method = profile->methods->pdata[i];
            char *key =
                matching_twin(matching, method)
                    ? NULL
                    : method_key(matching, method, pass, ownership_includes(ownership, method));
            if (key)
                groups_add(groups, key, number % SIDES, method);
        }
    }
    g_autoptr(GList) all = g_hash_table_get_values(groups);
    bool is_guess = pass == BY_NAME || pass == BY_IL;
    for (const GList *group = all; group; group = group->next)
        if (pass == BY_NOTHING ||
            (group_is_on_both_sides(group->data) && !(is_guess && group_is_ambiguous(group->data))))
            group_join(matching, group->data);
}

static bool module_is_runtime(const Profile *profile, const Module *module)
{
    static const char *const framework[] = {"System.*", "Microsoft.*", NULL};
    g_autofree char *folder = g_path_get_dirname(module->path);
    g_autofree char *file = g_path_get_basename(module->path);
    g_autofree char *core = g_build_filename(folder, "System.Private.CoreLib.dll", NULL);
    for (guint i = 0; string_matches_any(file, framework) && i < profile->modules->len; i++)
        if (g_str_equal(((const Module *)profile->modules->pdata[i])->path, core))
            return true;
    return strstr(folder, "/shared/Microsoft.") != NULL;
}

/* A package at two versions is what was changed, so its methods are named like the user's. */
static void changed_libraries_add(GPtrArray *names, const Profile *old, const Profile *new)
{
    g_autoptr(GHashTable) before = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < old->modules->len; i++) {
        Module *module = old->modules->pdata[i];
        g_hash_table_insert(before, g_path_get_basename(module->path), module);
    }
    for (guint i = 0; i < new->modules->len; i++) {
        const Module *module = new->modules->pdata[i];
        g_autofree char *file = g_path_get_basename(module->path);
        const Module *other = g_hash_table_lookup(before, file);
        if (other && g_str_has_suffix(file, ".dll") &&
            memcmp(other->mvid, module->mvid, MVID_SIZE) != 0 && !module_is_runtime(new, module))
            g_ptr_array_add(names, g_strconcat("/", file, NULL));
    }
}

Matching *matching_new(const Takes *takes)
{
    Matching *matching = g_new(Matching, 1);
    *matching =
        (Matching){takes, g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL),
                   g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free)};
    for (const char *const *name = takes->also_own; name && *name; name++)
        g_ptr_array_add(matching->also_own, g_strdup(*name));
    changed_libraries_add(matching->also_own, takes->of[SIDE_OLD][0].profile,
                          takes->of[SIDE_NEW][0].profile);
    g_ptr_array_add(matching->also_own, NULL);

    Ownership *ownership = ownership_new(takes->catalog, matching_also_own(matching));
    for (Pass pass = 0; pass < PASSES; pass++)
        pass_run(matching, ownership, pass);
    for (guint i = 0; i < matching->twins->len; i++) {
        Twin *twin = matching->twins->pdata[i];
        twin->own = ownership_includes(ownership, twin->methods[SIDE_OLD]) ||
                    ownership_includes(ownership, twin->methods[SIDE_NEW]);
    }
    ownership_free(ownership);
    return matching;
}

void matching_free(Matching *matching)
{
    g_ptr_array_unref(matching->twins);
    g_hash_table_unref(matching->by_method);
    g_hash_table_unref(matching->hashes);
    g_ptr_array_unref(matching->also_own);
    g_free(matching);
}

Twin *matching_twin(const Matching *matching, const Method *method)
{
    return g_hash_table_lookup(matching->by_method, method);
}

const char *const *matching_also_own(const Matching *matching)
{
    return (const char *const *)matching->also_own->pdata;
}

IlComparison matching_compare_il(const Matching *matching, const Twin *twin)
{
    if (!twin_is_on_both_sides(twin))
        return IL_UNKNOWN;
    const Method *old = twin->methods[SIDE_OLD], *new = twin->methods[SIDE_NEW];
    if (old->token && old->token == new->token &&
        old->module &&new->module &&memcmp(old->module->mvid, new->module->mvid, MVID_SIZE) == 0)
        return IL_SAME;
    guint before = method_hash(matching, old), after = method_hash(matching, new);
    return !before || !after ? IL_UNKNOWN : before == after ? IL_SAME : IL_CHANGED;
}
