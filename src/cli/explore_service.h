/* The options with which `explore` takes a service: a server under a load, or a running process. */
#pragma once

#include "cli/server_options.h"
#include "cli/subject_options.h"
#include "explore/explore.h"
#include "service/tuner.h"

typedef struct {
    ServerFlags server;
    int pid; /* starts as SERVICE_NO_PID */
    bool keep;
} ServiceFlags;

#define SERVICE_NO_PID G_MININT
#define SERVICE_FLAGS_INIT                                                                         \
    {                                                                                              \
        .server.load_runs = SERVER_DEFAULT_LOAD_RUNS, .pid = SERVICE_NO_PID                        \
    }

/* A table for command_parse, beside the server's own. The caller frees it with g_free. */
GOptionEntry *service_flags_table(ServiceFlags *flags);
void service_flags_clear(ServiceFlags *flags);

bool service_flags_are_given(const ServiceFlags *flags);
bool service_flags_attach(const ServiceFlags *flags);

/* These two take the place of those in cli/subject_options.h, service or not. The first also
 * narrows what the options vary. */
bool service_flags_check(const ServiceFlags *flags, const SubjectOptions *subject,
                         const char *const *command, ExploreOptions *options, GError **error);
GPtrArray *service_flags_load(const ServiceFlags *flags, const SubjectOptions *subject,
                              const char *const *command, GError **error);

/* As lab_open, for flags that are given. */
Workload *service_flags_open(const ServiceFlags *flags, Subject *subject, const LabOptions *options,
                             char **skipped, GError **error);
