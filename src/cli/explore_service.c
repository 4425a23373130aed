#include "cli/explore_service.h"

#include "host/error.h"
#include "run/key.h"
#include "target/process.h"

GOptionEntry *service_flags_table(ServiceFlags *flags)
{
    const GOptionEntry table[] = {{"pid", 'p', 0, G_OPTION_ARG_INT, &flags->pid,
                                   "Explore this running process, under its own traffic", "PID"},
                                  {"keep", 0, 0, G_OPTION_ARG_NONE, &flags->keep,
                                   "Leave the winner in the running process", NULL},
                                  G_OPTION_ENTRY_NULL};
    return g_memdup2(table, sizeof table);
}

void service_flags_clear(ServiceFlags *flags)
{
    server_flags_clear(&flags->server);
}

bool service_flags_attach(const ServiceFlags *flags)
{
    return flags->pid != SERVICE_NO_PID;
}

bool service_flags_are_given(const ServiceFlags *flags)
{
    return service_flags_attach(flags) || server_flags_are_given(&flags->server);
}

static const char *attach_fault(const ServiceFlags *flags, const SubjectOptions *subject,
                                const char *const *command, const ExploreOptions *options)
{
    if (flags->pid <= 0)
        return "-p takes the id of a process";
    if ((command && command[0]) || subject->bdn || subject->filters || subject->framework ||
        subject->bdn_args)
        return "give one of -p PID, -- COMMAND and --bdn PROJECT";
    if (server_flags_are_given(&flags->server))
        return "-p uses the traffic that the process has. --ready and --load are for a command";
    if (subject->metric || subject_options_better(subject))
        return "-p measures CPU time for equal work, and takes no --metric";
    if (options->goal == GOAL_SIZE)
        return "smaller code frees nothing in a running process, so -p takes no --goal size";
    return NULL;
}

bool service_flags_check(const ServiceFlags *flags, const SubjectOptions *subject,
                         const char *const *command, ExploreOptions *options, GError **error)
{
    bool attaches = service_flags_attach(flags);
    const char *fault = attaches      ? attach_fault(flags, subject, command, options)
                        : flags->keep ? "--keep needs -p PID. For a command, --plan keeps a winner"
                                      : NULL;
    if (fault)
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
    return (attaches || (subject_options_check(subject, command, error) &&
                         server_flags_check(&flags->server, subject->bdn, error))) &&
           (!service_flags_are_given(flags) || tuner_fit_kinds(attaches, &options->kinds, error));
}

/* Traffic changes, so what was measured of a running process is never used again. */
static Subject *subject_of_process(pid_t pid)
{
    g_autofree char *line = process_command_line(pid);
    g_autofree char *name = *line ? g_strdup(line) : g_strdup("a process that has ended");
    Subject *subject = g_new0(Subject, 1);
    subject->name = g_utf8_make_valid(name, -1);
    subject->source = &source_whole;
    subject->key = g_uuid_string_random();
    subject->machine = key_machine(NULL);
    return subject;
}

GPtrArray *service_flags_load(const ServiceFlags *flags, const SubjectOptions *subject,
                              const char *const *command, GError **error)
{
    if (service_flags_attach(flags)) {
        GPtrArray *subjects = g_ptr_array_new_with_free_func((GDestroyNotify)subject_free);
        g_ptr_array_add(subjects, subject_of_process(flags->pid));
        return subjects;
    }
    g_autoptr(GPtrArray) subjects = subject_options_load(subject, command, error);
    if (subjects && service_flags_are_given(flags) &&
        !subject_add_load(subjects->pdata[0], &flags->server.options, error))
        return NULL;
    return g_steal_pointer(&subjects);
}

Workload *service_flags_open(const ServiceFlags *flags, Subject *subject, const LabOptions *options,
                             char **skipped, GError **error)
{
    TunerOptions tuner = {.keep = flags->keep, .loads = (guint)flags->server.load_runs};
    if (service_flags_attach(flags))
        tuner.pid = flags->pid;
    else
        tuner.subject = subject;
    if (tuner.pid && !options->preparation) {
        g_autofree char *intent = tuner_announce(tuner, options);
        progress_note(options->progress, "%s", intent);
    }
    return tuner_open(tuner, options, skipped, error);
}
