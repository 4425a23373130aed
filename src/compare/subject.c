#include "compare/subject.h"

#include "compare/config/table.h"
#include "compare/inherited.h"
#include "compare/observe.h"
#include "compare/warmup.h"
#include "host/clock.h"
#include "host/string_list.h"
#include "record/events.h"
#include "run/key.h"

#include <math.h>

/* A run is not stopped before it has shown this much, however long that takes. */
enum {
    LEAST_TIMINGS_TO_STOP = 6
};
static const double LEAST_STARTUPS_TO_STOP = 2;
static const double GRACE_S = 2;

/* A benchmark never ends by itself. */
static const double BENCHMARK_STOP_S = 1.5;

typedef struct {
    Runner runner;
    Subject *subject;
    const SubjectComparison *options;
} SubjectRunner;

static bool run_has_shown_enough(const SubjectRunner *self, const Run *run, double stop_s)
{
    const TimingLog *timings = &run->timings;
    if (self->options->load_runs)
        return timings->count >= self->options->load_runs;
    return stop_s > 0 && timings->count >= LEAST_TIMINGS_TO_STOP &&
           run_seconds(run, clock_now_ns()) >=
               fmax(stop_s, LEAST_STARTUPS_TO_STOP * run_seconds(run, timings->first_ns));
}

RunSummary run_summarise(const Run *run)
{
    const TargetExit *exit = target_exit(run->target);
    RunSummary summary = run_summary_empty();
    double *figures = summary.figures;
    if (!run->subject->source->whole)
        warmup_summarise(&run->timings, run->start_ns,
                         run->ready_ns ? run->ready_ns : run->timings.first_ns, &summary);
    if (run->ready_ns)
        figures[FIGURE_STARTUP] = run_seconds(run, run->ready_ns);
    if (!exit->stopped)
        figures[FIGURE_WALL] = (double)(exit->end_ns - exit->start_ns) / NS_PER_SECOND;
    figures[FIGURE_CPU] = (double)(exit->user_ns + exit->system_ns) / NS_PER_SECOND;
    figures[FIGURE_MEMORY] = (double)exit->peak_memory_bytes;
    if (run->counters)
        counters_read(run->counters, figures + FIGURE_FIRST_COUNTER);
    summary.elapsed_s = run_seconds(run, clock_now_ns());
    return summary;
}

/* Runs until it has shown enough. `*stop_s` becomes the time of its stop, or 0 if there was none.
 */
static Run *run_complete(const SubjectRunner *self, const Config *config, RunOptions how,
                         double *stop_s, GError **error)
{
    how.launch.environment = (const char *const *)config->settings;
    how.launch.echo = self->options->echo;
    how.launch.timeout_s = self->options->timeout_s;
    g_autoptr(Run) run = run_start(self->subject, &how, error);
    if (!run)
        return NULL;
    while (!run_is_over(run) && !run_has_shown_enough(self, run, *stop_s))
        if (!run_step(run, RUN_WAIT_MS, error))
            return NULL;
    *stop_s = run->finished || self->options->load_runs ? 0 : run_seconds(run, clock_now_ns());
    run_stop(run, GRACE_S);
    return run_check(run, error) ? g_steal_pointer(&run) : NULL;
}

static bool runner_run(Runner *runner, const Config *config, double stop_s, RunSummary *summary,
                       GError **error)
{
    const SubjectRunner *self = (const SubjectRunner *)runner;
    RunOptions how = {.launch.without_agent = true, .counters = self->options->counters};
    g_autoptr(Run) run = run_complete(self, config, how, &stop_s, error);
    if (run)
        *summary = run_summarise(run);
    return run != NULL;
}

/* The part of the run that its headline figure describes. */
static SampleFilter steady_window(const TimingLog *timings)
{
    if (timings->count < WARMUP_LEAST_TIMINGS)
        return (SampleFilter){0};
    Selection warm = timing_log_warm(timings, timings->count, NEVER_SETTLED);
    return (SampleFilter){.from = warm.first->start_ns, .to = timings->last_ns};
}

static Observation *runner_observe(Runner *runner, const Config *config, double stop_s,
                                   GError **error)
{
    const SubjectRunner *self = (const SubjectRunner *)runner;
    bool observed = !self->options->without_agent;
    RunOptions how = {
        .launch = {.without_agent = !observed,
                   .watch = WATCH_CODE | WATCH_DETAIL | WATCH_GC,
                   .accesses = inputs_listener(self->subject->inputs, false)},
    };
    if (observed &&
        !(how.recorder = recorder_new(&(RecorderOptions){.events = "cpu-clock"}, error)))
        return NULL;
    double stopped_s = stop_s;
    g_autoptr(Run) run = run_complete(self, config, how, &stopped_s, error);
    if (inputs_take_hindrance(self->subject->inputs, error))
        return runner_observe(runner, config, stop_s, error);
    if (!run)
        return NULL;

    RunSummary summary = run_summarise(run);
    g_autoptr(Observation) observation = observation_new();
    observation->cost = summary.figures[self->subject->source->whole ? FIGURE_WALL : FIGURE_METRIC];
    observation->elapsed_s = summary.elapsed_s;
    observation->stopped_s = stopped_s;
    observation->metric_scale = self->subject->metric ? metric_scale(self->subject->metric) : 0;
    if (!observed)
        return g_steal_pointer(&observation);

    g_autoptr(Profile) profile = NULL;
    if (!target_check_agent(run->target, error) ||
        !(profile = recorder_finish(run->recorder, error)))
        return NULL;
    SampleFilter window = steady_window(&run->timings);
    observation_fill(observation, profile, &window, run->start_ns);
    observation->runtime_path = g_strdup(run->runtime_path);
    return g_steal_pointer(&observation);
}

/* A number that only steers the JIT is unseen by a program that does not spell its name. Any other
 * setting may name a file, or show in what the runtime tells the program, as gcServer does. */
static bool runner_may_read_more(Runner *runner, const Config *config)
{
    static const char *const unseen[] = {"Jit*", "Tiered*", "TC_*", "OSR_*", "ReadyToRun", NULL};
    const Subject *subject = ((const SubjectRunner *)runner)->subject;
    g_autofree char *command = g_strjoinv(" ", subject->argv);
    for (char **setting = config->settings; subject->inputs && *setting; setting++) {
        g_autofree char *key = setting_key(*setting);
        g_autofree char *name = g_strconcat(setting_row(key) ? "_" : "", key, NULL);
        const char *value = setting_value(*setting);
        if (!string_matches_any(key, unseen) || value[strspn(value, "0123456789abcdefABCDEFx")] ||
            strstr(command, name) || inputs_mention(subject->inputs, name))
            return true;
    }
    return false;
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
    g_autofree char *manner = g_strdup_printf("%.0f %d %u", 1000 * options->schedule.stop_s,
                                              options->without_agent, options->load_runs);
    key_add_text(key, manner);
    return key_finish(key);
}

static Comparison *comparison_describe(const Subject *subject, const SubjectComparison *options)
{
    Comparison *comparison = comparison_new(subject->name, options->schedule.configs);
    guint counters = options->counters ? options->counters->len : 0;
    comparison->headline = subject->source->whole ? FIGURE_WALL : FIGURE_METRIC;
    comparison->metric = subject->metric ? g_strdup(metric_pattern(subject->metric)) : NULL;
    comparison->unit = subject->source->unit;
    comparison->under_load = options->load_runs > 0;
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

    const GPtrArray *probes = history->observations[0];
    if (subject->metric && probes->len > 0)
        metric_set_scale(subject->metric, ((const Observation *)probes->pdata[0])->metric_scale);
    if (history->change)
        progress_note(options->schedule.progress, "%s", history->change);

    /* More rounds are worth more than longer ones, once a benchmark's few methods have tiered up.
     */
    CompareOptions schedule = options->schedule;
    if (subject->source->iterates && schedule.stop_s <= 0)
        schedule.stop_s = BENCHMARK_STOP_S;
    SubjectRunner runner = {{runner_run, runner_observe, runner_may_read_more}, subject, options};
    bool measured = compare_measure(comparison, &runner.runner, history, &schedule, error);
    /* Runs that were not kept may have written to the program's own files too. */
    if ((comparison->runs_made > 0 && !history_save_inputs(history, measured ? error : NULL)) ||
        !measured)
        return NULL;
    return g_steal_pointer(&comparison);
}
