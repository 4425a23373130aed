#include "lab/workload.h"

void workload_free(Workload *workload)
{
    if (workload)
        workload->ops->free(workload);
}

WorkloadMethod *workload_method_new(void)
{
    WorkloadMethod *method = g_new0(WorkloadMethod, 1);
    method->doubts = doubts_new();
    return method;
}

void workload_method_free(WorkloadMethod *method)
{
    if (!method)
        return;
    g_free(method->identity);
    g_free(method->name);
    g_free(method->tier);
    g_free(method->plan_target);
    doubts_free(method->doubts);
    g_free(method);
}

void build_clear(Build *build)
{
    g_clear_pointer(&build->offers, g_ptr_array_unref);
    g_clear_pointer(&build->listing, g_bytes_unref);
}

const char *outcome_name(Outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_OK] = "ok",           [OUTCOME_VOID] = "void",
        [OUTCOME_CRASHED] = "crashed", [OUTCOME_MISCOMPILED] = "miscompiled",
        [OUTCOME_HUNG] = "hung",
    };
    return names[outcome];
}
