/* The examination as a whole, and its parts on sampling and on other tools. */
#include "doctor/doctor.h"

#include "host/format.h"
#include "record/events.h"

void diagnosis_add(Diagnosis *diagnosis, const char *area, const char *id, FindingStatus status,
                   const char *remedy, const char *format, ...)
{
    Finding finding = {area, id, status, FORMAT_ARGUMENTS(format), g_strdup(remedy)};
    g_array_append_val(diagnosis->findings, finding);
}

static void sampling_examine(Diagnosis *diagnosis)
{
    const char *area = "sampling";
    int refusal = event_probe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, false);
    if (refusal != 0) {
        g_autofree char *why = events_describe_refusal(refusal);
        diagnosis_add(diagnosis, area, "perf-events", FINDING_LIMITED, why,
                      "perf_event_open is refused, so the agent samples CPU time with a timer, "
                      "and -e and `jitscope perf` do not work");
        diagnosis_add(diagnosis, area, "hardware-counters", FINDING_LIMITED,
                      "allow perf_event_open, as above", "hardware counters cannot be reached");
        return;
    }
    diagnosis_add(diagnosis, area, "perf-events", FINDING_OK, NULL, "perf_event_open is allowed");

    if (event_probe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, true) == 0)
        diagnosis_add(diagnosis, area, "kernel", FINDING_OK, NULL, "time in the kernel is visible");
    else
        diagnosis_add(diagnosis, area, "kernel", FINDING_LIMITED,
                      "sudo sysctl kernel.perf_event_paranoid=1, or grant CAP_PERFMON",
                      "time in the kernel is hidden from this user");

    if (event_probe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false) == 0)
        diagnosis_add(diagnosis, area, "hardware-counters", FINDING_OK, NULL,
                      "hardware counters work");
    else
        diagnosis_add(
            diagnosis, area, "hardware-counters", FINDING_LIMITED,
            "for events such as cycles, use bare metal or turn on the virtual machine's PMU",
            "there are no hardware counters, so cpu-clock is sampled");
}

/* Debian's and Ubuntu's perf may be a script that only says which package to install. */
static void perf_examine(Diagnosis *diagnosis)
{
    g_autofree char *version = NULL;
    int status;
    if (g_spawn_sync(NULL, (char *[]){"perf", "--version", NULL}, NULL,
                     G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &version, NULL,
                     &status, NULL) &&
        status == 0)
        diagnosis_add(diagnosis, "tools", "perf", FINDING_OK, NULL, "%s", g_strstrip(version));
    else
        diagnosis_add(diagnosis, "tools", "perf", FINDING_LIMITED,
                      "install linux-perf (Debian) or linux-tools-$(uname -r) (Ubuntu)",
                      "perf is missing, which only `jitscope perf` needs");
}

static void program_examine(Diagnosis *diagnosis, const char *name, const char *needed_by,
                            const char *remedy)
{
    g_autofree char *path = g_find_program_in_path(name);
    if (path)
        diagnosis_add(diagnosis, "tools", name, FINDING_OK, NULL, "%s is at %s", name, path);
    else
        diagnosis_add(diagnosis, "tools", name, FINDING_LIMITED, remedy,
                      "%s is missing, which only %s needs", name, needed_by);
}

static void finding_clear(void *item)
{
    Finding *finding = item;
    g_free(finding->text);
    g_free(finding->remedy);
}

static void runtime_clear(void *item)
{
    DoctorRuntime *runtime = item;
    g_free(runtime->path);
    jit_identity_free(runtime->jit);
}

Diagnosis *diagnosis_new(void)
{
    Diagnosis *diagnosis = g_new(Diagnosis, 1);
    diagnosis->findings = g_array_new(false, false, sizeof(Finding));
    diagnosis->runtimes = g_array_new(false, false, sizeof(DoctorRuntime));
    g_array_set_clear_func(diagnosis->findings, finding_clear);
    g_array_set_clear_func(diagnosis->runtimes, runtime_clear);
    return diagnosis;
}

Diagnosis *doctor_examine(char *const *folders)
{
    Diagnosis *diagnosis = diagnosis_new();
    doctor_examine_runtimes(diagnosis, folders);
    sampling_examine(diagnosis);
    perf_examine(diagnosis);
    program_examine(diagnosis, "objdump", "`perf annotate`", "install binutils");
    doctor_examine_noise(diagnosis, "");
    return diagnosis;
}

void diagnosis_free(Diagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    g_array_unref(diagnosis->findings);
    g_array_unref(diagnosis->runtimes);
    g_free(diagnosis);
}

FindingStatus diagnosis_worst(const Diagnosis *diagnosis)
{
    FindingStatus worst = FINDING_OK;
    for (guint i = 0; i < diagnosis->findings->len; i++)
        worst = MAX(worst, g_array_index(diagnosis->findings, Finding, i).status);
    return worst;
}
