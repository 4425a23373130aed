/* A command as a subject. Nothing is run to learn what the command loads, since a rerun that finds
 * everything stored must start no process: the program is found among the arguments instead. */
#include "measure/subject.h"

#include <stdlib.h>
#include <string.h>

#include "host/error.h"
#include "measure/bdn_cache.h"
#include "measure/subject_key.h"

/* Where the command's .NET program and its runtime are. Either may be NULL. */
typedef struct {
    char *folder;
    char *dotnet_root;
} Program;

static void program_clear(Program *program)
{
    g_free(program->folder);
    g_free(program->dotnet_root);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Program, program_clear)

static gboolean exists(const char *stem, const char *rest)
{
    g_autofree char *path = g_strconcat(stem, rest, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* The file that a word names, directly or as a program in PATH, with links followed. */
static char *resolve(const char *word)
{
    g_autofree char *found = g_find_program_in_path(word);
    const char *path = found ? found : word;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
}

/* The order in which a program's own executable looks for .NET. */
static char *apphost_dotnet_root(const char *folder)
{
    if (exists(folder, "/libcoreclr.so"))
        return g_strdup(folder);
    const char *named = g_getenv("DOTNET_ROOT_X64");
    if (named || (named = g_getenv("DOTNET_ROOT")))
        return g_strdup(named);
    char *registered = NULL;
    if (g_file_get_contents("/etc/dotnet/install_location_x64", &registered, NULL, NULL) ||
        g_file_get_contents("/etc/dotnet/install_location", &registered, NULL, NULL))
        return g_strstrip(registered);
    return g_strdup(exists("/usr/share/dotnet", "/shared") ? "/usr/share/dotnet"
                                                           : "/usr/lib/dotnet");
}

/* What follows `dotnet` is an assembly, `exec` or an option, or else an SDK command such as `run`,
 * which builds and starts something that we cannot name. */
static gboolean is_sdk_command(const char *word)
{
    return word && word[0] != '-' && !g_str_equal(word, "exec") && !g_str_has_suffix(word, ".dll");
}

/* Wrappers such as `taskset` and `env` may come first. */
static Program find_program(const char *const *argv)
{
    Program program = {0};
    for (const char *const *word = argv; *word && !program.folder; word++) {
        g_autofree char *path = resolve(*word);
        if (!path)
            continue;
        if (g_str_has_suffix(path, "/dotnet") && !program.dotnet_root) {
            program.dotnet_root = g_path_get_dirname(path);
            if (is_sdk_command(word[1]))
                break;
        } else if (program.dotnet_root ? g_str_has_suffix(path, ".dll") : exists(path, ".dll")) {
            program.folder = g_path_get_dirname(path);
        }
    }
    if (program.folder && !program.dotnet_root)
        program.dotnet_root = apphost_dotnet_root(program.folder);
    return program;
}

/* Other files beside a program are often its output, or ours. */
static gboolean is_binary(const char *name)
{
    static const char *const patterns[] = {
        "*.dll", "*.so", "*.deps.json", "*.runtimeconfig.json", "appsettings*.json",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (g_pattern_match_simple(patterns[i], name))
            return TRUE;
    return FALSE;
}

static gboolean add_binaries(GChecksum *key, const char *folder, GError **error)
{
    if (!folder)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "the command does not name its program's assembly or executable, as "
                         "`dotnet app.dll` does");
    g_autoptr(GPtrArray) files = key_list_files(folder, error);
    if (!files)
        return FALSE;
    g_autoptr(GPtrArray) binaries = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++)
        if (is_binary(files->pdata[i]))
            g_ptr_array_add(binaries, files->pdata[i]);
    return key_add_files(key, folder, binaries, error);
}

static void identify(Subject *subject)
{
    g_auto(Program) program = find_program((const char *const *)subject->argv);
    g_autoptr(GChecksum) key = key_new();
    g_autofree char *current = g_get_current_dir();
    key_add_text(key, current);
    key_add_text(key, subject->metric ? g_regex_get_pattern(subject->metric) : "");
    key_add_text(key, subject->higher_is_better ? "higher" : "lower");
    key_add_settings(key);
    for (char **word = subject->argv; *word; word++) {
        key_add_text(key, *word);
        if (g_file_test(*word, G_FILE_TEST_IS_REGULAR))
            key_add_file(key, *word, NULL);
    }

    g_autoptr(GError) unknown = NULL;
    if (!add_binaries(key, program.folder, &unknown)) {
        g_autofree char *unique = g_uuid_string_random();
        key_add_text(key, unique);
        subject->uncached =
            g_strdup_printf("Stored results are not reused, because %s.", unknown->message);
    }
    subject->key = key_finish(key);
    subject->machine = key_machine(program.dotnet_root);
}

static GRegex *compile_metric(const char *pattern, GError **error)
{
    g_autoptr(GError) wrong = NULL;
    g_autofree char *valid = g_utf8_make_valid(pattern, -1);
    g_autoptr(GRegex) metric = g_regex_new(valid, G_REGEX_OPTIMIZE, 0, &wrong);
    if (!metric)
        error_set(error, JITSCOPE_ERROR_USAGE, "--metric is not a regular expression: %s",
                  wrong->message);
    else if (g_regex_get_capture_count(metric) == 0)
        error_set(error, JITSCOPE_ERROR_USAGE,
                  "--metric needs parentheses around the number, as in 'time=([0-9.]+)'");
    else
        return g_steal_pointer(&metric);
    return NULL;
}

static char *describe_command(const char *const *argv)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *const *word = argv; *word; word++) {
        gboolean plain = **word && !strpbrk(*word, " \t\n'\"\\$&|;<>()*?");
        g_autofree char *shown = plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == argv ? "" : " ", shown);
    }
    return g_utf8_make_valid(line->str, -1);
}

static gboolean check_runnable(const char *program, GError **error)
{
    g_autofree char *found = g_find_program_in_path(program);
    if (found)
        return TRUE;
    if (g_str_has_suffix(program, ".dll"))
        return error_set(error, JITSCOPE_ERROR_FAILED, "cannot run %s by itself: try `dotnet %s`",
                         program, program);
    return error_set(error, JITSCOPE_ERROR_FAILED, "cannot run %s: %s", program,
                     exists(program, "") && strchr(program, '/') ? "it is not an executable file"
                                                                 : "command not found");
}

Subject *subject_new_command(const char *const *argv, const char *metric, gboolean higher_is_better,
                             GError **error)
{
    g_autoptr(Subject) subject = g_new0(Subject, 1);
    if (metric && !(subject->metric = compile_metric(metric, error)))
        return NULL;
    if (!check_runnable(argv[0], error))
        return NULL;
    subject->name = describe_command(argv);
    subject->timing = metric ? SUBJECT_METRIC : SUBJECT_WHOLE;
    subject->unit = metric ? "" : "s";
    subject->argv = g_strdupv((char **)argv);
    subject->settings = g_new0(char *, 1);
    subject->higher_is_better = higher_is_better;
    identify(subject);
    return g_steal_pointer(&subject);
}

void subject_free(Subject *subject)
{
    if (!subject)
        return;
    g_free(subject->name);
    g_strfreev(subject->argv);
    g_strfreev(subject->settings);
    g_free(subject->directory);
    g_clear_pointer(&subject->metric, g_regex_unref);
    lease_release(subject->lease);
    g_free(subject->key);
    g_free(subject->machine);
    g_free(subject->uncached);
    g_free(subject);
}
