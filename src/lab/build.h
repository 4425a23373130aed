/* From a steered compilation to what the search is told about it. */
#pragma once

#include "lab/trial.h"

/* What follows one process's code, be that a trial's or not. */
typedef struct {
    const Steering *steering;
    Recorder *recorder;
    Catalog *catalog;
} CodeSource;

/* Whether `code` was compiled with all of `variant`. If not, the result becomes void. */
bool code_source_check(CodeSource source, const CodeVersion *code, const Variant *variant,
                       Measurement *result);
bool build_check_applied(const Trial *trial, const CodeVersion *code, const Variant *variant,
                         Measurement *result);

/* What a build tells the lab, beyond what it tells the search. */
typedef struct {
    Build *build;
    uint64_t shape; /* code_hash_shape */
    char *plan_target;
    char *unavailable[DECISION_KIND_COUNT]; /* as in JitIdentity */
} BuildReport;

void build_report_clear(BuildReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BuildReport, build_report_clear)

/* Describes code for which build_check_applied held. */
bool code_source_describe(CodeSource source, const CodeVersion *code, BuildReport *report,
                          GError **error);
bool build_describe(const Trial *trial, const CodeVersion *code, BuildReport *report,
                    GError **error);

/* The code's hash, or 0 if its bytes are not known. */
uint64_t build_code_hash(const CodeVersion *code);
