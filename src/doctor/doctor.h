/* What works on this machine, as a list of findings. Each is tried, not assumed from a version. */
#pragma once

#include "decision/steering.h"

typedef enum {
    FINDING_OK,
    FINDING_LIMITED, /* something is unavailable or noisier; the rest works */
    FINDING_BROKEN,  /* jitscope can do nothing until this is mended */
} FindingStatus;

typedef struct {
    const char *area; /* "runtimes", "sampling", "tools" or "noise" */
    const char *id;   /* for scripts: "hardware-counters" */
    FindingStatus status;
    char *text;
    char *remedy; /* NULL if all is well */
} Finding;

typedef struct {
    char *path;       /* its folder */
    JitIdentity *jit; /* NULL if its JIT could not be examined */
} DoctorRuntime;

typedef struct {
    GArray *findings; /* Finding, by area */
    GArray *runtimes; /* DoctorRuntime */
} Diagnosis;

/* `folders` names further runtimes, beyond the installed ones: a dotnet root, a runtime's own
 * folder, or a self-contained program's. */
Diagnosis *doctor_examine(char *const *folders);
void diagnosis_free(Diagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)

FindingStatus diagnosis_worst(const Diagnosis *diagnosis);

/* The parts of an examination, which share diagnosis_add. */
Diagnosis *diagnosis_new(void);
void diagnosis_add(Diagnosis *diagnosis, const char *area, const char *id, FindingStatus status,
                   const char *remedy, const char *format, ...) G_GNUC_PRINTF(6, 7);
void doctor_examine_runtimes(Diagnosis *diagnosis, char *const *folders);
/* `root` goes before every path under /proc and /sys: "" for this machine's. */
void doctor_examine_noise(Diagnosis *diagnosis, const char *root);
