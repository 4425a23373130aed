/* A saved preparation is a GVariant: a version, then a body of that version's type. */
#include "lab/preparation.h"

#include "host/error.h"

#include <string.h>

enum {
    PREPARATION_VERSION = 1
};

#define METHOD_TYPE "(ayuayayuudtuaay)"
#define PACE_TYPE "(bbtttt)"
#define BODY_TYPE "(a" METHOD_TYPE PACE_TYPE "ayaay)"

HotMethod *hot_method_new(void)
{
    HotMethod *hot = g_new0(HotMethod, 1);
    hot->doubts = doubts_new();
    return hot;
}

static void hot_method_free(void *data)
{
    HotMethod *hot = data;
    g_free(hot->instantiation);
    g_free(hot->name);
    doubts_free(hot->doubts);
    g_free(hot);
}

bool hot_method_is(const HotMethod *hot, const Method *method)
{
    return method->token == hot->token && method->module &&
           memcmp(method->module->mvid, hot->mvid, MVID_SIZE) == 0 &&
           g_str_equal(method->instantiation, hot->instantiation);
}

char *hot_method_identity(const HotMethod *hot)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < MVID_SIZE; i++)
        g_string_append_printf(text, "%02x", hot->mvid[i]);
    g_string_append_printf(text, ":%08x%s", hot->token, hot->instantiation);
    return g_string_free(text, false);
}

Preparation *preparation_new(void)
{
    Preparation *preparation = g_new0(Preparation, 1);
    preparation->methods = g_ptr_array_new_with_free_func(hot_method_free);
    preparation->pgo_data = g_bytes_new(NULL, 0);
    preparation->doubts = doubts_new();
    return preparation;
}

void preparation_free(Preparation *preparation)
{
    if (!preparation)
        return;
    g_ptr_array_unref(preparation->methods);
    g_bytes_unref(preparation->pgo_data);
    doubts_free(preparation->doubts);
    g_free(preparation);
}

static GVariant *doubts_pack(const Doubts *doubts)
{
    g_auto(GStrv) lines = doubts_save(doubts);
    return g_variant_new_bytestring_array((const char *const *)lines, -1);
}

static void doubts_unpack(Doubts *doubts, GVariant *saved)
{
    g_autofree const char **lines = g_variant_get_bytestring_array(saved, NULL);
    for (const char **line = lines; *line; line++)
        doubts_load(doubts, *line);
}

static GVariant *method_save(const HotMethod *hot)
{
    return g_variant_new("(@ayu^ay^ayuudtu@aay)",
                         g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, hot->mvid, MVID_SIZE, 1),
                         hot->token, hot->instantiation, hot->name, (guint32)hot->tier,
                         hot->osr_rank, hot->share, hot->live_shape, hot->live_size,
                         doubts_pack(hot->doubts));
}

static bool method_load(HotMethod *hot, GVariant *saved)
{
    g_autoptr(GVariant) mvid = NULL;
    g_autoptr(GVariant) doubts = NULL;
    guint32 tier;
    g_variant_get(saved, "(@ayu^ay^ayuudtu@aay)", &mvid, &hot->token, &hot->instantiation,
                  &hot->name, &tier, &hot->osr_rank, &hot->share, &hot->live_shape, &hot->live_size,
                  &doubts);
    if (g_variant_get_size(mvid) != MVID_SIZE || tier >= TIER_COUNT)
        return false;
    memcpy(hot->mvid, g_variant_get_data(mvid), MVID_SIZE);
    hot->tier = tier;
    doubts_unpack(hot->doubts, doubts);
    return true;
}

GBytes *preparation_save(const Preparation *preparation)
{
    GVariantBuilder methods;
    g_variant_builder_init(&methods, G_VARIANT_TYPE("a" METHOD_TYPE));
    for (guint i = 0; i < preparation->methods->len; i++)
        g_variant_builder_add_value(&methods, method_save(preparation->methods->pdata[i]));
    const SubjectPace *pace = &preparation->pace;
    GVariant *body = g_variant_new(
        "(a" METHOD_TYPE PACE_TYPE "@ay@aay)", &methods, (gboolean)pace->steady,
        (gboolean)pace->ends, pace->optimise_ns, pace->settle_ns, pace->value_ns, pace->warm_values,
        g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, preparation->pgo_data, true),
        doubts_pack(preparation->doubts));
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new("(uv)", PREPARATION_VERSION, body));
    return g_variant_get_data_as_bytes(whole);
}

static Preparation *body_load(GVariant *body)
{
    g_autoptr(Preparation) preparation = preparation_new();
    g_autoptr(GVariant) methods = NULL;
    g_autoptr(GVariant) pgo_data = NULL;
    g_autoptr(GVariant) doubts = NULL;
    SubjectPace *pace = &preparation->pace;
    gboolean steady, ends;
    g_variant_get(body, "(@a" METHOD_TYPE PACE_TYPE "@ay@aay)", &methods, &steady, &ends,
                  &pace->optimise_ns, &pace->settle_ns, &pace->value_ns, &pace->warm_values,
                  &pgo_data, &doubts);
    pace->steady = steady;
    pace->ends = ends;
    g_bytes_unref(preparation->pgo_data);
    preparation->pgo_data = g_variant_get_data_as_bytes(pgo_data);
    doubts_unpack(preparation->doubts, doubts);
    for (gsize i = 0; i < g_variant_n_children(methods); i++) {
        g_autoptr(GVariant) saved = g_variant_get_child_value(methods, i);
        g_ptr_array_add(preparation->methods, hot_method_new());
        if (!method_load(preparation->methods->pdata[i], saved))
            return NULL;
    }
    return preparation->methods->len && pace->value_ns ? g_steal_pointer(&preparation) : NULL;
}

Preparation *preparation_load(GBytes *bytes, GError **error)
{
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(uv)"), bytes, false));
    g_autoptr(GVariant) body = NULL;
    guint32 version;
    g_variant_get(whole, "(uv)", &version, &body);
    bool readable =
        version == PREPARATION_VERSION && g_variant_is_of_type(body, G_VARIANT_TYPE(BODY_TYPE));
    Preparation *preparation = readable ? body_load(body) : NULL;
    if (!preparation)
        error_set(error, JITSCOPE_ERROR_DAMAGED,
                  "the stored profile of this exploration is damaged or comes from a newer "
                  "jitscope; start again with --fresh");
    return preparation;
}
