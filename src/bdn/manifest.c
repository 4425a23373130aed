#include "bdn/manifest.h"

#include <jansson.h>
#include <string.h>

#include "host/error.h"

#define CASE_FORMAT "{s:s, s:s, s:i, s:o, s:i, s:i}"

static void case_free(void *data)
{
    BdnCase *benchmark = data;
    g_free(benchmark->name);
    g_free(benchmark->program);
    g_strfreev(benchmark->settings);
    g_free(benchmark);
}

BdnManifest *bdn_manifest_new(const char *digest)
{
    BdnManifest *manifest = g_new0(BdnManifest, 1);
    manifest->digest = g_strdup(digest);
    manifest->cases = g_ptr_array_new_with_free_func(case_free);
    return manifest;
}

void bdn_manifest_free(BdnManifest *manifest)
{
    if (!manifest)
        return;
    g_free(manifest->digest);
    g_ptr_array_unref(manifest->cases);
    g_free(manifest);
}

static json_t *case_to_json(const BdnCase *benchmark)
{
    json_t *settings = json_array();
    for (char **setting = benchmark->settings; *setting; setting++)
        json_array_append_new(settings, json_string(*setting));
    return json_pack(CASE_FORMAT, "name", benchmark->name, "program", benchmark->program, "id",
                     benchmark->id, "settings", settings, "operations_per_call",
                     benchmark->operations_per_call, "calls", benchmark->calls);
}

char *bdn_manifest_print(const BdnManifest *manifest)
{
    json_t *cases = json_array();
    for (guint i = 0; i < manifest->cases->len; i++)
        json_array_append_new(cases, case_to_json(manifest->cases->pdata[i]));
    json_auto_t *document = json_pack("{s:i, s:s, s:o}", "version", BDN_MANIFEST_VERSION, "digest",
                                      manifest->digest, "benchmarks", cases);
    return json_dumps(document, JSON_INDENT(1));
}

static BdnCase *case_from_json(json_t *object)
{
    const char *name, *program;
    int id, operations, calls;
    json_t *settings;
    if (json_unpack(object, CASE_FORMAT, "name", &name, "program", &program, "id", &id, "settings",
                    &settings, "operations_per_call", &operations, "calls", &calls) != 0 ||
        id < 0 || operations < 1 || calls < 0)
        return NULL;

    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(settings); i++) {
        const char *setting = json_string_value(json_array_get(settings, i));
        if (!setting || !strchr(setting, '='))
            return NULL;
        g_strv_builder_add(variables, setting);
    }
    BdnCase benchmark = {
        .name = g_strdup(name),
        .program = g_strdup(program),
        .id = (guint)id,
        .settings = g_strv_builder_end(variables),
        .operations_per_call = (guint)operations,
        .calls = (guint)calls,
    };
    return g_memdup2(&benchmark, sizeof benchmark);
}

static BdnManifest *manifest_from_json(json_t *document)
{
    const char *digest;
    json_t *cases;
    if (json_unpack(document, "{s:s, s:o}", "digest", &digest, "benchmarks", &cases) != 0 ||
        json_array_size(cases) == 0)
        return NULL;
    g_autoptr(BdnManifest) manifest = bdn_manifest_new(digest);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        BdnCase *benchmark = case_from_json(json_array_get(cases, i));
        if (!benchmark)
            return NULL;
        g_ptr_array_add(manifest->cases, benchmark);
    }
    return g_steal_pointer(&manifest);
}

BdnManifest *bdn_manifest_parse(const char *text, gsize size, GError **error)
{
    json_auto_t *document = json_loadb(text, size, 0, NULL);
    json_t *version = json_object_get(document, "version");
    if (version && json_integer_value(version) != BDN_MANIFEST_VERSION) {
        error_set(error, JITSCOPE_ERROR_DAMAGED, "it is from another version of jitscope");
        return NULL;
    }
    BdnManifest *manifest = version ? manifest_from_json(document) : NULL;
    if (!manifest)
        error_set(error, JITSCOPE_ERROR_DAMAGED, "it is damaged");
    return manifest;
}
