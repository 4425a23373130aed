/* Prefix rules, tried in the order given. */
#include "symbols/source/path_map.h"

#include <string.h>

#include "host/error.h"

enum {
    MAX_TAILS = 64
};

typedef struct {
    char *from; /* with slashes, and none at the end */
    char *to;
} Rule;

struct PathMap {
    GArray *rules;
    GPtrArray *roots;
};

static void rule_clear(void *data)
{
    Rule *rule = data;
    g_free(rule->from);
    g_free(rule->to);
}

PathMap *path_map_new(void)
{
    PathMap *map = g_new(PathMap, 1);
    map->rules = g_array_new(false, false, sizeof(Rule));
    g_array_set_clear_func(map->rules, rule_clear);
    map->roots = g_ptr_array_new_with_free_func(g_free);
    return map;
}

void path_map_free(PathMap *map)
{
    if (!map)
        return;
    g_array_unref(map->rules);
    g_ptr_array_unref(map->roots);
    g_free(map);
}

char *path_with_slashes(const char *path)
{
    return g_strdelimit(g_strdup(path), "\\", '/');
}

bool path_map_add(PathMap *map, const char *rule, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(rule, "=", 2);
    if (g_strv_length(sides) != 2 || !*sides[0] || !*sides[1])
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "the path rule '%s' is not FROM=TO, as in /build/src=/home/me/src", rule);
    if (!g_file_test(sides[1], G_FILE_TEST_EXISTS))
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "the path rule '%s' leads to %s, which does not exist", rule, sides[1]);

    Rule parsed = {path_with_slashes(sides[0]), g_canonicalize_filename(sides[1], NULL)};
    while (g_str_has_suffix(parsed.from, "/"))
        parsed.from[strlen(parsed.from) - 1] = '\0';
    g_array_append_val(map->rules, parsed);
    return true;
}

bool path_map_add_root(PathMap *map, const char *folder, GError **error)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "the source root %s is not a folder; name the top of a checkout", folder);
    g_ptr_array_add(map->roots, g_canonicalize_filename(folder, NULL));
    return true;
}

/* A NULL root is the current folder. */
static void tails_add(const char *slashed, const char *root, GPtrArray *candidates)
{
    const char *tail = slashed;
    for (int i = 0; tail && i < MAX_TAILS; i++, tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        g_ptr_array_add(candidates, g_canonicalize_filename(tail, root));
    }
}

void path_map_tails(const PathMap *map, const char *path, bool guess, GPtrArray *candidates)
{
    g_autofree char *slashed = path_with_slashes(path);
    for (guint i = 0; i < map->roots->len; i++)
        tails_add(slashed, map->roots->pdata[i], candidates);
    if (guess)
        tails_add(slashed, NULL, candidates);
}

/* Windows paths, which begin with a drive, are the same in any letter case. */
static const char *rest_after(const char *path, const char *from)
{
    size_t size = strlen(from);
    bool has_drive = g_ascii_isalpha(from[0]) && from[1] == ':';
    if ((has_drive ? g_ascii_strncasecmp(path, from, size) : strncmp(path, from, size)) != 0)
        return NULL;
    return path[size] == '/' || path[size] == '\0' ? path + size : NULL;
}

void path_map_candidates(const PathMap *map, const char *path, GPtrArray *candidates)
{
    g_autofree char *slashed = path_with_slashes(path);
    for (guint i = 0; i < map->rules->len; i++) {
        const Rule *rule = &g_array_index(map->rules, Rule, i);
        const char *rest = rest_after(slashed, rule->from);
        if (rest)
            g_ptr_array_add(candidates, g_build_filename(rule->to, rest, NULL));
    }
    g_ptr_array_add(candidates, g_strdup(path));
}
