/* Samples cost the process little, but a counter that is on costs it something at each switch of
 * threads. So sampling comes in short glances at the full rate, and not slowly all the time. Their
 * few samples only raise suspicions: nothing is told of or tried without a closer look. */
#include "watch/lookout.h"

#include "host/clock.h"
#include "target/process.h"
#include "watch/mending.h"
#include "watch/shift.h"
#include "watch/stuck.h"

#include <malloc.h>
#include <unistd.h>

enum {
    GLANCE_SAMPLES = 50,
    RECENT_SAMPLES = 100,
    MIDDLE_SAMPLES = 400,
    KEPT_SAMPLES = 2400,
    LOOK_SAMPLES = 300, /* at the least */
    STUCK_SAMPLES = 300,
    LEAST_BUSY_PACE = 100, /* 5% of a CPU */
    MOST_TRIED = 8,        /* methods in one trial */
    SPARE_KB = 16 << 10,
    SETTLING_SECONDS = 240,
};

static const double SHORTEST_GLANCE = 0.004, LONGEST_GLANCE = 0.2;
static const double SHORTEST_REST = 0.75, LONGEST_REST = 1.25; /* at random, against any rhythm */
static const double SHORTEST_LOOK = 0.5, LONGEST_LOOK = 4, PHASE_SECONDS = 5;
static const double CHECKING_SHARE = 0.0002;
static const double LEAST_STUCK_SHARE = 0.05;

typedef enum {
    CHECK_RECENT, /* A small trouble needs many samples to show, and old ones hide a fresh one. */
    CHECK_MIDDLE,
    CHECK_KEPT,
    CHECK_PHASE,
    CHECK_STUCK,
    CHECK_COUNT,
} Check;

/* Each comes as often as its share of a CPU allows, within these seconds. */
static const struct {
    double soonest, latest;
    guint samples; /* the latest, in which it seeks stale methods */
} SCHEDULE[CHECK_COUNT] = {[CHECK_RECENT] = {0, 0, RECENT_SAMPLES},
                           [CHECK_MIDDLE] = {3, 10, MIDDLE_SAMPLES},
                           [CHECK_KEPT] = {15, 60, KEPT_SAMPLES},
                           [CHECK_PHASE] = {3, 15},
                           [CHECK_STUCK] = {2, 10}};

typedef struct {
    Vigil *vigil;
    Attachment *attachment;
    double glance_seconds;
    double pace; /* samples for each second of sampling, lately */
    double due[CHECK_COUNT];
    SampleFilter phase;
} Lookout;

static double seconds_of(uint64_t time)
{
    return (double)time / NS_PER_SECOND;
}

static SampleFilter latest_samples(const Lookout *lookout, guint count)
{
    const Profile *profile = attachment_profile(lookout->attachment);
    guint all = profile->samples->len;
    return (SampleFilter){.from = all ? profile_sample(profile, all - MIN(all, count))->time : 0,
                          .pid = (uint32_t)lookout->vigil->pid};
}

static bool glance_take(Lookout *lookout, GError **error)
{
    Attachment *attachment = lookout->attachment;
    attachment_set_sampling(attachment, true);
    SampleFilter glance = {.from = clock_now_ns()};
    bool stays = attachment_rest(attachment, lookout->glance_seconds, error);
    attachment_set_sampling(attachment, false);
    if (!stays ||
        !attachment_rest(attachment, g_random_double_range(SHORTEST_REST, LONGEST_REST), error))
        return false;
    guint samples = attachment_count_samples(attachment, &glance);
    lookout->pace += (samples / lookout->glance_seconds - lookout->pace) / 4;
    /* It shortens at once when the load rises, and is slow to believe a lull. */
    double change = (double)GLANCE_SAMPLES / MAX(samples, 1);
    lookout->glance_seconds =
        CLAMP(lookout->glance_seconds * MIN(change, 1.5), SHORTEST_GLANCE, LONGEST_GLANCE);
    return true;
}

/* A process that is mostly idle needs longer for as many samples, and loses no more by it. */
static double look_seconds(const Lookout *lookout)
{
    return CLAMP(LOOK_SAMPLES / MAX(lookout->pace, 1), SHORTEST_LOOK, LONGEST_LOOK);
}

static void phase_check(Lookout *lookout, double least_seconds)
{
    Vigil *vigil = lookout->vigil;
    Shift shift;
    if (!shift_find(attachment_profile(lookout->attachment), &lookout->phase, least_seconds,
                    &shift))
        return;
    if (allowance_left(&vigil->phase_lines) < 1) {
        vigil->phases_untold++;
        return;
    }
    vigil->phase_lines.left--;
    g_autofree char *untold =
        vigil->phases_untold
            ? g_strdup_printf(" It changed %u more times since the last such line.",
                              vigil->phases_untold)
            : g_strdup("");
    vigil->phases_untold = 0;
    g_autofree char *what =
        shift.has_risen ? g_strdup_printf("The work has changed: this method had %.0f%% before.",
                                          100 * shift.share_before)
                        : g_strdup("The work has changed, and this is its hottest method.");
    vigil_tell(vigil, (News){NEWS_PHASE, shift.method->name, shift.share, .ratio.ratio = NAN},
               "%s%s", what, untold);
}

static bool case_is_to_try(const Lookout *lookout, const Case *one)
{
    return lookout->vigil->mends && case_is_due(one, clock_now_seconds());
}

/* The samples so far are of code that may be gone, or was only on trial. */
static bool trial_run(Lookout *lookout, Trouble trouble, const SampleFilter *window,
                      Reprofile *trial, GError **error)
{
    attachment_set_sampling(lookout->attachment, true);
    if (!mending_try(lookout->vigil, lookout->attachment, trouble, window, look_seconds(lookout),
                     trial, error) ||
        !attachment_rest(lookout->attachment, SHORTEST_REST / 4, error))
        return false;
    lookout->phase.from = clock_now_ns();
    attachment_profile(lookout->attachment);
    attachment_trim_samples(lookout->attachment, lookout->phase.from);
    lookout->glance_seconds = MIN(3 * lookout->glance_seconds, LONGEST_GLANCE);
    return true;
}

static bool look_take(Lookout *lookout, SampleFilter *window, GError **error)
{
    attachment_set_sampling(lookout->attachment, true);
    double seconds = look_seconds(lookout);
    bool stays = attachment_sample(lookout->attachment, seconds, window, error);
    attachment_set_sampling(lookout->attachment, false);
    if (stays)
        lookout->vigil->looks.left -=
            seconds_of(window->to - window->from) * SHORTEST_LOOK / seconds;
    window->pid = (uint32_t)lookout->vigil->pid;
    return stays;
}

static Case *stale_see(Lookout *lookout, const StaleMethod *stale, guint samples, double now)
{
    return casebook_see(lookout->vigil->cases, TROUBLE_STALE, stale->code,
                        (double)stale->fallback_samples / samples, now);
}

/* Adds the cases that call for a closer look to a set. */
static void suspects_gather(Lookout *lookout, guint count, GHashTable *suspects)
{
    SampleFilter window = latest_samples(lookout, count);
    guint samples = attachment_count_samples(lookout->attachment, &window);
    g_autoptr(GArray) found = stale_search(attachment_profile(lookout->attachment), &window);
    double now = clock_now_seconds();
    for (guint i = 0; i < found->len; i++) {
        const StaleMethod *stale = &g_array_index(found, StaleMethod, i);
        Case *one = stale_see(lookout, stale, samples, now);
        if ((!one->is_certain || case_is_to_try(lookout, one)) &&
            (!case_is_excused(one, now) || stale_is_certain(stale)))
            g_hash_table_add(suspects, one);
    }
    casebook_review(lookout->vigil->cases, TROUBLE_STALE, seconds_of(window.from), now, samples);
}

static void stale_tell(Lookout *lookout, const StaleMethod *stale, Case *one)
{
    phase_check(lookout, 0);
    g_autofree char *waiting =
        lookout->vigil->mends && !case_is_to_try(lookout, one)
            ? g_strdup_printf(" It was tried lately, and will be again if this lasts for %.0f s.",
                              case_patience(one))
            : g_strdup("");
    vigil_tell(lookout->vigil,
               (News){NEWS_STALE, stale->method->name, stale->share, .ratio.ratio = NAN}, "%s%s",
               stale->reason, waiting);
    one->is_told = true;
}

static bool suspects_judge(Lookout *lookout, GHashTable *suspects, GError **error)
{
    SampleFilter window;
    if (!look_take(lookout, &window, error))
        return false;
    guint samples = attachment_count_samples(lookout->attachment, &window);
    g_autoptr(GArray) found = stale_search(attachment_profile(lookout->attachment), &window);
    g_autoptr(Reprofile) trial = reprofile_new(lookout->vigil->pid);
    double now = clock_now_seconds();
    for (guint i = 0; i < found->len; i++) {
        const StaleMethod *stale = &g_array_index(found, StaleMethod, i);
        if (!stale_is_certain(stale))
            continue;
        Case *one = stale_see(lookout, stale, samples, now);
        g_hash_table_remove(suspects, one);
        case_confirm(one);
        if (!one->is_told)
            stale_tell(lookout, stale, one);
        if (case_is_to_try(lookout, one) && trial->entries->len < MOST_TRIED)
            renewal_entry_add(trial->entries, stale->method, CAUSE_STALE, g_strdup(stale->reason));
    }
    GHashTableIter rest;
    g_hash_table_iter_init(&rest, suspects);
    for (void *one; g_hash_table_iter_next(&rest, &one, NULL);)
        case_excuse(one, now);
    return trial->entries->len == 0 || trial_run(lookout, TROUBLE_STALE, &window, trial, error);
}

static void stuck_tell(Lookout *lookout, const GArray *found, double now)
{
    const StuckCode *first = NULL;
    double share = 0;
    guint count = 0;
    g_autoptr(GPtrArray) untold = g_ptr_array_new();
    for (guint i = 0; i < found->len; i++) {
        const StuckCode *stuck = &g_array_index(found, StuckCode, i);
        Case *one =
            casebook_see(lookout->vigil->cases, TROUBLE_STUCK, stuck->code, stuck->share, now);
        if (one->is_told)
            continue;
        g_ptr_array_add(untold, one);
        first = first ? first : stuck;
        share += stuck->share;
        count++;
    }
    if (share < LEAST_STUCK_SHARE)
        return;
    for (guint i = 0; i < untold->len; i++)
        ((Case *)untold->pdata[i])->is_told = true;
    g_autofree char *others =
        count > 1 ? g_strdup_printf(", as %s %u more with %.0f%%", count > 2 ? "have" : "has",
                                    count - 1, 100 * (share - first->share))
                  : g_strdup("");
    vigil_tell(
        lookout->vigil,
        (News){NEWS_UNOPTIMISED, first->code->method->name, first->share, .ratio.ratio = NAN},
        "It has run as %s code for over %d s%s. `jitscope explain -p %d` says why.",
        tier_name(first->code->tier), STUCK_SECONDS, others, lookout->vigil->pid);
}

/* Lists those that are to be tried. */
static void stuck_gather(Lookout *lookout, GArray *entries)
{
    SampleFilter window = latest_samples(lookout, STUCK_SAMPLES);
    window.from = MIN(window.from, clock_now_ns() - (STUCK_SECONDS + 3) * NS_PER_SECOND);
    /* Where little runs, nothing is hot, and the runtime has had no cause or time to optimise. */
    if (lookout->pace < LEAST_BUSY_PACE ||
        attachment_count_samples(lookout->attachment, &window) < STUCK_SAMPLES / 2)
        return;
    g_autoptr(GArray) found = stuck_find(attachment_profile(lookout->attachment), &window);
    double now = clock_now_seconds();
    stuck_tell(lookout, found, now);
    casebook_review(lookout->vigil->cases, TROUBLE_STUCK, seconds_of(window.from), now,
                    attachment_count_samples(lookout->attachment, &window));
    for (guint i = 0; i < found->len && entries->len < MOST_TRIED; i++) {
        const CodeVersion *code = g_array_index(found, StuckCode, i).code;
        const Case *one = casebook_case(lookout->vigil->cases, TROUBLE_STUCK, code->method);
        if (one->is_told && tier_is_warming(code->tier) && case_is_to_try(lookout, one))
            renewal_entry_add(entries, code->method, CAUSE_NAMED, g_strdup("unoptimised"));
    }
}

static double own_cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static bool check_make(Lookout *lookout, Check check, GError **error)
{
    g_autoptr(GHashTable) suspects = g_hash_table_new(NULL, NULL);
    g_autoptr(Reprofile) stuck = reprofile_new(lookout->vigil->pid);
    double began = own_cpu_seconds();
    if (SCHEDULE[check].samples)
        suspects_gather(lookout, SCHEDULE[check].samples, suspects);
    else if (check == CHECK_STUCK)
        stuck_gather(lookout, stuck->entries);
    else if (shift_is_possible(attachment_profile(lookout->attachment), &lookout->phase))
        phase_check(lookout, PHASE_SECONDS);
    double affordable = (own_cpu_seconds() - began) / CHECKING_SHARE;
    lookout->due[check] =
        clock_now_seconds() + CLAMP(affordable, SCHEDULE[check].soonest, SCHEDULE[check].latest);
    SampleFilter window;
    if (stuck->entries->len > 0)
        return look_take(lookout, &window, error) &&
               trial_run(lookout, TROUBLE_STUCK, &window, stuck, error);
    return g_hash_table_size(suspects) == 0 || allowance_left(&lookout->vigil->looks) <= 0 ||
           suspects_judge(lookout, suspects, error);
}

static gint64 own_kb(void)
{
    malloc_trim(0);
    return process_status_number(getpid(), "RssAnon");
}

typedef struct {
    double began;
    gint64 first_kb, settled_kb;
} Growth;

/* A profile keeps all the code, modules and child processes that it has heard of, and a fresh one
 * has only those that are left. In its first minutes it also reads the symbols that it needs.
 * Starting afresh can cost the host a megabyte, so it has to be seldom. */
static bool growth_is_due(Growth *growth)
{
    gint64 kb = own_kb();
    double stayed = clock_now_seconds() - growth->began;
    if (stayed < SETTLING_SECONDS)
        growth->settled_kb = kb;
    return kb > growth->first_kb * 3 / 2 + SPARE_KB ||
           (stayed > 2 * SETTLING_SECONDS && kb > growth->settled_kb * 5 / 4);
}

bool lookout_keep(Vigil *vigil, Attachment *attachment, GError **error)
{
    Lookout lookout = {vigil, attachment, LONGEST_GLANCE, LOOK_SAMPLES / SHORTEST_LOOK,
                       .phase.pid = (uint32_t)vigil->pid};
    Growth growth = {clock_now_seconds(), own_kb()};
    while (glance_take(&lookout, error)) {
        bool trims = clock_now_seconds() >= lookout.due[CHECK_MIDDLE];
        for (Check check = 0; check < CHECK_COUNT; check++)
            if (clock_now_seconds() >= lookout.due[check] && !check_make(&lookout, check, error))
                return false;
        if (!trims)
            continue;
        attachment_trim_samples(attachment, latest_samples(&lookout, KEPT_SAMPLES).from);
        if (growth_is_due(&growth))
            return true;
    }
    return false;
}
