/* Sources of timing noise, from /proc and /sys. None makes a verdict wrong, since measurements are
 * paired; each widens the intervals, so that small gains go unseen. */
#include "doctor/doctor.h"

#include "host/kernel_file.h"

#include <string.h>

#define AREA "noise"
#define CPUS "/sys/devices/system/cpu/"
#define BUSY_LOAD 0.75

/* "" if it cannot be read. */
static char *file_text(const char *root, const char *path)
{
    char *text = kernel_file_read("%s%s", root, path);
    return text ? text : g_strdup("");
}

static bool file_says(const char *root, const char *path, const char *expected)
{
    g_autofree char *text = file_text(root, path);
    return g_str_equal(text, expected);
}

static void frequency_examine(Diagnosis *diagnosis, const char *root)
{
    g_autofree char *governor = file_text(root, CPUS "cpu0/cpufreq/scaling_governor");
    if (*governor && !g_str_equal(governor, "performance"))
        diagnosis_add(diagnosis, AREA, "governor", FINDING_LIMITED,
                      "sudo cpupower frequency-set -g performance",
                      "the CPU's speed follows its load (governor %s)", governor);

    const char *remedy = file_says(root, CPUS "intel_pstate/no_turbo", "0")
                             ? "echo 1 | sudo tee " CPUS "intel_pstate/no_turbo"
                         : file_says(root, CPUS "cpufreq/boost", "1") ? "echo 0 | sudo tee " CPUS
                                                                        "cpufreq/boost"
                                                                      : NULL;
    if (remedy)
        diagnosis_add(diagnosis, AREA, "boost", FINDING_LIMITED, remedy,
                      "the CPU's speed follows its temperature (boost is on)");

    if (file_says(root, "/sys/class/power_supply/BAT0/status", "Discharging"))
        diagnosis_add(diagnosis, AREA, "battery", FINDING_LIMITED, "plug the machine in",
                      "the machine is on its battery");
}

static void sharing_examine(Diagnosis *diagnosis, const char *root)
{
    g_autofree char *load = file_text(root, "/proc/loadavg");
    if (g_ascii_strtod(load, NULL) > BUSY_LOAD)
        diagnosis_add(diagnosis, AREA, "load", FINDING_LIMITED,
                      "stop other work, or raise --budget",
                      "other work is running (load average %.2f)", g_ascii_strtod(load, NULL));

    if (file_says(root, CPUS "smt/active", "1"))
        diagnosis_add(diagnosis, AREA, "smt", FINDING_LIMITED,
                      "keep the machine idle, or: echo off | sudo tee " CPUS "smt/control",
                      "each core runs two threads, which slow each other");

    g_autofree char *cpu = file_text(root, "/proc/cpuinfo");
    if (strstr(cpu, " hypervisor"))
        diagnosis_add(diagnosis, AREA, "virtual-machine", FINDING_LIMITED,
                      "use bare metal or a dedicated host, or raise --budget",
                      "this is a virtual machine, whose cores and caches others may share");

    g_autofree char *quota = file_text(root, "/sys/fs/cgroup/cpu.max");
    if (g_ascii_isdigit(*quota))
        diagnosis_add(diagnosis, AREA, "cpu-quota", FINDING_LIMITED,
                      "give the container whole cores (--cpuset-cpus) in place of a quota (--cpus)",
                      "a CPU quota pauses programs that use up their share");
}

static void clock_examine(Diagnosis *diagnosis, const char *root)
{
    g_autofree char *clock =
        file_text(root, "/sys/devices/system/clocksource/clocksource0/current_clocksource");
    if (g_strv_contains((const char *[]){"hpet", "acpi_pm", "jiffies", NULL}, clock))
        diagnosis_add(diagnosis, AREA, "clock", FINDING_LIMITED,
                      "see why the kernel rejected the TSC: dmesg | grep -i clocksource",
                      "reading the clock is slow or coarse (clock source %s)", clock);
}

void doctor_examine_noise(Diagnosis *diagnosis, const char *root)
{
    guint before = diagnosis->findings->len;
    sharing_examine(diagnosis, root);
    frequency_examine(diagnosis, root);
    clock_examine(diagnosis, root);
    if (diagnosis->findings->len == before)
        diagnosis_add(diagnosis, AREA, "quiet", FINDING_OK, NULL, "no source of noise was found");
}
