/* Finding the .NET runtimes, and having the agent try its hooks on each one's JIT. That happens in
 * a child process, since a JIT cannot be unloaded and one that is not as expected may crash. */
#include "doctor/doctor.h"

#include "host/paths.h"
#include "target/process.h"
#include "wire/steering.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define AREA "runtimes"
#define JIT_FILE "libclrjit.so"

enum {
    OLDEST_SUPPORTED = 8,
    PROBE_SECONDS = 20
};

static void path_add_once(GPtrArray *paths, const char *path)
{
    char *real = path ? realpath(path, NULL) : NULL;
    if (real && !g_ptr_array_find_with_equal_func(paths, real, g_str_equal, NULL))
        g_ptr_array_add(paths, g_strdup(real));
    free(real);
}

/* Where the `dotnet` command and a program's own launcher look. */
static GPtrArray *roots_find(void)
{
    GPtrArray *roots = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *command = g_find_program_in_path("dotnet");
    g_autofree char *real = command ? realpath(command, NULL) : NULL;
    g_autofree char *beside = real ? g_path_get_dirname(real) : NULL;
    g_autofree char *home = g_build_filename(g_get_home_dir(), ".dotnet", NULL);
    g_autofree char *registered = NULL;
    if (g_file_get_contents("/etc/dotnet/install_location", &registered, NULL, NULL))
        g_strstrip(registered);
    const char *places[] = {
        beside, g_getenv("DOTNET_ROOT"), registered,         "/usr/share/dotnet",
        home,   "/usr/lib/dotnet",       "/usr/lib64/dotnet"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        path_add_once(roots, places[i]);
    return roots;
}

static int version_compare(gconstpointer a, gconstpointer b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* The folders within root/parent that hold the file, oldest version first. */
static GPtrArray *versions_list(const char *root, const char *parent, const char *file)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_build_filename(root, parent, NULL);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *inner = g_build_filename(path, name, file, NULL);
        if (g_file_test(inner, G_FILE_TEST_EXISTS))
            g_ptr_array_add(folders, g_path_get_dirname(inner));
    }
    g_ptr_array_sort(folders, version_compare);
    return folders;
}

/* False if the folder is neither a dotnet root with runtimes nor a runtime itself. */
static bool runtimes_add(GPtrArray *runtimes, const char *folder)
{
    g_autofree char *jit = g_build_filename(folder, JIT_FILE, NULL);
    g_autoptr(GPtrArray) found = versions_list(folder, "shared/Microsoft.NETCore.App", JIT_FILE);
    if (g_file_test(jit, G_FILE_TEST_EXISTS))
        g_ptr_array_add(found, g_strdup(folder));
    for (guint i = 0; i < found->len; i++)
        path_add_once(runtimes, found->pdata[i]);
    return found->len > 0;
}

static JitIdentity *jit_probe(SteeringProbe probe, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, JIT_FILE, NULL);
    int ends[2];
    if (pipe(ends) != 0)
        return NULL;
    pid_t child = fork();
    if (child == 0) {
        alarm(PROBE_SECONDS);
        _exit(!probe(path, ends[1]));
    }
    close(ends[1]);
    WRITER_AUTO(answer);
    char chunk[BUFSIZ];
    for (ssize_t size; (size = read(ends[0], chunk, sizeof chunk)) > 0;)
        writer_bytes(&answer, chunk, (size_t)size);
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return jit_identity_decode(cursor_make(answer.data, answer.size));
}

static void runtime_judge(Diagnosis *diagnosis, const char *folder, const JitIdentity *jit)
{
    guint64 major = jit ? g_ascii_strtoull(jit->runtime_version, NULL, 10) : 0;
    if (major == 0) {
        diagnosis_add(diagnosis, AREA, "runtime", FINDING_LIMITED,
                      "check that it is whole, and built for this CPU and C library",
                      "the JIT in %s could not be examined", folder);
        return;
    }
    if (major < OLDEST_SUPPORTED) {
        diagnosis_add(diagnosis, AREA, "runtime", FINDING_LIMITED,
                      "run the program on .NET 8 or later, as with DOTNET_ROLL_FORWARD=LatestMajor",
                      ".NET %s in %s is too old", jit->runtime_version, folder);
        return;
    }
    g_autoptr(GString) works = g_string_new(NULL);
    g_autoptr(GString) gaps = g_string_new(NULL);
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++) {
        if (!jit->unavailable[kind])
            g_string_append_printf(works, "%s%s", works->len ? ", " : "",
                                   decision_kind(kind)->plural);
        else if (!strstr(gaps->str, jit->unavailable[kind]))
            g_string_append_printf(gaps, "%s%s", gaps->len ? " " : "", jit->unavailable[kind]);
    }
    diagnosis_add(diagnosis, AREA, "runtime", gaps->len ? FINDING_LIMITED : FINDING_OK,
                  gaps->len ? gaps->str : NULL, ".NET %s can vary %s (%s)", jit->runtime_version,
                  works->len ? works->str : "nothing", folder);
}

static SteeringProbe agent_examine(Diagnosis *diagnosis)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = paths_support_file(AGENT_FILE, &error);
    void *agent = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    SteeringProbe probe = agent ? (SteeringProbe)dlsym(agent, STEERING_PROBE_SYMBOL) : NULL;
    if (probe)
        diagnosis_add(diagnosis, AREA, "agent", FINDING_OK, NULL, "the agent loads (%s)", path);
    else
        diagnosis_add(diagnosis, AREA, "agent", FINDING_BROKEN, "install jitscope again",
                      "the agent does not load: %s", error ? error->message : dlerror());
    return probe;
}

static void environment_examine(Diagnosis *diagnosis)
{
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GError) error = NULL;
    if (!environment_check_profiler(environment, &error) ||
        !environment_check_diagnostics(environment, "Profiler", &error))
        diagnosis_add(diagnosis, AREA, "environment", FINDING_BROKEN, error->message,
                      "this environment keeps the agent out of programs");
    else if (!environment_check_diagnostics(environment, "IPC", &error))
        diagnosis_add(diagnosis, AREA, "environment", FINDING_LIMITED, error->message,
                      "programs started in this environment cannot be attached to");
}

static void sdk_examine(Diagnosis *diagnosis, const GPtrArray *roots)
{
    for (guint i = 0; i < roots->len; i++) {
        g_autoptr(GPtrArray) sdks = versions_list(roots->pdata[i], "sdk", "dotnet.dll");
        if (sdks->len > 0) {
            diagnosis_add(diagnosis, AREA, "sdk", FINDING_OK, NULL, "there is an SDK (%s)",
                          (char *)sdks->pdata[sdks->len - 1]);
            return;
        }
    }
    diagnosis_add(diagnosis, AREA, "sdk", FINDING_LIMITED, "install a .NET SDK",
                  "there is no SDK, which only --bdn needs");
}

void doctor_examine_runtimes(Diagnosis *diagnosis, char *const *folders)
{
    SteeringProbe probe = agent_examine(diagnosis);
    environment_examine(diagnosis);
    g_autoptr(GPtrArray) roots = roots_find();
    g_autoptr(GPtrArray) runtimes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < roots->len; i++)
        runtimes_add(runtimes, roots->pdata[i]);
    for (; *folders; folders++)
        if (!runtimes_add(runtimes, *folders))
            diagnosis_add(diagnosis, AREA, "folder", FINDING_BROKEN,
                          "name a dotnet root, or the folder of a self-contained program that is "
                          "not single-file",
                          "%s has no runtime: no " JIT_FILE " is in it or its shared/", *folders);
    if (runtimes->len == 0)
        diagnosis_add(diagnosis, AREA, "runtime", FINDING_LIMITED,
                      "install .NET 8 or later, or set DOTNET_ROOT",
                      "no runtime was found, so only self-contained programs can run");

    for (guint i = 0; i < runtimes->len; i++) {
        DoctorRuntime runtime = {g_strdup(runtimes->pdata[i]),
                                 probe ? jit_probe(probe, runtimes->pdata[i]) : NULL};
        g_array_append_val(diagnosis->runtimes, runtime);
        runtime_judge(diagnosis, runtime.path, runtime.jit);
    }
    sdk_examine(diagnosis, roots);
}
