/* The doctor's reading of /proc and /sys, on made-up machines. */
#include "unit.h"

#include "doctor/doctor.h"
#include "host/scratch.h"

#define CPUS "/sys/devices/system/cpu/"

static const struct {
    const char *path, *quiet, *noisy, *finding;
} SOURCES[] = {
    {"/proc/loadavg", "0.20 3.00 3.00 1/90 7\n", "1.50 0.10 0.10 1/90 7\n", "load"},
    {"/proc/cpuinfo", "flags : fpu sse\n", "flags : fpu hypervisor sse\n", "virtual-machine"},
    {"/sys/fs/cgroup/cpu.max", "max 100000\n", "50000 100000\n", "cpu-quota"},
    {CPUS "smt/active", "0\n", "1\n", "smt"},
    {CPUS "cpu0/cpufreq/scaling_governor", "performance\n", "powersave\n", "governor"},
    {CPUS "intel_pstate/no_turbo", "1\n", "0\n", "boost"},
    {CPUS "cpufreq/boost", "0\n", "1\n", "boost"},
    {"/sys/class/power_supply/BAT0/status", "Full\n", "Discharging\n", "battery"},
    {"/sys/devices/system/clocksource/clocksource0/current_clocksource", "tsc\n", "hpet\n",
     "clock"},
};

static void machine_write(const char *root, size_t noisy)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SOURCES); i++) {
        g_autofree char *path = g_strconcat(root, SOURCES[i].path, NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        assert_true(g_file_set_contents_full(path, i == noisy ? SOURCES[i].noisy : SOURCES[i].quiet,
                                             -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    }
}

TEST(each_source_of_noise_is_found_alone_and_has_a_remedy)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    for (size_t noisy = 0; noisy <= G_N_ELEMENTS(SOURCES); noisy++) {
        bool quiet = noisy == G_N_ELEMENTS(SOURCES);
        machine_write(scratch_path(scratch), noisy);
        g_autoptr(Diagnosis) diagnosis = diagnosis_new();
        doctor_examine_noise(diagnosis, scratch_path(scratch));
        assert_int_equal(diagnosis->findings->len, 1);
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, 0);
        assert_string_equal(finding->id, quiet ? "quiet" : SOURCES[noisy].finding);
        assert_int_equal(diagnosis_worst(diagnosis), quiet ? FINDING_OK : FINDING_LIMITED);
        assert_int_equal(finding->remedy == NULL, quiet);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_source_of_noise_is_found_alone_and_has_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
