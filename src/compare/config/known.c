/* The runtime keeps its own settings' names in UTF-16, where it keeps little else. The collector
 * and the JIT keep theirs in ASCII among all their other strings, so those count by their prefixes.
 */
#include "compare/config/known.h"

#include "host/error.h"
#include "host/spelling.h"

#include <string.h>

enum {
    SHORTEST_NAME = 6,
    LONGEST_NAME = 100,
    NARROW = 1,
    WIDE = 2
};

static const char *const runtime_prefixes[] = {
    "GC",      "gc",       "BGC",           "Jit",       "AltJit", "TC_",
    "Enable",  "TailCall", "FastTailCalls", "Preferred", "Dbg",    "DefaultStackSize",
    "Thread_", "System.",  CONFIG_PREFIX,   NULL,
};
static const char *const library_prefixes[] = {CONFIG_PREFIX, "ThreadPool_", "HillClimbing_", NULL};

/* The files beside libcoreclr.so that read variables of their own. */
static const struct {
    const char *name;
    BinaryKind kind;
} companions[] = {
    {"libclrjit.so", BINARY_RUNTIME},
    {"System.Private.CoreLib.dll", BINARY_LIBRARY},
    {"System.Net.Sockets.dll", BINARY_LIBRARY},
    {"System.Net.Http.dll", BINARY_LIBRARY},
    {"System.Net.Security.dll", BINARY_LIBRARY},
};

/* The host reads these before there is a runtime. */
static const char *const host_settings[] = {"ROLL_FORWARD", "ROLL_FORWARD_TO_PRERELEASE"};

struct KnownSettings {
    GHashTable *names;
};

KnownSettings *known_settings_new(void)
{
    KnownSettings *known = g_new(KnownSettings, 1);
    known->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(host_settings); i++)
        g_hash_table_add(known->names, g_strdup(host_settings[i]));
    return known;
}

void known_settings_free(KnownSettings *known)
{
    if (!known)
        return;
    g_hash_table_unref(known->names);
    g_free(known);
}

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(name, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static void name_consider(KnownSettings *known, const char *name, BinaryKind kind, size_t width)
{
    bool counts = kind == BINARY_LIBRARY ? has_any_prefix(name, library_prefixes)
                                         : width == WIDE || has_any_prefix(name, runtime_prefixes);
    if (g_str_has_prefix(name, CONFIG_PREFIX))
        name += strlen(CONFIG_PREFIX);
    if (counts && *name)
        g_hash_table_add(known->names, g_strdup(name));
}

/* Every run of name characters, `width` bytes each, from `start` on. */
static void strings_scan(KnownSettings *known, const guint8 *bytes, size_t size, size_t start,
                         size_t width, BinaryKind kind)
{
    char name[LONGEST_NAME + 1];
    size_t length = 0;
    for (size_t at = start; at + width <= size; at += width) {
        guint8 letter = bytes[at];
        if ((g_ascii_isalnum(letter) || letter == '_' || letter == '.') &&
            (width == NARROW || bytes[at + 1] == 0)) {
            name[MIN(length, LONGEST_NAME)] = (char)letter;
            length++;
            continue;
        }
        if (length >= SHORTEST_NAME && length <= LONGEST_NAME) {
            name[length] = '\0';
            name_consider(known, name, kind, width);
        }
        length = 0;
    }
}

void known_settings_scan(KnownSettings *known, const guint8 *bytes, size_t size, BinaryKind kind)
{
    /* An assembly's strings are all UTF-16, and not aligned. */
    if (kind == BINARY_LIBRARY)
        strings_scan(known, bytes, size, 1, WIDE, kind);
    else
        strings_scan(known, bytes, size, 0, NARROW, kind);
    strings_scan(known, bytes, size, 0, WIDE, kind);
}

static bool file_scan(KnownSettings *known, const char *path, BinaryKind kind, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (file)
        known_settings_scan(known, (const guint8 *)g_mapped_file_get_contents(file),
                            g_mapped_file_get_length(file), kind);
    return file != NULL;
}

KnownSettings *known_settings_load(const char *path, GError **error)
{
    g_autoptr(KnownSettings) known = known_settings_new();
    if (!file_scan(known, path, BINARY_RUNTIME, error))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    for (size_t i = 0; i < G_N_ELEMENTS(companions); i++) {
        /* A trimmed or single-file program lacks some. */
        g_autofree char *companion = g_build_filename(folder, companions[i].name, NULL);
        file_scan(known, companion, companions[i].kind, NULL);
    }
    return g_steal_pointer(&known);
}

bool known_settings_has(const KnownSettings *known, const char *name)
{
    return g_hash_table_contains(known->names, name);
}

/* Lower is nearer. A name that holds the whole key, as TieredPGO holds PGO, ranks behind slips of
 * the pen, and the shortest such name first. */
static double suggestion_rank(const char *name, const char *key)
{
    size_t distance = spelling_distance(name, key), allowed = 1 + strlen(key) / 4;
    if (distance <= allowed)
        return (double)distance;
    return strcasestr(name, key) ? (double)(allowed + distance) : G_MAXDOUBLE;
}

static const char *suggestion_find(const KnownSettings *known, const char *key)
{
    const char *best = NULL;
    double best_rank = G_MAXDOUBLE;
    GHashTableIter names;
    g_hash_table_iter_init(&names, known->names);
    for (void *name = NULL; g_hash_table_iter_next(&names, &name, NULL);) {
        double rank = strchr(name, '.') ? G_MAXDOUBLE : suggestion_rank(name, key);
        if (rank < best_rank || (best && rank == best_rank && strcmp(name, best) < 0)) {
            best_rank = rank;
            best = name;
        }
    }
    return best;
}

bool known_settings_check(const KnownSettings *known, const Config *config, GError **error)
{
    for (char **setting = config->settings; *setting; setting++) {
        g_autofree char *key = setting_key(*setting);
        if (known_settings_has(known, key))
            continue;
        const char *suggestion = suggestion_find(known, key);
        g_autofree char *advice =
            suggestion
                ? g_strdup_printf("Did you mean %s?", suggestion)
                : g_strdup("It may belong to another version, or to a debug build of the runtime");
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "configuration '%s': this runtime has no setting named %s, and would "
                         "silently ignore it. %s",
                         config->name, key, advice);
    }
    return true;
}
