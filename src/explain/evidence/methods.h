/* What a method's own assembly says of it, and what a process's code says of its settings. */
#pragma once

#include "explain/analysis.h"
#include "profile/reasons.h"

/* NULL for a method without a file. */
const Assembly *method_assembly(Analysis *analysis, const Method *method);
/* All 0 for such a method. */
MethodBody method_body(Analysis *analysis, const Method *method);

/* The name of its assembly's file. */
const char *method_file_name(Analysis *analysis, const Method *method);

/* Whether it was made at run time: a dynamic method, or one of an assembly that has no file. */
bool method_is_generated(const Method *method);

/* A bit, 1 << Tier, for each tier that the JIT compiled in that process. */
unsigned process_tiers(const Analysis *analysis, const Process *process);
bool process_is_tiered(const Analysis *analysis, const Process *process);

static inline uint32_t code_flags(const CodeVersion *code)
{
    return code->origin ? code->origin->flags : 0;
}
