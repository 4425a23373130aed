/* Surveys a program and searches it as `explore` does, but confirms nothing.
 *
 *     flat_nominees SECONDS METHOD METRIC COMMAND...
 *
 * SECONDS count from the start. An empty METHOD works down the profile. Each method that has a
 * nominee by then gets a line: its name, its share, its own ratio, and the nominee's variant. */
#include "decision/vary.h"
#include "explore/result.h"
#include "explore/search/crew.h"
#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "lab/lab.h"

#include <math.h>
#include <stdio.h>

static void nominee_print(const Study *study, int nominee)
{
    g_autoptr(Evidence) evidence = evidence_new(study, GOAL_SPEED);
    Estimate own = evidence_method_estimate(evidence, evidence_code_of(evidence, nominee));
    printf("%s %.3f %.3f %s\n", study->method->name, study->method->share,
           evidence_ratio(own).ratio, study_experiment(study, nominee)->variant);
}

static bool run(char **argv, GError **error)
{
    double seconds = g_ascii_strtod(argv[1], NULL), deadline = clock_now_seconds() + seconds;
    g_autoptr(Subject) subject =
        subject_new_command((const char *const *)argv + 4, argv[3], false, error);
    g_autofree char *skipped = NULL;
    LabOptions options = {
        .method = *argv[2] ? argv[2] : NULL, .top = *argv[2] ? 1 : 0, .budget = seconds};
    g_autoptr(Workload) workload = subject ? lab_open(subject, &options, &skipped, error) : NULL;
    if (!workload)
        return skipped && error_set(error, JITSCOPE_ERROR_FAILED, "%s", skipped);
    g_autoptr(Exploration) exploration = exploration_new("", "", "", GOAL_SPEED);
    g_autoptr(GRand) random = g_rand_new();
    Trials trials = {exploration, workload, random};
    exploration_describe(exploration, workload);
    g_autoptr(Crews) crews = crews_open(&trials, vary_default(), error);
    while (crews && clock_now_seconds() < deadline && !crews_are_finished(crews))
        if (!crews_search(crews, deadline, INFINITY, error))
            return false;
    for (guint i = 0; crews && i < exploration->studies->len; i++) {
        const Search *search = crews_searches(crews)[i];
        if (search && search_nominee(search) != NO_EXPERIMENT)
            nominee_print(exploration_study(exploration, i), search_nominee(search));
    }
    return crews != NULL;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    interrupt_catch();
    if (argc > 4 && run(argv, &error))
        return 0;
    fprintf(stderr, "%s\n",
            error ? error->message : "usage: flat_nominees SECONDS METHOD METRIC COMMAND...");
    return 1;
}
