#include "lab/preparation.h"

#include "host/error.h"
#include "symbols/bytes.h"
#include "wire/codec.h"

#include <string.h>

enum {
    PREPARATION_VERSION = 2
};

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

WorkloadMethod *hot_method_publish(const HotMethod *hot)
{
    WorkloadMethod *method = workload_method_new();
    method->identity = hot_method_identity(hot);
    method->name = g_strdup(hot->name);
    method->tier = g_strdup(tier_name(hot->tier));
    method->share = hot->share;
    doubts_merge(method->doubts, hot->doubts);
    return method;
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

/* With its terminator, after its size. */
static void text_lay_out(Codec *codec, char **text)
{
    uint32_t size = codec->out ? (uint32_t)strlen(*text) + 1 : 0;
    const char *bytes = *text;
    CODEC_ARRAY(codec, size, bytes);
    if (codec->in)
        *text = g_strndup(size ? bytes : "", size);
}

static void doubts_lay_out(Codec *codec, Doubts *doubts)
{
    g_auto(GStrv) lines = doubts_save(doubts);
    uint32_t count = doubts->len;
    CODEC_FIELD(codec, count);
    for (guint i = 0; i < count && codec_is_sound(codec); i++) {
        g_autofree char *line = codec->out ? g_strdup(lines[i]) : NULL;
        text_lay_out(codec, &line);
        if (codec->in)
            doubts_load(doubts, line);
    }
}

static void method_lay_out(Codec *codec, HotMethod *hot)
{
    uint32_t mvid_size = MVID_SIZE;
    CODEC_FIELD(codec, mvid_size);
    CODEC_FIELD(codec, hot->mvid);
    CODEC_FIELD(codec, hot->token);
    text_lay_out(codec, &hot->instantiation);
    text_lay_out(codec, &hot->name);
    CODEC_FIELD(codec, hot->tier);
    CODEC_FIELD(codec, hot->osr_rank);
    CODEC_FIELD(codec, hot->share);
    CODEC_FIELD(codec, hot->live_shape);
    CODEC_FIELD(codec, hot->live_size);
    doubts_lay_out(codec, hot->doubts);
    codec_require(codec, mvid_size == MVID_SIZE && hot->tier < TIER_COUNT);
}

static void preparation_lay_out(Codec *codec, Preparation *preparation)
{
    uint32_t version = PREPARATION_VERSION, count = preparation->methods->len;
    CODEC_FIELD(codec, version);
    codec_require(codec, version == PREPARATION_VERSION);
    CODEC_FIELD(codec, count);
    for (guint i = 0; i < count && codec_is_sound(codec); i++) {
        if (codec->in)
            g_ptr_array_add(preparation->methods, hot_method_new());
        method_lay_out(codec, preparation->methods->pdata[i]);
    }
    SubjectPace *pace = &preparation->pace;
    CODEC_NUMBER(codec, pace->steady, true);
    CODEC_NUMBER(codec, pace->ends, true);
    CODEC_FIELD(codec, pace->optimise_ns);
    CODEC_FIELD(codec, pace->settle_ns);
    CODEC_FIELD(codec, pace->value_ns);
    CODEC_FIELD(codec, pace->warm_values);
    uint32_t size = (uint32_t)g_bytes_get_size(preparation->pgo_data);
    const char *pgo_data = g_bytes_get_data(preparation->pgo_data, NULL);
    CODEC_ARRAY(codec, size, pgo_data);
    if (codec->in) {
        g_bytes_unref(preparation->pgo_data);
        preparation->pgo_data = g_bytes_new(pgo_data, size);
    }
    doubts_lay_out(codec, preparation->doubts);
    CODEC_FIELD(codec, preparation->metric_scale);
    codec_require(codec, count > 0 && pace->value_ns > 0);
    if (!codec_has_more(codec))
        return;
    CODEC_FIELD(codec, pace->busy_cpus);
    for (guint i = 0; i < count && codec_is_sound(codec); i++)
        CODEC_NUMBER(codec, ((HotMethod *)preparation->methods->pdata[i])->even, true);
}

GBytes *preparation_save(const Preparation *preparation)
{
    WRITER_AUTO(out);
    preparation_lay_out(&(Codec){.out = &out}, (Preparation *)preparation);
    return g_bytes_new(out.data, out.size);
}

/* Version 1 has the same fields, but for the last, in a GVariant. */
static void variant_flatten(Writer *out, GVariant *value)
{
    if (g_variant_is_of_type(value, G_VARIANT_TYPE_ARRAY))
        writer_u32(out, (uint32_t)g_variant_n_children(value));
    if (!g_variant_is_container(value) || g_variant_is_of_type(value, G_VARIANT_TYPE_BYTESTRING)) {
        writer_bytes(out, g_variant_get_data(value), g_variant_get_size(value));
        return;
    }
    for (gsize i = 0; i < g_variant_n_children(value); i++) {
        g_autoptr(GVariant) child = g_variant_get_child_value(value, i);
        variant_flatten(out, child);
    }
}

Preparation *preparation_load(GBytes *bytes, GError **error)
{
    WRITER_AUTO(upgraded);
    Cursor in = bytes_cursor(bytes), header = in;
    if (cursor_u32(&header) == 1) {
        g_autoptr(GVariant) whole = g_variant_new_from_bytes(G_VARIANT_TYPE("(uv)"), bytes, false);
        variant_flatten(&upgraded, whole);
        writer_u64(&upgraded, 0);
        writer_patch_u32(&upgraded, 0, PREPARATION_VERSION);
        in = cursor_make(upgraded.data, upgraded.size);
    }
    Preparation *preparation = preparation_new();
    preparation_lay_out(&(Codec){.in = &in}, preparation);
    if (in.failed)
        g_clear_pointer(&preparation, preparation_free);
    if (!preparation)
        error_set(error, JITSCOPE_ERROR_DAMAGED,
                  "the stored profile of this exploration is damaged or comes from a newer "
                  "jitscope; start again with --fresh");
    return preparation;
}
