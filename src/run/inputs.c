/* A file is known by a stamp, which is quick to take and changes with any write, and by a digest,
 * which outlives a copy or a rebuild. It is unchanged if either is the same. */
#include "run/inputs.h"

#include "host/format.h"
#include "host/paths.h"
#include "host/string_list.h"
#include "run/key.h"
#include "store/fields.h"
#include "store/store.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#define ABSENT "absent"
#define FOLDER "folder"
#define STREAM "stream"

enum {
    MOST_PATHS = 200000,
    MOST_SEARCHED_BYTES = 32 << 20,
};

typedef struct {
    bool read, written; /* neither, if it was only looked for */
    bool existed;       /* when it was first used */
    char *stamp;
    char *digest;    /* "" if the stamp alone counts; NULL until it is saved */
    char *variables; /* the digest of those that an assembly names, or "" */
} Input;

struct Inputs {
    GMutex lock;
    char *keyed;
    GHashTable *paths;   /* to Input */
    GHashTable *altered; /* the folders in which the program has written */
    char *unknown;       /* why there is more than these, or NULL */
    bool saved, hindered;
};

static void input_free(void *data)
{
    Input *input = data;
    g_free(input->stamp);
    g_free(input->digest);
    g_free(input->variables);
    g_free(input);
}

Inputs *inputs_new(const char *keyed)
{
    Inputs *inputs = g_new0(Inputs, 1);
    g_mutex_init(&inputs->lock);
    g_autofree char *absolute = keyed ? realpath(keyed, NULL) : NULL;
    inputs->keyed = absolute ? g_strconcat(absolute, "/", NULL) : NULL;
    inputs->paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, input_free);
    inputs->altered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return inputs;
}

void inputs_free(Inputs *inputs)
{
    if (!inputs)
        return;
    g_mutex_clear(&inputs->lock);
    g_hash_table_unref(inputs->paths);
    g_hash_table_unref(inputs->altered);
    g_free(inputs->keyed);
    g_free(inputs->unknown);
    g_free(inputs);
}

/* The machine's own state, which says nothing of the work, and our own files. */
static bool is_no_input(const char *path)
{
    static const char *const patterns[] = {"/proc",
                                           "/proc/*",
                                           "/sys/*",
                                           "/etc/ld.so.*",
                                           "/etc/passwd",
                                           "/etc/group",
                                           "/etc/host*",
                                           "/etc/resolv.*",
                                           "*/run/nscd/*",
                                           "/run/systemd/*",
                                           "*/run/dbus/*",
                                           "*/lib/sss/*",
                                           "*/jitscope-scratch-*",
                                           NULL};
    return string_matches_any(path, patterns) ||
           (g_str_has_prefix(path, "/dev/") && !g_str_has_prefix(path, "/dev/shm/")) ||
           strstr(path, "/" STORE_DATABASE) || g_str_has_suffix(path, AGENT_FILE);
}

/* A package's file has the same time on every machine, and is too large to digest for each run. */
static bool is_packaged(const char *path)
{
    static const char *const patterns[] = {"/usr/*.so*", "/lib*.so*", "/usr/*/dotnet/*", NULL};
    return string_matches_any(path, patterns);
}

static char *stamp_take(const char *path, bool read)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return g_strdup(ABSENT);
    if (S_ISDIR(status.st_mode) && read) {
        g_autoptr(GChecksum) key = key_new();
        key_add_names_in(key, path);
        return g_strconcat(FOLDER " ", g_checksum_get_string(key), NULL);
    }
    if (!S_ISREG(status.st_mode))
        return g_strdup(S_ISDIR(status.st_mode) ? FOLDER : STREAM);
    if (!read)
        return g_strdup_printf("%jd", (intmax_t)status.st_size);
    struct timespec time = is_packaged(path) ? status.st_mtim : status.st_ctim;
    return g_strdup_printf("%jd %jd.%09ld %ju", (intmax_t)status.st_size, (intmax_t)time.tv_sec,
                           time.tv_nsec, is_packaged(path) ? 0 : (uintmax_t)status.st_ino);
}

static bool stamp_holds(const char *path, const Input *input)
{
    g_autofree char *stamp = stamp_take(path, input->read);
    return g_str_equal(stamp, input->stamp);
}

static char *digest_take(const char *path)
{
    g_autoptr(GChecksum) key = key_new();
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && key_add_file(key, path, NULL)
               ? key_finish(key)
               : g_strdup("");
}

static bool may_read_variables(const char *path)
{
    static const char *const frameworks[] = {"System.*",    "Microsoft.*",     "BenchmarkDotNet*",
                                             "Perfolizer*", "CommandLine.dll", NULL};
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_suffix(name, ".dll") && !string_matches_any(name, frameworks);
}

/* A path in the keyed folder is kept relative to it, and counts only for its variables. */
static char *variables_take(const Inputs *inputs, const char *path)
{
    if (*path == '/' || !inputs->keyed)
        return g_strdup("");
    g_autofree char *assembly = g_strconcat(inputs->keyed, path, NULL);
    g_autoptr(GChecksum) key = key_new();
    key_add_variables_named_in(key, assembly);
    return key_finish(key);
}

G_GNUC_PRINTF(2, 3) static void inputs_give_up(Inputs *inputs, const char *format, ...)
{
    if (inputs->unknown)
        return;
    g_autofree char *why = FORMAT_ARGUMENTS(format);
    inputs->unknown = g_utf8_make_valid(why, -1);
    inputs->saved = false;
}

static void path_notice(Inputs *inputs, AccessKind kind, const char *path)
{
    g_autofree char *as_folder = g_strconcat(path, "/", NULL);
    if (inputs->keyed && g_str_has_prefix(as_folder, inputs->keyed)) {
        if (kind != ACCESS_READ || !may_read_variables(path))
            return;
        path += strlen(inputs->keyed);
    }
    Input *input = g_hash_table_lookup(inputs->paths, path);
    if (!input && g_hash_table_size(inputs->paths) >= MOST_PATHS) {
        inputs_give_up(inputs, "the program uses more than %d files", MOST_PATHS);
        return;
    }
    if (!input) {
        input = g_new0(Input, 1);
        input->existed = path_exists(path, "");
        g_hash_table_insert(inputs->paths, g_strdup(path), input);
    }
    if (!input->stamp || (kind == ACCESS_READ && !input->read)) {
        input->read = kind == ACCESS_READ;
        g_free(input->stamp);
        input->stamp = *path == '/' ? stamp_take(path, input->read) : g_strdup("");
        g_clear_pointer(&input->digest, g_free);
        inputs->saved = false;
    }
    if (kind == ACCESS_WRITE) {
        input->written = true;
        g_hash_table_add(inputs->altered, g_path_get_dirname(path));
    }
}

static void notice(AccessKind kind, const char *name, void *data)
{
    Inputs *inputs = data;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&inputs->lock);
    inputs->hindered |= kind == ACCESS_HINDERED;
    if (kind == ACCESS_HINDERED)
        inputs_give_up(inputs, "the program starts %s, which may not be watched", name);
    else if (kind == ACCESS_UNSEEN)
        inputs_give_up(inputs, "the files that the program reads cannot be seen: %s", name);
    else if (kind == ACCESS_TCP)
        inputs_give_up(inputs, "the program connects to %s, whose answers may change", name);
    else if (!is_no_input(name))
        path_notice(inputs, kind, name);
}

static void client_notice(AccessKind kind, const char *name, void *data)
{
    struct stat status;
    if (kind != ACCESS_TCP && !(stat(name, &status) == 0 && S_ISSOCK(status.st_mode)))
        notice(kind, name, data);
}

AccessListener inputs_listener(Inputs *inputs, bool client)
{
    if (!inputs)
        return (AccessListener){0};
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&inputs->lock);
    return inputs->unknown ? (AccessListener){0}
                           : (AccessListener){client ? client_notice : notice, inputs};
}

bool inputs_take_hindrance(Inputs *inputs, GError **error)
{
    if (!inputs)
        return false;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&inputs->lock);
    bool hindered = inputs->hindered;
    inputs->hindered = false;
    if (hindered)
        g_clear_error(error);
    return hindered;
}

char *inputs_doubt(Inputs *inputs)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&inputs->lock);
    GHashTableIter all;
    void *path, *data;
    for (g_hash_table_iter_init(&all, inputs->paths); g_hash_table_iter_next(&all, &path, &data);) {
        const Input *input = data;
        g_autofree char *name = NULL;
        /* One that it makes itself, as the runtime does for a debugger, is for the guard to see. */
        if (input->read && !input->written && g_str_equal(input->stamp, STREAM))
            return g_strdup_printf("the program reads from %s, which is no file",
                                   name = g_utf8_make_valid(path, -1));
    }
    return g_strdup(inputs->unknown);
}

/* Outputs, temporary files and the folders on the way to a file are no inputs. */
static bool input_counts(const Input *input)
{
    if (input->written)
        return input->read && !g_str_equal(input->stamp, STREAM) &&
               (input->existed || !g_str_equal(input->stamp, ABSENT));
    return !g_str_equal(input->stamp, FOLDER);
}

static void input_update(Inputs *inputs, const char *path, Input *input)
{
    bool follows = input->read && (input->written || g_hash_table_contains(inputs->altered, path));
    if (follows && !stamp_holds(path, input)) {
        g_free(input->stamp);
        input->stamp = stamp_take(path, true);
        g_free(input->digest);
        input->digest = g_strdup("");
        inputs->saved = false;
    }
    if (!input->variables)
        input->variables = variables_take(inputs, path);
    if (input->digest)
        return;
    bool wanted = input->read && !input->written && *path == '/' && !is_packaged(path);
    input->digest = wanted ? digest_take(path) : g_strdup("");
    if (wanted && !stamp_holds(path, input))
        *input->digest = '\0';
    if (wanted && g_str_equal(input->stamp, STREAM))
        inputs_give_up(inputs, "the program reads from %s, which is no file", path);
}

/* A path need not be UTF-8. */
static void input_lay_out(Fields *fields, char **path, Input *input)
{
    g_autofree char *escaped = *path ? g_uri_escape_string(*path, "/ ", true) : NULL;
    FIELD(fields, "path", escaped);
    if (fields->reading)
        *path = g_uri_unescape_string(escaped, NULL);
    FIELD(fields, "read", input->read);
    FIELD(fields, "written", input->written);
    FIELD(fields, "stamp", input->stamp);
    FIELD(fields, "digest", input->digest);
    FIELD(fields, "variables", input->variables);
    fields_require(fields, *path && input->stamp && input->digest && input->variables);
}

char *inputs_save(Inputs *inputs)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&inputs->lock);
    GHashTableIter all;
    void *path, *data;
    for (g_hash_table_iter_init(&all, inputs->paths); g_hash_table_iter_next(&all, &path, &data);)
        input_update(inputs, path, data);
    if (inputs->saved)
        return NULL;
    inputs->saved = true;
    g_auto(Fields) fields = fields_writing();
    FIELD(&fields, "unknown", inputs->unknown);
    FieldList list = field_list(&fields, "paths", MOST_PATHS);
    for (g_hash_table_iter_init(&all, inputs->paths); g_hash_table_iter_next(&all, &path, &data);)
        if (!inputs->unknown && input_counts(data) && field_list_next(&list))
            input_lay_out(&list.item, &(char *){path}, data);
    return fields_finish(&fields);
}

static char *input_change(const Inputs *inputs, const char *path, const Input *input)
{
    g_autofree char *variables = variables_take(inputs, path);
    if (!g_str_equal(variables, input->variables))
        return g_strdup_printf("a variable that %s names has changed", path);
    if (*path != '/' || stamp_holds(path, input))
        return NULL;
    g_autofree char *digest = *input->digest ? digest_take(path) : NULL;
    return g_strcmp0(digest, input->digest) == 0 ? NULL : g_strdup_printf("%s has changed", path);
}

static char *document_restore(Inputs *inputs, const char *text)
{
    g_auto(Fields) fields = fields_reading(text, strlen(text));
    char *why = NULL;
    FIELD(&fields, "unknown", why);
    FieldList list = field_list(&fields, "paths", 0);
    while (!why && field_list_next(&list)) {
        char *path = NULL;
        Input *input = g_memdup2(&(Input){.existed = true}, sizeof *input);
        input_lay_out(&list.item, &path, input);
        why = list.item.failed ? NULL : input_change(inputs, path, input);
        g_hash_table_replace(inputs->paths, path ? path : g_strdup(""), input);
    }
    return why || (list.array && !fields.failed)
               ? why
               : g_strdup("they do not say which files the program read");
}

static void inputs_forget(Inputs *inputs)
{
    g_hash_table_remove_all(inputs->paths);
    g_hash_table_remove_all(inputs->altered);
    g_clear_pointer(&inputs->unknown, g_free);
    inputs->saved = false;
}

char *inputs_restore(Inputs *inputs, const char *const *documents)
{
    inputs_forget(inputs);
    for (const char *const *document = documents; *document; document++) {
        g_autofree char *why = document_restore(inputs, *document);
        if (!why)
            continue;
        inputs_forget(inputs);
        return g_strdup_printf("Stored results are not reused, because %s.", why);
    }
    return NULL;
}

bool inputs_mention(Inputs *inputs, const char *name)
{
    glong units = 0;
    g_autofree gunichar2 *wide = g_utf8_to_utf16(name, -1, NULL, &units, NULL);
    GHashTableIter all;
    void *key, *data;
    for (g_hash_table_iter_init(&all, inputs->paths); g_hash_table_iter_next(&all, &key, &data);) {
        const char *path = key;
        bool foreign = g_str_has_suffix(path, ".dll") ? !may_read_variables(path)
                                                      : g_str_has_suffix(path, ".so");
        g_autofree char *whole = g_strconcat(*path == '/' ? "" : inputs->keyed, path, NULL);
        if (!((Input *)data)->read || foreign || is_packaged(path) ||
            !g_file_test(whole, G_FILE_TEST_IS_REGULAR))
            continue;
        g_autoptr(GMappedFile) file = g_mapped_file_new(whole, false, NULL);
        gsize size = file ? MIN(g_mapped_file_get_length(file), MOST_SEARCHED_BYTES) : 0;
        const char *bytes = size ? g_mapped_file_get_contents(file) : "";
        if (memmem(bytes, size, name, strlen(name)) ||
            (wide && memmem(bytes, size, wide, units * sizeof *wide)))
            return true;
    }
    return false;
}
