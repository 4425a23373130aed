/* One run of each side settles it if they agree. Otherwise the sides take turns, so that a date or
 * an hour cannot change with the side, until the default has failed to repeat itself on every
 * difference or one has held often enough not to be chance.
 *
 * What depends on speed may repeat too ("rounds=3"), so a difference must also survive three
 * controls: the default slowed, the default unoptimised, and the variant slowed. */
#include "lab/behaviour.h"

#include "bdn/source.h"
#include "host/clock.h"
#include "lab/build.h"
#include "lab/transcript.h"

#include <signal.h>

#define MARGIN_NS (500 * NS_PER_MS)
#define WATCH_NS (3 * NS_PER_SECOND)
#define PATIENCE_NS (5 * NS_PER_SECOND)
#define NS_PER_US (NS_PER_MS / 1000)
#define SHORTEST_BURST_NS (100 * NS_PER_US) /* between the pauses of a slowed run */
#define LONGEST_BURST_NS (10 * NS_PER_MS)

enum {
    BUDGET_PARTS = 5, /* one of them for each side, at most */
    SLOWDOWN = 3,
    BURSTS_IN_A_TIMING = 8,
    CONTROL_ROUND = 2,
    FAILURE_ROUNDS = 3,
    OUTPUT_ROUNDS = 4,
    MOST_ROUNDS = 8,
};

typedef enum {
    MANNER_PLAIN,
    MANNER_SLOWED,
    MANNER_UNOPTIMISED
} Manner;

/* How far the runs so far went, which is how far the next must go. */
typedef struct {
    Lab *lab;
    const Variant *const *variants;
    uint64_t ending_ns; /* the longest that a run took to end; 0 if none did */
    guint64 news_line;  /* the last line that said something new */
    bool repeating;     /* the first run of each side is over */
    bool default_failed;
    Measurement *result;
} Check;

typedef struct {
    Transcript *transcript;
    guint64 lines, news_line;
} Listener;

/* How long code must run in its tier to have shown something. */
static uint64_t margin_ns(const Lab *lab)
{
    const SubjectPace *pace = &lab->preparation->pace;
    return MAX(MARGIN_NS, pace->steady ? 2 * pace->value_ns : 0);
}

/* For a program that is not known to end. A benchmark does the same for ever. */
static uint64_t watch_ns(const Lab *lab)
{
    const SubjectPace *pace = &lab->preparation->pace;
    uint64_t warm = pace->optimise_ns + pace->settle_ns + margin_ns(lab);
    return lab->subject->source->iterates ? warm : MAX(warm, WATCH_NS);
}

/* When the program will end, if that is known and worth the wait; else 0. */
static uint64_t awaited_ending_ns(const Lab *lab)
{
    bool affordable = (double)lab->ending_ns * BUDGET_PARTS < lab->options.budget * NS_PER_SECOND;
    return affordable || lab->preparation->pace.ends ? lab->ending_ns : 0;
}

double behaviour_check_seconds(const Lab *lab)
{
    uint64_t ending = awaited_ending_ns(lab);
    return (double)(ending ? 2 * ending : watch_ns(lab) + margin_ns(lab)) / NS_PER_SECOND;
}

static void on_event(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *data)
{
    Listener *listener = data;
    if (event->kind != TARGET_LINE)
        return;
    listener->lines++;
    if (transcript_add_line(listener->transcript, event->line, event->is_stderr))
        listener->news_line = listener->lines;
}

/* When the last of the variants' code came, or 0 with the reason while some is missing. */
static uint64_t applied_at(const Check *check, Trial *trial, Measurement *why_not)
{
    uint64_t latest = 0;
    for (guint i = 0; i < check->lab->preparation->methods->len; i++) {
        const CodeVersion *code = check->variants[i] ? trial_code(trial, i) : NULL;
        if (check->variants[i] && !code)
            return !measurement_fail(why_not, OUTCOME_VOID, "the method never reached its tier");
        if (code && !build_check_applied(trial, code, check->variants[i], why_not))
            return 0;
        latest = MAX(latest, code ? code->load_time : 0);
    }
    return latest;
}

static bool seen_enough(const Check *check, Trial *trial, const Listener *listener, bool varied,
                        Manner manner)
{
    const Lab *lab = check->lab;
    uint64_t now = clock_now_ns(), elapsed = now - trial->run->start_ns;
    guint slowdown = manner == MANNER_PLAIN ? 1 : SLOWDOWN;
    if (check->ending_ns)
        return elapsed > check->ending_ns * SLOWDOWN * slowdown + PATIENCE_NS;
    if (lab->preparation->pace.ends && elapsed < lab->options.timeout * NS_PER_SECOND)
        return false;
    bool late = elapsed > watch_ns(lab) * slowdown;
    bool caught_up = elapsed > MARGIN_NS && listener->lines > 2 * check->news_line + 2;
    if (!varied)
        return late || caught_up;
    uint64_t applied = applied_at(check, trial, &(Measurement){0});
    return applied ? now > applied + margin_ns(lab) && (late || (caught_up && check->repeating))
                   : late && elapsed > lab_optimise_patience_ns(lab);
}

/* A median passes over rare pauses, so they must fall within each piece of work. */
static void slow_down(const Trial *trial, uint64_t *resumed_ns)
{
    if (trial->run->finished)
        return;
    uint64_t burst = trial->lab->preparation->pace.value_ns / BURSTS_IN_A_TIMING;
    g_usleep(CLAMP(burst, SHORTEST_BURST_NS, LONGEST_BURST_NS) / NS_PER_US);
    uint64_t ran = clock_now_ns() - *resumed_ns;
    kill(-target_pid(trial->run->target), SIGSTOP);
    g_usleep((SLOWDOWN - 1) * MIN(ran, MARGIN_NS) / NS_PER_US);
    kill(-target_pid(trial->run->target), SIGCONT);
    *resumed_ns = clock_now_ns();
}

/* Leaves `*transcript` NULL for a run that is no witness: the variants' code did not run, or a
 * control failed where the default does not. */
static bool witness(Check *check, bool varied, Manner manner, Transcript **transcript,
                    GError **error)
{
    const char *environment[] = {BDN_RETURNS_VARIABLE "=1",
                                 manner == MANNER_UNOPTIMISED ? "DOTNET_JITMinOpts=1" : NULL, NULL};
    TrialOptions options = {
        .activity = "checking that the program behaves the same",
        .pin = PIN_NONE,
        .learns_inputs = true,
        .watch = WATCH_CODE,
        .variants = varied ? check->variants : NULL,
        .environment = environment,
    };
    const Metric *metric = check->lab->subject->metric;
    g_autoptr(Transcript) heard = transcript_new(metric ? metric_regex(metric) : NULL);
    Listener listener = {heard};
    g_autoptr(Trial) trial = trial_start(check->lab, &options, error);
    if (!trial)
        return false;
    target_subscribe(trial->run->target, on_event, &listener);
    Measurement wrong = {0};
    for (uint64_t resumed = trial->run->start_ns;
         !trial_went_wrong(trial, &wrong) && !trial->run->finished &&
         !seen_enough(check, trial, &listener, varied, manner);) {
        if (!(manner == MANNER_SLOWED ? run_step(trial->run, 0, error) : trial_step(trial, error)))
            return false;
        if (manner == MANNER_SLOWED)
            slow_down(trial, &resumed);
    }
    target_unsubscribe(trial->run->target, on_event, &listener);

    bool failed = wrong.outcome != OUTCOME_OK;
    if (trial->run->finished || failed) {
        g_autofree char *how = trial->run->finished
                                   ? target_exit_describe(target_exit(trial->run->target))
                                   : g_strdup("hung");
        transcript_end(heard, how, failed);
        transcript_set_lifetime(heard, run_seconds(trial->run, clock_now_ns()));
    }
    if (manner == MANNER_PLAIN && trial->run->finished)
        check->ending_ns = MAX(check->ending_ns, clock_now_ns() - trial->run->start_ns);
    if (!check->repeating)
        check->news_line = MAX(check->news_line, listener.news_line);
    check->default_failed |= failed && !varied && manner == MANNER_PLAIN;
    bool fit = failed ? manner == MANNER_PLAIN || check->default_failed
                      : !varied || applied_at(check, trial, check->result);
    transcript_free(*transcript);
    *transcript = fit ? g_steal_pointer(&heard) : NULL;
    return true;
}

static bool hear(Check *check, Differences *differences, bool varied, Manner manner, GError **error)
{
    g_autoptr(Transcript) transcript = NULL;
    if (differences_count(differences) > 0 && !witness(check, varied, manner, &transcript, error))
        return false;
    Witness of_variant = manner == MANNER_PLAIN ? WITNESS_VARIANT : WITNESS_SLOWED_VARIANT;
    if (transcript)
        differences_weigh(differences, transcript, varied ? of_variant : WITNESS_DEFAULT);
    return true;
}

/* The more of a program's output is chance, the longer chance can keep up a difference. */
static bool is_proved(const Differences *differences)
{
    const Difference *plainest = differences_plainest(differences);
    guint extra = (g_bit_storage(differences_excused(differences) + 1) - 1) / 2;
    return plainest && plainest->missed == 0 &&
           plainest->shown >= (plainest->is_failure ? FAILURE_ROUNDS : OUTPUT_ROUNDS + extra);
}

static bool cross_examine(Check *check, Differences *differences, GError **error)
{
    for (guint round = 2;
         round <= MOST_ROUNDS && differences_count(differences) > 0 && !is_proved(differences);
         round++) {
        if (!hear(check, differences, false, MANNER_PLAIN, error) ||
            !hear(check, differences, true, MANNER_PLAIN, error))
            return false;
        const Difference *plainest = differences_plainest(differences);
        if (round == CONTROL_ROUND && !(plainest && plainest->is_failure) &&
            !(hear(check, differences, false, MANNER_UNOPTIMISED, error) &&
              hear(check, differences, false, MANNER_SLOWED, error) &&
              hear(check, differences, true, MANNER_SLOWED, error)))
            return false;
    }
    return true;
}

bool behaviour_check(Lab *lab, const Variant *const *variants, Measurement *result, GError **error)
{
    Check check = {lab, variants, awaited_ending_ns(lab), .result = result};
    g_autoptr(Transcript) varied = NULL;
    g_autoptr(Transcript) plain = NULL;
    if (!witness(&check, true, MANNER_PLAIN, &varied, error) ||
        (varied && !witness(&check, false, MANNER_PLAIN, &plain, error)))
        return false;
    if (varied && transcript_ended(plain) && !transcript_ended(varied) &&
        !witness(&check, true, MANNER_PLAIN, &varied, error))
        return false;
    if (!varied)
        return true;
    g_autoptr(Differences) differences = differences_new(g_steal_pointer(&plain), varied);
    check.repeating = true;
    if (!cross_examine(&check, differences, error))
        return false;

    const Difference *found = differences_plainest(differences);
    if (found)
        return measurement_fail(result, OUTCOME_MISCOMPILED, "in %u of %u runs %s", found->shown,
                                found->shown + found->missed, found->text);
    *result = (Measurement){0};
    if (!transcript_ended(varied) && !lab->subject->source->iterates)
        doubts_add(lab->preparation->doubts, "ending-unchecked",
                   "The program runs too long to be checked to its end, so its exit status and "
                   "last lines were not compared with the default's. With less work or a larger "
                   "--budget they may be.");
    return true;
}
