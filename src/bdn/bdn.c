#include "bdn/bdn.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bdn/cache.h"
#include "bdn/generate.h"
#include "bdn/project.h"
#include "bdn/runtimeconfig.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "host/paths.h"
#include "host/scratch.h"
#include "run/key.h"
#include "run/subject.h"

/* For more than this, compiling takes long enough to be worth a word. */
#define MANY_BENCHMARKS 200
#define INPUTS_FILE "jitscope-inputs.json"

/* A suite as its own build left it. */
typedef struct {
    const BdnRequest *request;
    const Sdk *sdk;
    const char *folder;
    const char *stem;
    const GPtrArray *files;
    const char *digest;
    const char *project; /* its file, or NULL */
    bool prepared;       /* by this run */
} Original;

static bool copy_file(const char *from, const char *to, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(to);
    struct stat status;
    int in = open(from, O_RDONLY | O_CLOEXEC);
    int out = in >= 0 && fstat(in, &status) == 0 && g_mkdir_with_parents(folder, 0700) == 0
                  ? open(to, O_WRONLY | O_CREAT | O_CLOEXEC, status.st_mode & 0777)
                  : -1;
    ssize_t sent = -1;
    while (out >= 0 && (sent = sendfile(out, in, NULL, G_MAXINT32)) > 0)
        continue;
    if (sent < 0)
        error_set_errno(error, "cannot copy %s to %s", from, folder);
    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    return sent == 0;
}

/* A copy, so that rebuilding the project during a long run cannot change what is being measured. */
static bool copy_suite(const Original *original, const char *folder, GError **error)
{
    for (guint i = 0; i < original->files->len; i++) {
        const char *name = original->files->pdata[i];
        g_autofree char *from = g_build_filename(original->folder, name, NULL);
        g_autofree char *to = g_build_filename(folder, name, NULL);
        /* BenchmarkDotNet would find two projects of one name. */
        if (g_pattern_match_simple("*.??proj", name))
            continue;
        if (!interrupt_check(error) || !copy_file(from, to, error))
            return false;
    }
    return true;
}

static bool fill_suite(const char *folder, void *data, GError **error)
{
    Original *original = data;
    g_autoptr(Inputs) inputs = inputs_new(folder);
    g_autofree char *notes = g_build_filename(folder, "jitscope-notes", NULL);
    Generation generation = {original->request, original->sdk, folder, original->stem, notes,
                             original->project, inputs};
    g_auto(Discovery) discovery = {0};
    g_autoptr(BdnManifest) manifest = bdn_manifest_new(original->digest);

    progress_note(original->request->progress, "Preparing the benchmarks of %s.dll",
                  original->stem);
    if (mkdir(notes, 0700) != 0)
        return error_set_errno(error, "cannot make %s", notes);
    if (!copy_suite(original, folder, error) || !bdn_discover(&generation, &discovery, error))
        return false;
    if (discovery.launches->len > MANY_BENCHMARKS)
        progress_note(original->request->progress, "Compiling the harness of %u benchmarks",
                      discovery.launches->len);
    if (!bdn_compile(&generation, &discovery, manifest, error))
        return false;
    folder_remove(notes);

    g_autofree char *read = inputs_save(inputs), *text = bdn_manifest_print(manifest);
    original->prepared = true;
    return folder_write(folder, INPUTS_FILE, read, error) &&
           folder_write(folder, BDN_MANIFEST_FILE, text, error);
}

/* A ParamsSource may take the list of benchmarks from files outside the suite's folder. */
static bool inputs_hold(const char *folder)
{
    g_autofree char *document = folder_read(folder, INPUTS_FILE, NULL, NULL);
    g_autoptr(Inputs) inputs = inputs_new(folder);
    g_autofree char *change =
        document ? inputs_restore(inputs, (const char *[]){document, NULL}) : NULL;
    return document && !change;
}

static void add_list(GChecksum *key, const char *const *words)
{
    for (const char *const *word = words; word && *word; word++)
        key_add_text(key, *word);
    key_add_text(key, "");
}

/* Everything that the generated programs depend on. */
static char *name_in_cache(const Original *original)
{
    g_autoptr(GChecksum) key = key_new();
    g_autofree char *runtimes = key_runtimes(original->sdk->runtime_root);
    key_add_text(key, original->digest);
    key_add_text(key, runtimes);
    add_list(key, original->request->filters);
    runtimeconfig_add_to_key(key, original->project);
    key_add_settings(key);
    return key_finish(key);
}

static Lease *prepare(const BdnRequest *request, const Sdk *sdk, GError **error)
{
    g_autoptr(Project) project = project_build(request, sdk, error);
    if (!project)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(project->assembly);
    g_autofree char *stem = g_path_get_basename(project->assembly);
    *strrchr(stem, '.') = '\0';
    g_autoptr(GPtrArray) files = key_list_files(folder, error);
    g_autoptr(GChecksum) key = key_new();
    key_add_text(key, G_STRINGIFY(BDN_MANIFEST_VERSION));
    key_add_text(key, stem);
    add_list(key, request->arguments);
    if (!files || !key_add_files(key, folder, files, error))
        return NULL;

    Original original = {request,      sdk, folder, stem, files, g_checksum_get_string(key),
                         project->file};
    g_autofree char *base = name_in_cache(&original);
    /* Another run may still be using an outdated folder, so that is left to age out of the cache.
     */
    for (guint edition = 0;; edition++) {
        g_autofree char *name = g_strdup_printf("%s-%u", base, edition);
        g_autoptr(Lease) lease =
            lease_take(request->cache_folder, name, fill_suite, &original, error);
        if (!lease || original.prepared || inputs_hold(lease_folder(lease)))
            return g_steal_pointer(&lease);
    }
}

static BdnManifest *read_manifest(const char *folder, GError **error)
{
    gsize size;
    g_autofree char *text = folder_read(folder, BDN_MANIFEST_FILE, &size, error);
    if (!text)
        return NULL;
    BdnManifest *manifest = bdn_manifest_parse(text, size, error);
    if (!manifest)
        g_prefix_error(error, "remove %s, to have the suite prepared again: ", folder);
    return manifest;
}

/* What all of a suite's subjects share. */
typedef struct {
    const char *folder;
    const char *runtime_root;
    const char *machine;
    const GChecksum *key;
    Lease *lease;
} Shared;

static Subject *subject_of_case(const Shared *shared, const BdnCase *benchmark)
{
    g_autofree char *program = g_build_filename(shared->folder, benchmark->program, NULL);
    g_autofree char *id = g_strdup_printf("%u", benchmark->id);
    const char *argv[] = {program, "--benchmarkName", benchmark->name, "--benchmarkId", id, NULL};
    g_autoptr(GChecksum) key = g_checksum_copy(shared->key);
    key_add_text(key, benchmark->name);

    Subject subject = {
        .name = g_strdup(benchmark->name),
        .source = &source_benchmark,
        .argv = g_strdupv((char **)argv),
        .settings = g_environ_setenv(g_strdupv(benchmark->settings), "DOTNET_ROOT",
                                     shared->runtime_root, true),
        .directory = g_strdup(shared->folder),
        .runtimeconfig = g_strconcat(program, RUNTIMECONFIG_SUFFIX, NULL),
        .operations_per_call = benchmark->operations_per_call,
        .calls = benchmark->calls,
        .source_data = lease_share(shared->lease),
        .source_data_free = (GDestroyNotify)lease_release,
        .key = key_finish(key),
        .inputs = inputs_new(shared->folder),
        .machine = g_strdup(shared->machine),
    };
    return g_memdup2(&subject, sizeof subject);
}

static int by_name(const void *a, const void *b)
{
    return strverscmp((*(const Subject *const *)a)->name, (*(const Subject *const *)b)->name);
}

static GPtrArray *load_subjects(const char *folder, const Sdk *sdk, Lease *lease, GError **error)
{
    g_autoptr(BdnManifest) manifest = read_manifest(folder, error);
    if (!manifest)
        return NULL;
    g_autofree char *machine =
        key_machine(path_exists(folder, "/libcoreclr.so") ? folder : sdk->runtime_root);
    g_autoptr(GChecksum) key = key_new();
    key_add_text(key, manifest->digest);
    key_add_settings(key);

    Shared shared = {folder, sdk->runtime_root, machine, key, lease};
    GPtrArray *subjects = g_ptr_array_new_with_free_func((GDestroyNotify)subject_free);
    for (guint i = 0; i < manifest->cases->len; i++)
        g_ptr_array_add(subjects, subject_of_case(&shared, manifest->cases->pdata[i]));
    g_ptr_array_sort(subjects, by_name);
    return subjects;
}

GPtrArray *bdn_load(const BdnRequest *request, GError **error)
{
    g_autoptr(Sdk) sdk = sdk_find(error);
    if (!sdk)
        return NULL;
    g_autofree char *folder = g_canonicalize_filename(request->path, NULL);
    if (path_exists(folder, "/" BDN_MANIFEST_FILE))
        return load_subjects(folder, sdk, NULL, error);

    g_autoptr(Lease) lease = prepare(request, sdk, error);
    return lease ? load_subjects(lease_folder(lease), sdk, lease, error) : NULL;
}
