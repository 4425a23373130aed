#include "bdn/manifest.h"

#include <string.h>

#include "host/error.h"
#include "store/fields.h"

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

static void case_lay_out(Fields *fields, BdnCase *benchmark)
{
    FIELD(fields, "name", benchmark->name);
    FIELD(fields, "program", benchmark->program);
    FIELD(fields, "id", benchmark->id);
    FieldList settings =
        field_list(fields, "settings", fields->reading ? 0 : g_strv_length(benchmark->settings));
    Fields texts = {settings.array, fields->reading};
    if (fields->reading)
        benchmark->settings = g_new0(char *, settings.count + 1);
    for (guint i = 0; i < settings.count && !fields->failed; i++) {
        FIELD(&texts, "", benchmark->settings[i]);
        fields_require(fields, benchmark->settings[i] && strchr(benchmark->settings[i], '='));
    }
    FIELD(fields, "operations_per_call", benchmark->operations_per_call);
    FIELD(fields, "calls", benchmark->calls);
    fields_require(fields, benchmark->name && benchmark->program && benchmark->operations_per_call);
}

/* Returns the version. */
static int manifest_lay_out(Fields *fields, BdnManifest *manifest)
{
    int version = BDN_MANIFEST_VERSION;
    FIELD(fields, "version", version);
    FIELD(fields, "digest", manifest->digest);
    for (FieldList list = field_list(fields, "benchmarks", manifest->cases->len);
         field_list_next(&list);) {
        if (fields->reading)
            g_ptr_array_add(manifest->cases, g_new0(BdnCase, 1));
        case_lay_out(&list.item, manifest->cases->pdata[list.index]);
    }
    fields_require(fields,
                   version == BDN_MANIFEST_VERSION && manifest->digest && manifest->cases->len);
    return version;
}

char *bdn_manifest_print(const BdnManifest *manifest)
{
    g_auto(Fields) fields = fields_writing();
    manifest_lay_out(&fields, (BdnManifest *)manifest);
    return fields_finish(&fields);
}

BdnManifest *bdn_manifest_parse(const char *text, gsize size, GError **error)
{
    g_auto(Fields) fields = fields_reading(text, size);
    g_autoptr(BdnManifest) manifest = bdn_manifest_new(NULL);
    int version = manifest_lay_out(&fields, manifest);
    if (!fields.failed)
        return g_steal_pointer(&manifest);
    error_set(error, JITSCOPE_ERROR_DAMAGED, "it is %s",
              version == BDN_MANIFEST_VERSION ? "damaged" : "from another version of jitscope");
    return NULL;
}
