#include "lab/build.h"

#include "code/code_hash.h"
#include "code/perfscore.h"
#include "host/error.h"
#include "host/paths.h"
#include "listing/annotate.h"

#include <string.h>

static const Compilation *compilation_of(CodeSource source, const CodeVersion *code)
{
    return steering_compilation(source.steering, code->process->pid, code->start);
}

bool code_source_check(CodeSource source, const CodeVersion *code, const Variant *variant,
                       Measurement *result)
{
    const Compilation *compilation = compilation_of(source, code);
    const JitIdentity *jit = steering_jit(source.steering, code->process->pid);
    /* Inlines can be refused in any JIT that can be steered at all. */
    if (!compilation && jit && jit->unavailable[DECISION_INLINE])
        return !measurement_fail(result, OUTCOME_VOID, "%s", jit->unavailable[DECISION_INLINE]);
    if (!compilation || !g_str_equal(compilation->variant, variant_text(variant)))
        return !measurement_fail(result, OUTCOME_VOID, "the agent did not steer the compilation");
    if (!compilation->applied)
        return !measurement_fail(result, OUTCOME_VOID, "%s", compilation->why_not);
    return true;
}

void build_report_clear(BuildReport *report)
{
    g_free(report->plan_target);
    for (int kind = 0; kind < DECISION_KIND_COUNT; kind++)
        g_free(report->unavailable[kind]);
}

static const Module *module_find(const Profile *profile, const uint8_t *mvid)
{
    for (guint i = 0; i < profile->modules->len; i++)
        if (memcmp(((const Module *)profile->modules->pdata[i])->mvid, mvid, MVID_SIZE) == 0)
            return profile->modules->pdata[i];
    return NULL;
}

/* The one with settings beside it. BenchmarkDotNet generates a program that ignores a project's. */
static const Module *module_of_program(const Profile *profile)
{
    const Module *found = NULL;
    for (guint i = 0; i < profile->modules->len; i++) {
        const Module *module = profile->modules->pdata[i];
        if (!g_str_has_suffix(module->path, ".dll") || strstr(module->path, "/sdk/"))
            continue;
        g_autofree char *stem = g_strndup(module->path, strlen(module->path) - strlen(".dll"));
        if (g_str_has_suffix(stem, "/BenchmarkDotNet"))
            return NULL;
        if (!found && path_exists(stem, ".runtimeconfig.json"))
            found = module;
    }
    return found;
}

static void remedy_place(Remedy *remedy, const Method *steered, CodeSource source)
{
    const Profile *profile = recorder_profile(source.recorder);
    const Module *module = remedy->property ? module_of_program(profile)
                           : remedy->token  ? module_find(profile, remedy->mvid)
                                            : steered->module;
    remedy->token = remedy->token ? remedy->token : steered->token;
    if (module)
        remedy_locate(remedy, catalog_module(source.catalog, module->path, module->mvid),
                      module->path);
    else
        remedy->obstacle =
            g_strdup(remedy->property ? "no project file holds this program's settings"
                                      : "its assembly was not seen to load");
}

static GPtrArray *offers_of(const Compilation *compilation, const CodeVersion *code,
                            CodeSource source)
{
    g_autofree Inlinee *inlinees = code->inline_count ? g_new(Inlinee, code->inline_count) : NULL;
    size_t count = 0;
    for (uint32_t node = 1; node < code->inline_count; node++) {
        const Method *method = code->inlines[node].method;
        if (method && method->module)
            inlinees[count++] = (Inlinee){.mvid = method->module->mvid, .token = method->token};
    }
    const Module *module = code->method->module;
    GPtrArray *offers = compilation_offers(
        compilation, inlinees, count, catalog_module(source.catalog, module->path, module->mvid));
    for (guint i = 0; i < offers->len; i++) {
        const Decision *decision = offers->pdata[i];
        if (decision->remedy)
            remedy_place(decision->remedy, code->method, source);
    }
    return offers;
}

bool code_source_describe(CodeSource source, const CodeVersion *code, BuildReport *report,
                          GError **error)
{
    if (!code->bytes)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "the agent could not read the machine code of %s", code->method->name);
    g_autoptr(Disasm) disasm = disasm_new(code->bytes, code->size, code->start, error);
    if (!disasm)
        return false;
    Catalog *catalog = source.catalog;
    g_autoptr(Listing) listing =
        annotate_code(recorder_profile(source.recorder), code, catalog, NULL, error);
    if (!listing)
        return false;
    const Compilation *compilation = compilation_of(source, code);
    build_clear(report->build);
    *report->build = (Build){
        .code_hash = code_hash(disasm),
        .code_size = code->size,
        .num_cse = compilation->num_cse,
        .perf_score = perfscore_compute(disasm),
        .offers = offers_of(compilation, code, source),
        .listing = listing_save(listing),
    };
    report->shape = code_hash_shape(disasm);
    report->plan_target = g_strdup(compilation->plan_target);
    for (int kind = 0; kind < DECISION_KIND_COUNT; kind++)
        report->unavailable[kind] = g_strdup(compilation->jit->unavailable[kind]);
    return true;
}

static CodeSource trial_source(const Trial *trial)
{
    return (CodeSource){trial->steering, trial->run->recorder, trial->lab->catalog};
}

bool build_check_applied(const Trial *trial, const CodeVersion *code, const Variant *variant,
                         Measurement *result)
{
    return code_source_check(trial_source(trial), code, variant, result);
}

bool build_describe(const Trial *trial, const CodeVersion *code, BuildReport *report,
                    GError **error)
{
    return code_source_describe(trial_source(trial), code, report, error);
}

uint64_t build_code_hash(const CodeVersion *code)
{
    g_autoptr(Disasm) disasm =
        code->bytes ? disasm_new(code->bytes, code->size, code->start, NULL) : NULL;
    return disasm ? code_hash(disasm) : 0;
}
