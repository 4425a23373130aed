/* Turns perf's names for events into what perf_event_open takes, and its refusals into advice. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "profile/record.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

typedef struct {
    char *name;                  /* as the user wrote it */
    struct perf_event_attr attr; /* only what the name says: type, config and modifiers */
} EventSpec;

/* Parses "cycles:u,page-faults,r01c2,cpu/event=0xc4,umask=1/,sched:sched_switch" into EventSpecs.
 */
GArray *events_parse(const char *list, GError **error);

/* Whether the CPU has several kinds of core, by the PMUs that the folder lists. A generic hardware
 * event then counts on one kind only. */
bool events_cores_differ(const char *pmu_folder);

/* Whether the event counts nanoseconds of CPU time. */
bool event_is_clock(const EventSpec *event);

/* Whether it only ever fires in the kernel, so that hiding the kernel would hide all of it. */
bool event_needs_kernel(const EventSpec *event);

/* Whether this errno from perf_event_open means "not for you", and not "no such event". */
bool event_errno_is_refusal(int number);

/* Says why perf_event_open failed with this errno, and what to try. */
void event_explain_failure(const EventSpec *event, int number, GError **error);

/* The cause of a refusal with this errno, and its remedy, as a clause. The caller frees it. */
char *events_describe_refusal(int number);

/* 0, or the errno with which the kernel refuses to sample this thread on such an event. */
int event_probe(uint32_t type, uint64_t config, bool kernel);

/* perf_event_open, close-on-exec. Returns -1 and sets errno on failure. */
int event_open(struct perf_event_attr *attr, pid_t tid, int cpu);
