#include "record/clock/sample_clock.h"

#include "host/kernel_file.h"
#include "profile/cause.h"

#include <math.h>

/* A stretch is cut to whole rounds only if this much of it is left. Otherwise the method's visits
 * are bunched, and what lies outside them is another phase of the work. */
static const double LEAST_KEPT = 0.7;

enum {
    SAMPLES_A_SECOND = 19997, /* over all CPUs; odd, so as not to keep step with a timer */
    LEAST_FREQUENCY = 499,
    MOST_CALLEES = 8,     /* between a sample and the method that it counts for */
    STAND_IN_CALLEES = 2, /* the same, to a frame that stands for the method: looking costs more */
};

/* A sample of the program's work. Bit i stands for body i. */
typedef struct {
    uint64_t time;
    uint32_t owners, stale;
    bool allocating;
} Tick;

struct SampleClock {
    Reach *reach;
    Recorder *recorder;
    const CodeVersion *codes[SAMPLE_CLOCK_METHODS];
    guint count;
    guint samples_seen;
    GArray *ticks;
};

SampleClock *sample_clock_new(void)
{
    SampleClock *clock = g_new0(SampleClock, 1);
    clock->reach = reach_new();
    clock->ticks = g_array_new(false, false, sizeof(Tick));
    return clock;
}

void sample_clock_free(SampleClock *clock)
{
    if (!clock)
        return;
    reach_free(clock->reach);
    g_array_unref(clock->ticks);
    g_free(clock);
}

unsigned sample_clock_frequency(double busy_cpus)
{
    return (unsigned)fmax(SAMPLES_A_SECOND / fmax(busy_cpus, 1), LEAST_FREQUENCY);
}

Recorder *sample_clock_recorder_new(unsigned frequency, GError **error)
{
    g_autofree char *allowed = kernel_file_read("/proc/sys/kernel/perf_event_max_sample_rate");
    /* Near its limit the kernel throttles, and takes samples in bursts. */
    if (allowed)
        frequency = (unsigned)CLAMP(g_ascii_strtoull(allowed, NULL, 10) / 2, 1, frequency);
    return recorder_new(
        &(RecorderOptions){.events = "cpu-clock", .frequency = frequency, .stacks = true}, error);
}

void sample_clock_follow(SampleClock *clock, Recorder *recorder)
{
    reach_leave_profile(clock->reach);
    clock->recorder = recorder;
    clock->count = 0;
}

Reach *sample_clock_reach(SampleClock *clock)
{
    reach_learn(clock->reach, recorder_profile(clock->recorder));
    return clock->reach;
}

void sample_clock_start(SampleClock *clock, const CodeVersion *const *codes, guint count)
{
    g_assert(count > 0 && count <= SAMPLE_CLOCK_METHODS);
    recorder_forget_samples(clock->recorder, true);
    sample_clock_reach(clock);
    for (clock->count = 0; clock->count < count; clock->count++)
        clock->codes[clock->count] = codes[clock->count];
    clock->samples_seen = 0;
    g_array_set_size(clock->ticks, 0);
}

void sample_clock_stop(SampleClock *clock)
{
    recorder_forget_samples(clock->recorder, false);
}

static bool reaches_all(const SampleClock *clock, const CodeVersion *code,
                        const Method *const *callees, guint count)
{
    if (code->inline_count == 0)
        return true;
    for (guint i = 0; i < count; i++)
        if (count > MOST_CALLEES || !reach_has_inlined(clock->reach, code->method, callees[i]))
            return false;
    return true;
}

static bool is_frame_of(const SampleClock *clock, const CodeVersion *varied,
                        const CodeVersion *code, guint callee_count)
{
    return reach_same_method(code->method, varied->method) ||
           (callee_count <= STAND_IN_CALLEES &&
            reach_stands_for(clock->reach, varied->method, code->method));
}

static bool is_stale(const CodeVersion *seen, const CodeVersion *wanted)
{
    return seen->method == wanted->method &&
           (seen->rejit_id != wanted->rejit_id || seen->tier != wanted->tier);
}

/* False for the runtime's own work. */
static bool tick_from_sample(const SampleClock *clock, const Profile *profile, const Sample *sample,
                             Tick *tick)
{
    SampleCause cause = sample_cause(profile, sample);
    *tick = (Tick){.time = sample->time,
                   .allocating = cause.role == ROLE_ALLOCATION || cause.role == ROLE_BOXING};
    const Method *callees[MOST_CALLEES];
    guint callee_count = 0;
    bool managed = false, compiling = cause.role == ROLE_JIT;
    for (guint level = 0; level <= sample->frame_count; level++) {
        const CodeVersion *code =
            level ? profile_frame(profile, sample, level - 1)->code : sample->code;
        compiling |= code->method->kind == CODE_JIT;
        managed |= code->method->kind == CODE_MANAGED;
        for (guint i = 0; i < clock->count && cause.role != ROLE_NATIVE; i++) {
            uint32_t bit = 1U << i;
            if (!(tick->owners & bit) && is_frame_of(clock, clock->codes[i], code, callee_count) &&
                reaches_all(clock, clock->codes[i], callees, callee_count)) {
                tick->owners |= bit;
                tick->stale |= is_stale(code, clock->codes[i]) ? bit : 0;
            }
        }
        if (!reach_is_helper(code) && !reach_is_small(clock->reach, code) &&
            callee_count++ < MOST_CALLEES)
            callees[callee_count - 1] = code->method;
    }
    return managed && !compiling && !cause.collecting && cause.role != ROLE_COLLECTION;
}

static void ticks_update(SampleClock *clock)
{
    const Profile *profile = recorder_profile_now(clock->recorder);
    for (; clock->samples_seen < profile->samples->len; clock->samples_seen++) {
        const Sample *sample = profile_sample(profile, clock->samples_seen);
        Tick tick;
        if (sample->process == clock->codes[0]->process->index &&
            tick_from_sample(clock, profile, sample, &tick))
            g_array_append_val(clock->ticks, tick);
    }
}

/* A round runs from one entry into the method to the next. Without this cut, where a stretch
 * happens to begin and end would count for more than all else that is left to chance. */
static SampleReading reading_of(const Tick *ticks, guint count, uint32_t bit)
{
    guint first = 0, end = 0;
    for (guint i = 1; i < count; i++) {
        if ((ticks[i].owners & bit) && !(ticks[i - 1].owners & bit)) {
            first = first ? first : i;
            end = i;
        }
    }
    if (end - first < LEAST_KEPT * count) {
        first = 0;
        end = count;
    }
    SampleReading reading = {.total = end - first};
    for (guint i = first; i < end; i++) {
        bool own = ticks[i].owners & bit;
        reading.own += own;
        reading.rest += ticks[i].owners == 0;
        reading.allocating += own && ticks[i].allocating;
        reading.stale += (ticks[i].stale & bit) != 0;
    }
    return reading;
}

guint sample_clock_read(SampleClock *clock, uint64_t from_ns, uint64_t to_ns,
                        SampleReading *readings)
{
    ticks_update(clock);
    const Tick *ticks = (const Tick *)(void *)clock->ticks->data;
    guint first = 0, end = clock->ticks->len;
    while (first < end && ticks[first].time < from_ns)
        first++;
    while (to_ns && end > first && ticks[end - 1].time >= to_ns)
        end--;
    for (guint i = 0; i < clock->count; i++)
        readings[i] = reading_of(first < end ? ticks + first : NULL, end - first, 1U << i);
    return end - first;
}
