/* A command as a subject. Nothing is run to learn what the command loads, since a rerun that finds
 * everything stored must start no process: the program is found among the arguments instead. */
#include "run/subject.h"

#include <stdlib.h>
#include <string.h>

#include "host/error.h"
#include "host/paths.h"
#include "host/string_list.h"
#include "run/built.h"
#include "run/key.h"

/* Where the command's .NET program and its runtime are. Either may be NULL. */
typedef struct {
    char *stem; /* the assembly's path without ".dll" */
    char *dotnet_root;
} Program;

static void program_clear(Program *program)
{
    g_free(program->stem);
    g_free(program->dotnet_root);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Program, program_clear)

/* The file that a word names, directly or as a program in PATH, with links followed. */
static char *resolve(const char *word)
{
    g_autofree char *found = g_find_program_in_path(word);
    const char *path = found ? found : word;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
}

static char *assembly_stem(const char *path)
{
    return g_strndup(path, strlen(path) - (g_str_has_suffix(path, ".dll") ? strlen(".dll") : 0));
}

/* The order in which a program's own executable looks for .NET. */
static char *apphost_dotnet_root(const char *stem)
{
    g_autofree char *folder = g_path_get_dirname(stem);
    if (path_exists(folder, "/libcoreclr.so"))
        return g_strdup(folder);
    if (dotnet_root_named())
        return g_strdup(dotnet_root_named());
    char *registered = NULL;
    if (g_file_get_contents("/etc/dotnet/install_location_x64", &registered, NULL, NULL) ||
        g_file_get_contents("/etc/dotnet/install_location", &registered, NULL, NULL))
        return g_strstrip(registered);
    return g_strdup(path_exists("/usr/share/dotnet", "/shared") ? "/usr/share/dotnet"
                                                                : "/usr/lib/dotnet");
}

/* What follows `dotnet` is an assembly, `exec` or an option, or else an SDK command such as `run`,
 * which builds and starts something that we cannot name. */
static bool is_sdk_command(const char *word)
{
    return word && word[0] != '-' && !g_str_equal(word, "exec") && !g_str_has_suffix(word, ".dll");
}

/* Wrappers such as `taskset` and `env` may come first. */
static Program find_program(const char *const *argv)
{
    Program program = {0};
    for (const char *const *word = argv; *word && !program.stem; word++) {
        g_autofree char *path = resolve(*word);
        if (!path)
            continue;
        if (g_str_has_suffix(path, "/dotnet") && !program.dotnet_root) {
            program.dotnet_root = g_path_get_dirname(path);
            if (is_sdk_command(word[1]))
                break;
        } else if (program.dotnet_root ? g_str_has_suffix(path, ".dll")
                                       : path_exists(path, ".dll")) {
            program.stem = assembly_stem(path);
        }
    }
    if (program.stem && !program.dotnet_root)
        program.dotnet_root = apphost_dotnet_root(program.stem);
    return program;
}

/* Other files beside a program are often its output. */
static bool add_binaries(GChecksum *key, const char *stem, GError **error)
{
    static const char *const binaries[] = {"*.dll",
                                           "*.so",
                                           "*.so.*",
                                           "*.deps.json",
                                           "*.runtimeconfig.json",
                                           "*.config",
                                           "*appsettings*.json",
                                           NULL};
    static const char *const framework[] = {"System.*", "Microsoft.*", NULL};
    g_autofree char *folder = g_path_get_dirname(stem);
    g_autoptr(GPtrArray) files = key_list_files(folder, error);
    if (!files)
        return false;
    for (guint i = 0; i < files->len; i++) {
        const char *name = files->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!string_matches_any(name, binaries))
            continue;
        key_add_text(key, name);
        if (!key_add_file(key, path, error))
            return false;
        if (g_str_has_suffix(name, ".dll") && !string_matches_any(name, framework))
            key_add_variables_named_in(key, path);
    }
    return true;
}

/* The program, and any other built project among its arguments, as a test runner has. */
static bool add_programs(GChecksum *key, const Program *program, char **argv, GError **error)
{
    if (!program->stem)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "the command does not name its program's assembly or executable, as "
                         "`dotnet app.dll` does");
    for (char **word = argv; *word; word++) {
        g_autofree char *path = resolve(*word);
        g_autofree char *stem = path ? assembly_stem(path) : NULL;
        if (stem && !g_str_equal(stem, program->stem) && path_exists(stem, ".deps.json") &&
            !add_binaries(key, stem, error))
            return false;
    }
    return add_binaries(key, program->stem, error);
}

static void identify(Subject *subject, Better better)
{
    g_auto(Program) program = find_program((const char *const *)subject->argv);
    g_autoptr(GChecksum) key = key_new();
    g_autofree char *current = g_get_current_dir();
    key_add_text(key, current);
    key_add_text(key, subject->metric ? metric_pattern(subject->metric) : "");
    key_add_text(key, (const char *[]){"unstated", "higher is better", "lower is better"}[better]);
    key_add_settings(key);
    for (char **word = subject->argv; *word; word++)
        key_add_word(key, *word);
    for (char **setting = subject->settings; *setting; setting++)
        key_add_word(key, *setting);
    if (subject->directory)
        key_add_text(key, subject->directory);

    g_autoptr(GError) unknown = NULL;
    if (!add_programs(key, &program, subject->argv, &unknown)) {
        g_autofree char *unique = g_uuid_string_random();
        key_add_text(key, unique);
        subject->uncached =
            g_strdup_printf("Stored results are not reused, because %s.", unknown->message);
    }
    subject->inputs = subject->uncached ? NULL : inputs_new(NULL);
    subject->key = key_finish(key);
    subject->machine = key_machine(program.dotnet_root);
    subject->runtimeconfig =
        program.stem ? g_strconcat(program.stem, RUNTIMECONFIG_SUFFIX, NULL) : NULL;
}

static char *describe_command(const char *const *argv)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *const *word = argv; *word; word++) {
        bool plain = **word && !strpbrk(*word, " \t\n'\"\\$&|;<>()*?");
        g_autofree char *shown = plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == argv ? "" : " ", shown);
    }
    return g_utf8_make_valid(line->str, -1);
}

static bool check_runnable(const char *program, GError **error)
{
    g_autofree char *found = g_find_program_in_path(program);
    if (found)
        return true;
    if (g_str_has_suffix(program, ".dll"))
        return error_set(error, JITSCOPE_ERROR_FAILED, "cannot run %s by itself: try `dotnet %s`",
                         program, program);
    return error_set(error, JITSCOPE_ERROR_FAILED, "cannot run %s: %s", program,
                     path_exists(program, "") && strchr(program, '/')
                         ? "it is not an executable file"
                         : "command not found");
}

Subject *subject_new_command(const char *const *argv, const char *metric, Better better,
                             GError **error)
{
    g_autoptr(Subject) subject = g_new0(Subject, 1);
    if (metric && !(subject->metric = metric_new(metric, better, error)))
        return NULL;
    if (!check_runnable(argv[0], error))
        return NULL;
    subject->name = describe_command(argv);
    subject->source = metric ? &source_lines : &source_whole;
    subject->argv = g_strdupv((char **)argv);
    subject->settings = g_new0(char *, 1);
    subject->higher_is_better = better == BETTER_HIGHER;
    identify(subject, better);
    return g_steal_pointer(&subject);
}

static void command_clear(Subject *subject)
{
    g_strfreev(subject->argv);
    g_strfreev(subject->settings);
    g_free(subject->directory);
    g_free(subject->runtimeconfig);
    g_free(subject->key);
    g_free(subject->machine);
    g_clear_pointer(&subject->uncached, g_free);
    inputs_free(subject->inputs);
}

bool subject_build(Subject *subject, Better better, Progress *progress, GError **error)
{
    BuiltCommand built = {0};
    if (!built_command_find((const char *const *)subject->argv, subject->directory, progress,
                            &built, error))
        return false;
    if (!built.argv)
        return true;
    command_clear(subject);
    subject->argv = built.argv;
    subject->settings = built.settings;
    subject->directory = built.directory;
    identify(subject, better);
    return true;
}

char *subject_digest(const Subject *subject)
{
    g_autoptr(GChecksum) key = key_new();
    return subject->runtimeconfig && add_binaries(key, subject->runtimeconfig, NULL)
               ? key_finish(key)
               : NULL;
}

void subject_free(Subject *subject)
{
    if (!subject)
        return;
    g_free(subject->name);
    command_clear(subject);
    metric_free(subject->metric);
    if (subject->source_data_free)
        subject->source_data_free(subject->source_data);
    g_free(subject);
}
