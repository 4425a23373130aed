#include "measure/subject_key.h"

#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/error.h"
#include "host/paths.h"
#include "host/string_list.h"
#include "store/store.h"

#define HUGE_FILE_BYTES ((off_t)256 << 20)

GChecksum *key_new(void)
{
    return g_checksum_new(G_CHECKSUM_MD5);
}

char *key_finish(GChecksum *key)
{
    return g_strdup(g_checksum_get_string(key));
}

void key_add_text(GChecksum *key, const char *text)
{
    g_checksum_update(key, (const guchar *)text, (gssize)strlen(text) + 1);
}

gboolean key_add_file(GChecksum *key, const char *path, GError **error)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(error, "cannot read %s", path);
    fstat(fd, &status);

    gboolean huge = status.st_size > HUGE_FILE_BYTES;
    g_autofree char *stamp =
        g_strdup_printf("%jd %jd.%ld", (intmax_t)status.st_size,
                        huge ? (intmax_t)status.st_mtime : 0, huge ? status.st_mtim.tv_nsec : 0);
    key_add_text(key, stamp);

    guchar buffer[1 << 16];
    ssize_t got = 0;
    while (!huge && (got = read(fd, buffer, sizeof buffer)) > 0)
        g_checksum_update(key, buffer, got);
    if (got < 0)
        error_set_errno(error, "cannot read %s", path);
    close(fd);
    return got >= 0;
}

gboolean key_add_files(GChecksum *key, const char *folder, const GPtrArray *names, GError **error)
{
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        key_add_text(key, names->pdata[i]);
        if (!key_add_file(key, path, error))
            return FALSE;
    }
    return TRUE;
}

static void add_if_file(GChecksum *key, const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        key_add_file(key, path, NULL);
}

void key_add_word(GChecksum *key, const char *word)
{
    key_add_text(key, word);
    add_if_file(key, word + (word[0] == '@'));
    const char *equals = strchr(word, '=');
    g_auto(GStrv) paths = g_strsplit(equals ? equals + 1 : "", ":", -1);
    for (char **path = paths; *path; path++)
        add_if_file(key, *path);
}

static char **environment_sorted(void)
{
    char **environment = g_get_environ();
    qsort(environment, g_strv_length(environment), sizeof *environment, string_pointers_compare);
    return environment;
}

void key_add_settings(GChecksum *key)
{
    /* Two underscores inside a name are how Microsoft.Extensions.Configuration nests its keys. */
    static const char *const settings[] = {
        "DOTNET_*",       "COMPlus_*", "ASPNETCORE_*", "LD_PRELOAD",
        "GLIBC_TUNABLES", "MALLOC_*",  "?*__?*",       NULL};
    /* These concern the SDK or a shell, or only say where the runtime is. */
    static const char *const others[] = {
        "DOTNET_CLI_*",      "DOTNET_ROOT*",    "DOTNET_NOLOGO",
        "DOTNET_SKIP_*",     "DOTNET_NUGET*",   "DOTNET_HOST_PATH",
        "DOTNET_GENERATE_*", "DOTNET_BUNDLE_*", "_*",
        "BASH_FUNC_*",       "SLURM_*",         NULL,
    };
    g_auto(GStrv) environment = environment_sorted();
    for (char **variable = environment; *variable; variable++) {
        g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
        if (string_matches_any(name, settings) && !string_matches_any(name, others))
            key_add_word(key, *variable);
    }
}

/* A string literal is its size in bytes plus one, and then UTF-16 (ECMA-335 II.24.2.4). */
static gboolean assembly_has_literal(GMappedFile *assembly, const char *ascii, size_t length)
{
    g_autofree char *literal = g_malloc0(2 * length + 1);
    literal[0] = (char)(2 * length + 1);
    for (size_t i = 0; i < length; i++)
        literal[1 + 2 * i] = ascii[i];
    gsize size = g_mapped_file_get_length(assembly);
    return size > 0 && memmem(g_mapped_file_get_contents(assembly), size, literal, 2 * length + 1);
}

void key_add_variables_named_in(GChecksum *key, const char *assembly)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(assembly, FALSE, NULL);
    g_auto(GStrv) environment = environment_sorted();
    for (char **variable = environment; file && *variable; variable++)
        if (**variable != '_' && assembly_has_literal(file, *variable, strcspn(*variable, "=")))
            key_add_word(key, *variable);
}

/* Sorted, and empty for a folder that cannot be read. */
static GPtrArray *list_folder(const char *path)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, string_pointers_compare);
    return names;
}

static gboolean is_left_out(const char *path, const char *name)
{
    return name[0] == '.' || g_str_equal(name, "BenchmarkDotNet.Artifacts") ||
           path_exists(path, "/BenchmarkDotNet.Autogenerated.csproj") ||
           path_exists(path, "/" STORE_DATABASE);
}

static gboolean is_our_output(const char *path)
{
    return g_str_has_suffix(path, DRAFT_SUFFIX) || path_exists(path, DRAFT_SUFFIX);
}

static gboolean walk(const char *root, const char *relative, int depth, GPtrArray *files)
{
    g_autofree char *folder = g_build_filename(root, relative, NULL);
    g_autoptr(GPtrArray) names = list_folder(folder);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = g_build_filename(relative, names->pdata[i], NULL);
        g_autofree char *path = g_build_filename(root, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !is_our_output(path))
            g_ptr_array_add(files, g_steal_pointer(&name));
        else if (g_file_test(path, G_FILE_TEST_IS_DIR) && !is_left_out(path, names->pdata[i]) &&
                 (depth == KEY_MAX_DEPTH || !walk(root, name, depth + 1, files)))
            return FALSE;
        if (files->len > KEY_MAX_FILES)
            return FALSE;
    }
    return TRUE;
}

GPtrArray *key_list_files(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (walk(folder, "", 0, files))
        return g_steal_pointer(&files);
    error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
              "%s holds more than %d files, or folders more than %d deep. Give the program a "
              "folder of its own",
              folder, KEY_MAX_FILES, KEY_MAX_DEPTH);
    return NULL;
}

/* By contents, since people who work on the JIT replace it under an unchanged version number. */
static gboolean add_runtime(GChecksum *key, const char *folder)
{
    static const char *const parts[] = {"libclrjit*.so", "libcoreclr.so",
                                        "System.Private.CoreLib.dll", NULL};
    g_autoptr(GPtrArray) names = list_folder(folder);
    gboolean found = FALSE;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        found |= string_matches_any(names->pdata[i], parts) && key_add_file(key, path, NULL);
    }
    return found;
}

/* Which runtime a program gets is the host's decision, so all that it could get are covered. */
static void add_runtimes(GChecksum *key, const char *root, GString *description)
{
    if (add_runtime(key, root)) {
        g_string_append(description, ", self-contained .NET");
        return;
    }
    g_autofree char *shared = g_build_filename(root, "shared", NULL);
    g_autoptr(GPtrArray) frameworks = list_folder(shared);
    for (guint i = 0; i < frameworks->len; i++) {
        g_autofree char *framework = g_build_filename(shared, frameworks->pdata[i], NULL);
        g_autoptr(GPtrArray) versions = list_folder(framework);
        key_add_text(key, frameworks->pdata[i]);
        for (guint j = 0; j < versions->len; j++) {
            g_autofree char *folder = g_build_filename(framework, versions->pdata[j], NULL);
            key_add_text(key, versions->pdata[j]);
            if (add_runtime(key, folder))
                g_string_append_printf(description, ", .NET %s", (char *)versions->pdata[j]);
        }
    }
}

/* The first processor's paragraph of /proc/cpuinfo, less what changes while a machine runs. */
static void add_cpu(GChecksum *key, GString *description)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    g_autoptr(GRegex) lasting =
        g_regex_new("^(vendor_id|cpu family|model|model name|stepping|cache size|flags|Features|"
                    "CPU [a-z]+)\\s*: (.*)",
                    0, 0, NULL);
    for (char **line = lines; *line && **line; line++) {
        if (!g_regex_match(lasting, *line, 0, NULL))
            continue;
        key_add_text(key, *line);
        if (g_str_has_prefix(*line, "model name"))
            g_string_assign(description, strchr(*line, ':') + 2);
    }
}

/* The runtime sizes its heaps and its thread pool by this, and with one it tiers up ten times
 * later. */
static void add_processor_count(GChecksum *key, GString *description)
{
    cpu_set_t allowed = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    g_autofree char *count = g_strdup_printf(" x%d", CPU_COUNT(&allowed));
    key_add_text(key, count);
    g_string_append(description, count);
}

char *key_machine(const char *dotnet_root)
{
    g_autoptr(GChecksum) key = key_new();
    g_autoptr(GString) description = g_string_new("unnamed CPU");
    add_cpu(key, description);
    add_processor_count(key, description);
    if (dotnet_root)
        add_runtimes(key, dotnet_root, description);
    g_string_append_printf(description, " (%.16s)", g_checksum_get_string(key));
    return g_utf8_make_valid(description->str, -1);
}

char *key_runtimes(const char *dotnet_root)
{
    g_autoptr(GChecksum) key = key_new();
    g_autoptr(GString) description = g_string_new(NULL);
    add_runtimes(key, dotnet_root, description);
    return key_finish(key);
}
