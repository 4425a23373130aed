#include "explain/analysis.h"

#include <stdio.h>
#include <string.h>

#include "host/format.h"
#include "host/order.h"
#include "host/string_list.h"
#include "listing/annotate.h"
#include "listing/lines.h"
#include "listing/lines_calls.h"

static const double SLIGHT_SHARE = 0.001;

typedef struct {
    Analysis *analysis;
    const Method *focus;
    GHashTable *sites, *traces; /* sets */
    Trace *scratch;             /* as deep as a stack can be */
} Builder;

static guint site_hash(const void *data)
{
    const Site *site = data;
    return site->body->code->index * 65599 + site->offset * 2 + site->is_call;
}

static gboolean site_equal(const void *left, const void *right)
{
    const Site *a = left, *b = right;
    return a->body == b->body && a->offset == b->offset && a->is_call == b->is_call;
}

static guint trace_hash(const void *data)
{
    const Trace *trace = data;
    guint hash = 0;
    for (guint i = 0; i < trace->depth; i++)
        hash = hash * 31 + g_direct_hash(trace->sites[i]);
    return hash;
}

static gboolean trace_equal(const void *left, const void *right)
{
    const Trace *a = left, *b = right;
    return a->depth == b->depth && memcmp(a->sites, b->sites, a->depth * sizeof(Site *)) == 0;
}

static void site_free(void *site)
{
    g_ptr_array_unref(((Site *)site)->traces);
    g_free(site);
}

static void body_free(void *data)
{
    Body *body = data;
    g_ptr_array_unref(body->sites);
    listing_free(body->listing);
    disasm_free(body->disasm);
    g_free(body->transfers);
    g_free(body);
}

bool method_name_is_host(const char *name)
{
    static const char *const hosts[] = {"Microsoft.AspNetCore.*Middleware*Invoke*",
                                        "Microsoft.AspNetCore.Mvc.Infrastructure.*Invoker*",
                                        "Microsoft.AspNetCore.*RequestDelegateFactory*",
                                        "Microsoft.Extensions.Hosting.HostingAbstractions*Run*",
                                        NULL};
    return name && g_str_has_prefix(name, "Microsoft.") && string_matches_any(name, hosts);
}

static Body *body_intern(const Builder *builder, const CodeVersion *code)
{
    Analysis *analysis = builder->analysis;
    if (analysis->by_code[code->index])
        return analysis->by_code[code->index];
    Body *body = analysis->by_code[code->index] = g_new0(Body, 1);
    body->code = code;
    body->sites = g_ptr_array_new_with_free_func(site_free);
    body->has_own = body->own =
        code->method == builder->focus || ownership_includes(analysis->ownership, code->method);
    for (uint32_t node = 1; node < code->inline_count && !body->has_own; node++)
        body->has_own = ownership_includes(analysis->ownership, code->inlines[node].method);
    body->is_host = !body->own && method_name_is_host(code->method->name);
    g_ptr_array_add(analysis->bodies, body);
    return body;
}

static Site *site_intern(const Builder *builder, const CodeVersion *code, uint64_t address,
                         bool is_call)
{
    uint32_t offset = code->method->kind == CODE_MANAGED ? (uint32_t)(address - code->start) : 0;
    Site wanted = {body_intern(builder, code), offset, is_call};
    Site *site = g_hash_table_lookup(builder->sites, &wanted);
    if (!site) {
        site = g_memdup2(&wanted, sizeof wanted);
        site->traces = g_ptr_array_new();
        g_ptr_array_add(site->body->sites, site);
        g_hash_table_add(builder->sites, site);
    }
    return site;
}

static bool sample_is_in_focus(const Builder *builder, const Sample *sample)
{
    bool found = !builder->focus || sample->code->method == builder->focus;
    for (guint i = 0; i < sample_known_frames(sample) && !found; i++)
        found =
            profile_frame(builder->analysis->profile, sample, i)->code->method == builder->focus;
    return found;
}

static void sample_add(const Builder *builder, const Sample *sample)
{
    Trace *wanted = builder->scratch;
    wanted->sample = sample;
    wanted->depth = sample_known_frames(sample) + 1u;
    wanted->sites[0] = site_intern(builder, sample->code, sample->address, false);
    for (guint i = 0; i < sample_known_frames(sample); i++) {
        const Frame *frame = profile_frame(builder->analysis->profile, sample, i);
        wanted->sites[i + 1] = site_intern(builder, frame->code, frame->address - 1, true);
    }
    Trace *trace = g_hash_table_lookup(builder->traces, wanted);
    if (!trace) {
        trace = g_memdup2(wanted, sizeof(Trace) + wanted->depth * sizeof(Site *));
        g_ptr_array_add(builder->analysis->traces, trace);
        g_hash_table_add(builder->traces, trace);
    }
    trace->share += (double)sample->period;
    trace->last_time = builder->analysis->last_time = sample->time;
    builder->analysis->first_time = MIN(builder->analysis->first_time, sample->time);
}

/* Recursion counts once. */
static void trace_count(Trace *trace, guint number)
{
    bool met_own = false;
    trace->sites[0]->body->self += trace->share;
    for (guint i = 0; i < trace->depth; i++) {
        Site *site = trace->sites[i];
        Body *body = site->body;
        if (site->traces->len == 0 || site->traces->pdata[site->traces->len - 1] != trace) {
            g_ptr_array_add(site->traces, trace);
            site->share += trace->share;
        }
        if (body->last_trace != number) {
            body->total += trace->share;
            body->nearest += body->has_own && !met_own ? trace->share : 0;
        }
        body->last_trace = number;
        met_own |= body->own;
    }
}

ORDER_FALLING(body_order, Body *, (*it)->self);

static void samples_add(Analysis *analysis, const Method *focus)
{
    const Profile *profile = analysis->profile;
    g_autoptr(GHashTable) sites = g_hash_table_new(site_hash, site_equal);
    g_autoptr(GHashTable) traces = g_hash_table_new(trace_hash, trace_equal);
    g_autofree Trace *scratch = g_malloc0(sizeof(Trace) + (UINT16_MAX + 1) * sizeof(Site *));
    const Builder builder = {analysis, focus, sites, traces, scratch};
    guint end = sample_filter_end(&analysis->filter, profile);
    for (guint i = profile_first_sample_at(profile, analysis->filter.from); i < end; i++) {
        const Sample *sample = profile_sample(profile, i);
        if (!sample_filter_accepts(&analysis->filter, profile, sample))
            continue;
        analysis->samples++;
        analysis->weight += sample->period;
        if (sample_is_in_focus(&builder, sample))
            sample_add(&builder, sample);
    }
    for (guint i = 0; i < analysis->traces->len; i++) {
        Trace *trace = analysis->traces->pdata[i];
        trace->left = trace->share /= (double)MAX(analysis->weight, 1);
        analysis->share += trace->share;
        trace_count(trace, i + 1);
    }
    g_ptr_array_sort(analysis->bodies, body_order);
}

Analysis *analysis_new(const Profile *profile, const SampleFilter *filter, Catalog *catalog,
                       const Method *focus, const char *const *also_own)
{
    Analysis *analysis = g_new(Analysis, 1);
    *analysis = (Analysis){.profile = profile,
                           .filter = *filter,
                           .catalog = catalog,
                           .first_lines = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .first_time = PROFILE_FOREVER,
                           .names = g_hash_table_new(g_str_hash, g_str_equal),
                           .ownership = ownership_new(catalog, also_own),
                           .traces = g_ptr_array_new_with_free_func(g_free),
                           .bodies = g_ptr_array_new_with_free_func(body_free),
                           .doubts = doubts_new(),
                           .by_code = g_new0(Body *, profile->code_versions->len),
                           .strings = g_string_chunk_new(BUFSIZ)};
    samples_add(analysis, focus);
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    if (!analysis)
        return;
    ownership_free(analysis->ownership);
    g_ptr_array_unref(analysis->traces);
    g_ptr_array_unref(analysis->bodies);
    doubts_free(analysis->doubts);
    g_free(analysis->by_code);
    g_hash_table_unref(analysis->names);
    g_hash_table_unref(analysis->first_lines);
    g_clear_pointer(&analysis->strings, g_string_chunk_free);
    g_clear_pointer(&analysis->charges, g_array_unref);
    g_free(analysis);
}

const char *analysis_text(Analysis *analysis, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    return g_string_chunk_insert_const(analysis->strings, text);
}

Body *analysis_body(const Analysis *analysis, const CodeVersion *code)
{
    return analysis->by_code[code->index];
}

bool analysis_is_slight(const Analysis *analysis, double share)
{
    return share < SLIGHT_SHARE * analysis->share;
}

double analysis_samples(const Analysis *analysis, double share)
{
    return share * (double)analysis->samples;
}

const Listing *body_listing(Analysis *analysis, Body *body)
{
    /* A window that holds no sample spares the listing a pass over them all. */
    const AnnotateOptions options = {.filter.from = PROFILE_FOREVER};
    if (!body->listed && body->code->method->kind == CODE_MANAGED)
        body->listing =
            annotate_code(analysis->profile, body->code, analysis->catalog, &options, NULL);
    body->listed = true;
    return body->listing;
}

const Disasm *body_disasm(Analysis *analysis, Body *body)
{
    if (!body->disasm && body_listing(analysis, body))
        body->disasm = code_disassemble(analysis->catalog, body->code, NULL);
    return body->disasm;
}

int site_instruction(Analysis *analysis, const Site *site)
{
    const Listing *listing = body_listing(analysis, site->body);
    return listing ? listing_instruction_at(listing, site->offset) : LISTING_NONE;
}

MethodBody analysis_method_body(const Analysis *analysis, const Method *method)
{
    CatalogModule *module = method_catalog_module(analysis->catalog, method);
    const Assembly *assembly = module ? catalog_assembly(module) : NULL;
    return assembly ? assembly_method_body(assembly, method->token) : (MethodBody){0};
}

guint trace_depth_of(const Trace *trace, const Site *site)
{
    guint depth = 0;
    while (trace->sites[depth] != site)
        depth++;
    return depth;
}
