#include "compare/subject.h"

#include "compare/inherited.h"
#include "compare/observe.h"
#include "host/clock.h"
#include "record/events.h"
#include "run/key.h"

#include <math.h>

/* A run is not stopped before it has shown this much, however long that takes. */
enum {
    LEAST_VALUES_TO_STOP = 6
};
static const double LEAST_STARTUPS_TO_STOP = 2;

/* A benchmark never ends by itself. */
static const double BENCHMARK_STOP_S = 1.5;

typedef struct {
    Runner runner;
    Subject *subject;
    const SubjectComparison *options;
} SubjectRunner;

/* A process that has ended. */
typedef struct {
    RunningProcess *process;
    RunSummary run;
    double stopped_s;
} Ended;

static void ended_clear(Ended *ended)
{
    process_free(ended->process);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ended, ended_clear)

static bool process_has_shown_enough(const RunningProcess *process, double stop_s)
{
    return stop_s > 0 && timeline_count(process->timeline) >= LEAST_VALUES_TO_STOP &&
           process_age_s(process) >=
               fmax(stop_s, LEAST_STARTUPS_TO_STOP * timeline_first_s(process->timeline));
}

static bool program_drive(Ended *ended, double stop_s, GError **error)
{
    RunningProcess *process = ended->process;
    while (!process->finished && !process_has_shown_enough(process, stop_s))
        if (!process_step(process, NULL, error))
            return false;
    if (!process->finished)
        ended->stopped_s = process_age_s(process);
    return process_stop(process, error) && subject_run_check(process->run, error);
}

static void figures_fill(const SubjectRunner *self, Ended *ended, double ready_s)
{
    const TargetExit *exit = target_exit(ended->process->target);
    double *figures = ended->run.figures;
    if (self->subject->timing != SUBJECT_WHOLE)
        timeline_summarise(ended->process->timeline, ready_s, &ended->run);
    if (self->options->server)
        figures[FIGURE_STARTUP] = ready_s;
    if (!exit->stopped)
        figures[FIGURE_WALL] = (double)(exit->end_ns - exit->start_ns) / NS_PER_SECOND;
    figures[FIGURE_CPU] = (double)(exit->user_ns + exit->system_ns) / NS_PER_SECOND;
    figures[FIGURE_MEMORY] = (double)exit->peak_memory_bytes;
    if (ended->process->counters)
        counters_read(ended->process->counters, figures + FIGURE_FIRST_COUNTER);
}

static bool process_complete(const SubjectRunner *self, ProcessOptions options, double stop_s,
                             Ended *ended, GError **error)
{
    const Server *server = self->options->server;
    options.echo = self->options->echo;
    options.timeout_s = self->options->timeout_s;
    if (!subject_prepare(self->subject, error))
        return false;

    double began_s = clock_now_seconds(), ready_s = NAN;
    if ((server && !server_check_absent(server, &options, error)) ||
        !(ended->process = process_start(self->subject, &options, error)))
        return false;
    if (server ? !server_drive(server, ended->process, &options, &ready_s, error)
               : !program_drive(ended, stop_s, error))
        return false;
    ended->run = run_summary_empty();
    figures_fill(self, ended, server ? ready_s : timeline_first_s(ended->process->timeline));
    ended->run.elapsed_s = clock_now_seconds() - began_s;
    return true;
}

static bool runner_run(Runner *runner, const Config *config, double stop_s, RunSummary *run,
                       GError **error)
{
    const SubjectRunner *self = (const SubjectRunner *)runner;
    g_auto(Ended) ended = {0};
    ProcessOptions options = {.config = config, .counters = self->options->counters};
    if (!process_complete(self, options, stop_s, &ended, error))
        return false;
    *run = ended.run;
    return true;
}

/* The part of the run that its headline figure describes. */
static SampleFilter steady_window(const RunningProcess *process)
{
    const Timeline *timeline = process->timeline;
    if (timeline_count(timeline) < WARMUP_LEAST_VALUES)
        return (SampleFilter){0};
    return (SampleFilter){
        .from = process->start_ns + (uint64_t)(timeline_steady_s(timeline) * NS_PER_SECOND),
        .to = process->start_ns + (uint64_t)(timeline_last_s(timeline) * NS_PER_SECOND),
    };
}

static Observation *runner_observe(Runner *runner, const Config *config, double stop_s,
                                   GError **error)
{
    const SubjectRunner *self = (const SubjectRunner *)runner;
    g_auto(Ended) ended = {0};
    ProcessOptions options = {.config = config,
                              .observed = !self->options->without_agent,
                              .accesses = inputs_listener(self->subject->inputs, false)};
    if (!process_complete(self, options, stop_s, &ended, error))
        return NULL;

    RunningProcess *process = ended.process;
    g_autoptr(Observation) observation = observation_new();
    bool whole = self->subject->timing == SUBJECT_WHOLE;
    observation->cost = ended.run.figures[whole ? FIGURE_WALL : FIGURE_METRIC];
    observation->elapsed_s = ended.run.elapsed_s;
    observation->stopped_s = ended.stopped_s;
    if (!options.observed)
        return g_steal_pointer(&observation);

    g_autoptr(Profile) profile = NULL;
    if (!target_check_agent(process->target, error) ||
        !(profile = recorder_finish(process->recorder, error)))
        return NULL;
    SampleFilter window = steady_window(process);
    observation_fill(observation, profile, &window, process->start_ns);
    observation->runtime_path = g_strdup(process->runtime_path);
    return g_steal_pointer(&observation);
}

/* Names are left out, so renaming a configuration loses nothing. So is the budget. */
static char *comparison_key(const Subject *subject, const SubjectComparison *options,
                            const Comparison *comparison)
{
    g_autoptr(GChecksum) key = key_new();
    key_add_text(key, subject->key);
    for (guint config = 0; config < comparison->outcome_count; config++) {
        for (char **setting = comparison->outcomes[config].config->settings; *setting; setting++)
            key_add_word(key, *setting);
        key_add_text(key, "");
    }
    for (char **counter = comparison->counters; *counter; counter++)
        key_add_text(key, *counter);
    g_autofree char *manner =
        g_strdup_printf("%.0f %d", 1000 * options->schedule.stop_s, options->without_agent);
    key_add_text(key, manner);
    key_add_text(key, options->server ? server_key(options->server) : "");
    return key_finish(key);
}

static Comparison *comparison_describe(const Subject *subject, const SubjectComparison *options)
{
    Comparison *comparison = comparison_new(subject->name, options->schedule.configs);
    guint counters = options->counters ? options->counters->len : 0;
    comparison->headline = subject->timing == SUBJECT_WHOLE ? FIGURE_WALL : FIGURE_METRIC;
    comparison->unit = subject->unit;
    comparison->under_load = options->server != NULL;
    comparison->higher_is_better = subject->higher_is_better;
    comparison->figure_count += counters;
    comparison->counters = g_new0(char *, counters + 1);
    for (guint i = 0; i < counters; i++)
        comparison->counters[i] = g_strdup(g_array_index(options->counters, EventSpec, i).name);
    if (subject->uncached)
        doubts_add(comparison->doubts, "uncached", "%s", subject->uncached);
    comparison_doubt_inherited(comparison, subject);
    return comparison;
}

Comparison *compare_subject(Subject *subject, const SubjectComparison *options, GError **error)
{
    g_autoptr(Comparison) comparison = comparison_describe(subject, options);
    g_autoptr(History) history = history_new(comparison->outcome_count);
    g_autofree char *key = comparison_key(subject, options, comparison);
    if (!subject->uncached && !history_attach(history, options->store, key, subject->machine,
                                              subject->inputs, options->fresh, error))
        return NULL;

    if (history->change)
        progress_note(options->schedule.progress, "%s", history->change);

    /* More rounds are worth more than longer ones, once a benchmark's few methods have tiered up.
     */
    CompareOptions schedule = options->schedule;
    if (subject->timing == SUBJECT_ITERATIONS && schedule.stop_s <= 0)
        schedule.stop_s = BENCHMARK_STOP_S;
    SubjectRunner runner = {{runner_run, runner_observe}, subject, options};
    bool measured = compare_measure(comparison, &runner.runner, history, &schedule, error);
    /* Runs that were not kept may have written to the program's own files too. */
    if ((comparison->runs_made > 0 && !history_save_inputs(history, measured ? error : NULL)) ||
        !measured)
        return NULL;
    return g_steal_pointer(&comparison);
}
