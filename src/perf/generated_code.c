#include "perf/generated_code.h"

#include <inttypes.h>
#include <string.h>

#include "host/error.h"
#include "perf/perf_map.h"
#include "perf/sampled_code.h"
#include "profile/recording.h"

/* Where perf inject puts the code in the files that it makes. */
#define INJECTED_CODE_OFFSET 0x80

struct GeneratedCodeSources {
    Jitdump *dump;
    PerfMap *map;
    Profile *profile;
    Catalog *catalog;
    SampledCode *recorded;
};

typedef struct {
    bool injected;
    uint64_t pid, index;
} FileName;

static bool parse_file_name(const char *file, FileName *name)
{
    g_autoptr(GRegex) form = g_regex_new("(?:^|/)(?:perf-(\\d+)\\.map|jitted-(\\d+)-(\\d+)\\.so)$",
                                         G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, file, 0, &match))
        return false;
    name->injected = g_str_has_suffix(file, ".so");
    g_autofree char *pid = g_match_info_fetch(match, name->injected ? 2 : 1);
    g_autofree char *index = g_match_info_fetch(match, 3);
    name->pid = g_ascii_strtoull(pid, NULL, 10);
    name->index = name->injected ? g_ascii_strtoull(index, NULL, 10) : 0;
    return true;
}

static char *path_beside(const char *file, const char *stem, uint64_t pid, const char *extension)
{
    g_autofree char *folder = g_path_get_dirname(file);
    return g_strdup_printf("%s/%s-%" PRIu64 ".%s", folder, stem, pid, extension);
}

bool generated_code_serves(const char *file)
{
    FileName name;
    if (!parse_file_name(file, &name))
        return false;
    g_autofree char *dump = path_beside(file, "jit", name.pid, "dump");
    return !name.injected || g_file_test(dump, G_FILE_TEST_EXISTS);
}

static void explain_absence(const Jitdump *dump, const char *path, uint64_t start, GError **error)
{
    if (dump->end == JITDUMP_STUB_FAULT)
        error_set(error, JITSCOPE_ERROR_DAMAGED,
                  "the runtime stopped writing %s as it started, which is a fault of .NET 10.\n"
                  "Record again with DOTNET_PerfMapStubGranularity=2, or with `jitscope perf`.",
                  path);
    else
        error_set(error, JITSCOPE_ERROR_DAMAGED,
                  "%s has no code at 0x%" PRIx64 ". %s\nRecord again, or use `jitscope perf`.",
                  path, start,
                  dump->end == JITDUMP_CUT_OFF ? "The file is cut off; was the disk full?"
                                               : "It may be a stub, or from another run.");
}

/* A recording counts only if it holds these very bytes at this address in this process. */
static void use_recording(GeneratedCode *found, uint64_t pid)
{
    GeneratedCodeSources *sources = found->sources;
    const JitdumpCode *code = found->code;
    sources->profile = recording_load(RECORDING_DEFAULT_PATH, NULL);
    for (guint i = 0; sources->profile && i < sources->profile->code_versions->len; i++) {
        const CodeVersion *version = sources->profile->code_versions->pdata[i];
        if (version->process && version->process->pid == pid && version->start == code->address &&
            version->size == code->size && version->bytes &&
            memcmp(version->bytes, code->bytes, code->size) == 0) {
            sources->catalog = catalog_new();
            sources->recorded = sampled_code_new_one(sources->profile, sources->catalog, version);
            const ProcessCode *process = sources->recorded->processes->pdata[0];
            found->code = &g_array_index(process->codes, JitdumpCode, 0);
            return;
        }
    }
}

GeneratedCode *generated_code_find(const char *file, uint64_t start, uint64_t stop, GError **error)
{
    FileName name = {0};
    parse_file_name(file, &name);
    g_autofree char *dump_path = path_beside(file, "jit", name.pid, "dump");
    g_autofree char *map_path = path_beside(file, "perf", name.pid, "map");
    if (!g_file_test(dump_path, G_FILE_TEST_EXISTS)) {
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "a perf map holds no code, and there is no %s.\n"
                  "Record again with DOTNET_PerfMapEnabled=1, or with `jitscope perf`.",
                  dump_path);
        return NULL;
    }
    if (!name.injected && start == 0) {
        error_set(error, JITSCOPE_ERROR_USAGE, "choose a method of the map with --start-address");
        return NULL;
    }

    g_autoptr(GeneratedCode) found = g_new0(GeneratedCode, 1);
    found->sources = g_new0(GeneratedCodeSources, 1);
    const Jitdump *dump = found->sources->dump = jitdump_open(dump_path, error);
    if (!dump)
        return NULL;
    found->code = name.injected ? jitdump_find_index(dump, name.index)
                                : jitdump_find_range(dump, start, stop);
    if (!found->code) {
        explain_absence(dump, dump_path, start, error);
        return NULL;
    }
    found->base = name.injected ? INJECTED_CODE_OFFSET : found->code->address;
    found->sources->map = perf_map_open(map_path, NULL);
    if (!name.injected && found->code->line_count == 0)
        use_recording(found, name.pid);
    return g_steal_pointer(&found);
}

void generated_code_free(GeneratedCode *found)
{
    if (!found)
        return;
    sampled_code_free(found->sources->recorded);
    catalog_free(found->sources->catalog);
    profile_free(found->sources->profile);
    perf_map_free(found->sources->map);
    jitdump_free(found->sources->dump);
    g_free(found->sources);
    g_free(found);
}

const char *generated_code_name(uint64_t address, void *found)
{
    const GeneratedCodeSources *sources = ((const GeneratedCode *)found)->sources;
    const char *name = NULL;
    if (sources->recorded) {
        const ProcessCode *process = sources->recorded->processes->pdata[0];
        name = g_hash_table_lookup(process->names, GSIZE_TO_POINTER(address));
    }
    if (!name && sources->map)
        name = perf_map_name(sources->map, address);
    /* The runtime lists precompiled methods in its dump alone. */
    for (guint i = sources->dump->codes->len; !name && i-- > 0;) {
        const JitdumpCode *code = &g_array_index(sources->dump->codes, JitdumpCode, i);
        if (code->address == address)
            name = code->name;
    }
    return name;
}
