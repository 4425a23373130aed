#include "bdn/project.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "bdn/cache.h"
#include "host/error.h"
#include "host/paths.h"

static bool has_extension(const char *path, const char *pattern)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_pattern_match_simple(pattern, lower);
}

static bool is_project(const char *path)
{
    return has_extension(path, "*.??proj");
}

static char *only_project_in(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    if (!listing)
        return NULL;
    g_autofree char *found = NULL;
    for (const char *name; (name = g_dir_read_name(listing));) {
        if (!is_project(name))
            continue;
        if (found) {
            error_set(error, JITSCOPE_ERROR_FAILED, "%s holds several projects: name one", folder);
            return NULL;
        }
        found = g_build_filename(folder, name, NULL);
    }
    if (!found)
        error_set(error, JITSCOPE_ERROR_FAILED,
                  "%s holds no project: name the suite's project file, or its built .dll", folder);
    return g_steal_pointer(&found);
}

static char *find_file(const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *beside_apphost = g_strconcat(absolute, ".dll", NULL);
    if (access(absolute, R_OK) != 0) {
        error_set_errno(error, "cannot read the suite %s", path);
        return NULL;
    }
    if (g_file_test(absolute, G_FILE_TEST_IS_DIR))
        return only_project_in(absolute, error);
    if (is_project(absolute) || g_str_has_suffix(absolute, ".dll"))
        return g_steal_pointer(&absolute);
    if (g_file_test(beside_apphost, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&beside_apphost);
    error_set(error, JITSCOPE_ERROR_FAILED,
              "%s is neither a project nor an assembly: name the suite's project file, or its "
              "built .dll",
              path);
    return NULL;
}

char *project_choose_framework(const char *frameworks, guint newest_major)
{
    g_auto(GStrv) names = g_strsplit(frameworks, ";", -1);
    const char *best = NULL;
    guint64 best_major = 0;
    for (char **name = names; *name; name++) {
        char *rest;
        if (g_ascii_strncasecmp(g_strstrip(*name), "net", 3) != 0)
            continue;
        guint64 major = g_ascii_strtoull(*name + 3, &rest, 10);
        if (g_str_equal(rest, ".0") && major <= newest_major && major > best_major) {
            best = *name;
            best_major = major;
        }
    }
    return g_strdup(best);
}

/* The project's target frameworks, separated by semicolons. */
static char *read_frameworks(const Sdk *sdk, const char *file, const char *folder, GError **error)
{
    const char *const query[] = {"-getProperty:TargetFrameworks,TargetFramework", NULL};
    json_auto_t *answer = sdk_evaluate(sdk, file, folder, query, error);
    if (!answer)
        return NULL;
    const char *several = "", *one = "";
    json_unpack(answer, "{s:{s:s, s:s}}", "Properties", "TargetFrameworks", &several,
                "TargetFramework", &one);
    return g_strdup(*several ? several : one);
}

static bool lists_framework(const char *frameworks, const char *wanted)
{
    g_auto(GStrv) names = g_strsplit(frameworks, ";", -1);
    for (char **name = names; *name; name++)
        if (g_ascii_strcasecmp(g_strstrip(*name), wanted) == 0)
            return true;
    return false;
}

static char *find_framework(const BdnRequest *request, const Sdk *sdk, const char *file,
                            const char *folder, GError **error)
{
    g_autofree char *frameworks = read_frameworks(sdk, file, folder, error);
    if (!frameworks)
        return NULL;
    if (request->framework && lists_framework(frameworks, request->framework))
        return g_ascii_strdown(request->framework, -1);
    if (request->framework) {
        error_set(error, JITSCOPE_ERROR_FAILED, "%s does not target %s. It targets: %s", file,
                  request->framework, frameworks);
        return NULL;
    }
    char *chosen = project_choose_framework(frameworks, sdk->major);
    if (!chosen)
        error_set(error, JITSCOPE_ERROR_FAILED,
                  "%s targets no framework from net8.0 to net%u.0, which this SDK can build. It "
                  "targets: %s",
                  file, sdk->major, frameworks);
    return chosen;
}

static char *build(const BdnRequest *request, const Sdk *sdk, const char *file, const char *folder,
                   GError **error)
{
    g_autofree char *framework = find_framework(request, sdk, file, folder, error);
    if (!framework)
        return NULL;
    progress_note(request->progress, "Building %s for %s", strrchr(file, '/') + 1, framework);
    const char *argv[] = {sdk->dotnet,
                          "build",
                          file,
                          "-c",
                          "Release",
                          "-f",
                          framework,
                          "-t:Build",
                          "-getProperty:TargetPath",
                          "--disable-build-servers",
                          NULL};
    g_auto(ToolResult) result = {0};
    TargetOptions run = {.argv = argv, .environment = sdk_quiet, .directory = folder};
    if (!tool_run(run, NULL, &result, error))
        return NULL;
    const char *last_line = strrchr(g_strchomp(result.out), '\n');
    last_line = last_line ? last_line + 1 : result.out;
    if (result.status == 0 && g_file_test(last_line, G_FILE_TEST_IS_REGULAR))
        return g_strdup(last_line);
    error_set(error, JITSCOPE_ERROR_FAILED, "the build of %s failed:\n%s", file, result.cause);
    return NULL;
}

static bool check_suite(const char *assembly, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(assembly);
    g_autofree char *configuration = g_strdup_printf(
        "%.*s.runtimeconfig.json", (int)(strlen(assembly) - strlen(".dll")), assembly);
    if (!g_file_test(configuration, G_FILE_TEST_EXISTS))
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "%s is not a .NET program: it has no .runtimeconfig.json. A suite needs "
                         "<OutputType>Exe</OutputType>, and a Main that calls BenchmarkSwitcher",
                         assembly);
    if (!path_exists(folder, "/BenchmarkDotNet.dll"))
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "%s is not a BenchmarkDotNet suite: there is no BenchmarkDotNet.dll "
                         "beside it. Any other program goes after --, as in `-- dotnet app.dll`",
                         assembly);
    return true;
}

static char *project_above(const char *assembly)
{
    static const char *const kinds[] = {"csproj", "fsproj", "vbproj"};
    const char *name = strrchr(assembly, '/') + 1;
    char *found = NULL;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *file =
            g_strdup_printf("%.*s%s", (int)(strlen(name) - strlen("dll")), name, kinds[i]);
        found = path_find_above(assembly, file);
    }
    return found;
}

Project *project_build(const BdnRequest *request, const Sdk *sdk, GError **error)
{
    g_autofree char *file = find_file(request->path, error);
    if (!file)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(file);
    g_autoptr(Project) project = g_new0(Project, 1);
    /* Not on the file, which .NET would then refuse to open. */
    project->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!lock_wait(project->lock, LOCK_EX, error))
        return NULL;

    project->file = is_project(file) ? g_strdup(file) : project_above(file);
    if (is_project(file))
        project->assembly = build(request, sdk, file, folder, error);
    else if (request->framework)
        error_set(error, JITSCOPE_ERROR_USAGE, "--framework needs a project, and %s is built",
                  request->path);
    else
        project->assembly = g_steal_pointer(&file);
    return project->assembly && check_suite(project->assembly, error) ? g_steal_pointer(&project)
                                                                      : NULL;
}

void project_free(Project *project)
{
    if (!project)
        return;
    if (project->lock >= 0)
        close(project->lock);
    g_free(project->assembly);
    g_free(project->file);
    g_free(project);
}
