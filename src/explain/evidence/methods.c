#include "explain/evidence/methods.h"

#include "listing/lines_calls.h"

const Assembly *method_assembly(Analysis *analysis, const Method *method)
{
    CatalogModule *module = method_catalog_module(analysis->catalog, method);
    return module ? catalog_assembly(module) : NULL;
}

MethodBody method_body(Analysis *analysis, const Method *method)
{
    const Assembly *assembly = method_assembly(analysis, method);
    return assembly ? assembly_method_body(assembly, method->token) : (MethodBody){0};
}

const char *method_file_name(Analysis *analysis, const Method *method)
{
    g_autofree char *name = g_path_get_basename(method->module->path);
    return analysis_text(analysis, "%s", name);
}

/* The runtime's own stubs are dynamic methods too. */
bool method_is_generated(const Method *method)
{
    return method->kind == CODE_MANAGED &&
           !g_str_has_prefix(method->name, "dynamicClass.IL_STUB") &&
           (!method->token ||
            (method->module && g_str_has_prefix(method->module->path, "RefEmit_")));
}

unsigned process_tiers(const Analysis *analysis, const Process *process)
{
    const GPtrArray *versions = analysis->profile->code_versions;
    unsigned tiers = 0;
    for (guint i = 0; i < versions->len; i++) {
        const CodeVersion *code = versions->pdata[i];
        if (code->process == process && code->method->token && code->tier != TIER_READY_TO_RUN)
            tiers |= 1u << code->tier;
    }
    return tiers;
}

bool process_is_tiered(const Analysis *analysis, const Process *process)
{
    return process_tiers(analysis, process) &
           (1u << TIER_0 | 1u << TIER_1 | 1u << TIER_OSR | 1u << TIER_0_INSTRUMENTED |
            1u << TIER_1_INSTRUMENTED);
}
