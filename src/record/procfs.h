/* What /proc says about a running process, for when the kernel's own reports were not heard. */
#pragma once

#include <sys/types.h>

#include "profile/record.h"

/* The process's thread ids (pid_t); empty if it has gone. */
GArray *procfs_threads(pid_t pid);

/* The process and all that descend from it (pid_t), parents first. */
GArray *procfs_family(pid_t pid);

/* Of one thread, since it began. Zero if the kernel does not say. */
typedef struct {
    uint64_t running_ns, waiting_ns; /* the second for a CPU */
    uint64_t turns;                  /* on one */
} Scheduled;

Scheduled procfs_scheduled(pid_t tid);

/* Sends a RECORD_THREAD, dated `time`. */
void procfs_send_thread(pid_t pid, pid_t tid, uint64_t time, const RecordSink *sink);

/* Sends a RECORD_PROCESS, and a RECORD_THREAD for each thread. */
void procfs_send_process(pid_t pid, uint64_t time, const RecordSink *sink);

/* Sends a RECORD_MAPPING, dated `time`, for each executable mapping. */
void procfs_send_mappings(pid_t pid, uint64_t time, const RecordSink *sink);

/* The path for a RECORD_MAPPING, from the kernel's name for the memory. */
const char *procfs_image_path(const char *name);

/* The CPU's model name, or "". The caller frees it. */
char *procfs_cpu_model(void);
