/* A branch that the CPU mispredicts.
 *
 * After a miss the pipeline is empty, so the first instructions on the right path wait, however
 * cheap they are. Samples that pile up at the start of *both* paths are the mark of that: a branch
 * that is predicted well leaves those as cool as their neighbours, whichever way it goes.
 * Where branch-misses was recorded, that decides instead. */
#include <string.h>

#include "explain/hot_code.h"
#include "explain/kind.h"

enum {
    PATH_START = 2,    /* instructions that count as the start of a path */
    LEAST_SAMPLES = 8, /* on each path */
    MISS_SKID = 6,     /* instructions by which a counter's sample may be late */
};

/* Of the loop's time: at the start of each path, and of both. */
static const double LEAST_ON_PATH = 0.04, LEAST_ON_PATHS = 0.15;
/* Both must also hold as much as this many average instructions, or else this much of the loop. */
static const double LEAST_CONTRAST = 4, PLENTY = 0.30;
static const double MISS_NS = 5, MISS_CYCLES = 15;

static const char *const CHOOSERS[] = {"System.Math.*", "System.Char.*", "*.CompareTo", NULL};

typedef struct {
    int instructions[2 * PATH_START];
    int count;
} Starts;

static bool starts_hold(const Starts *starts, int instruction)
{
    for (int i = 0; i < starts->count; i++)
        if (starts->instructions[i] == instruction)
            return true;
    return false;
}

/* Where the sample falls for time spent in an instruction: on the one that runs next. */
static int instruction_after(const HotCode *code, int index)
{
    const Instruction *instruction = &code->disasm->instructions[index];
    bool jumps = instruction->flow == FLOW_JUMP && instruction->target_index != DISASM_NONE;
    return jumps ? (int)instruction->target_index : index + 1;
}

static double starts_add(const HotCode *code, Starts *starts, int instruction)
{
    if (instruction >= code->count || starts_hold(starts, instruction))
        return 0;
    starts->instructions[starts->count++] = instruction;
    return code->heat[instruction];
}

/* A load may be the wait itself, so it passes only if the other path begins without one. */
static bool starts_can_tell(const HotCode *code, const int firsts[2])
{
    int loads = 0;
    for (int path = 0; path < 2; path++) {
        const Instruction *first = &code->disasm->instructions[firsts[path]];
        bool is_load =
            first->loads && first->flow == FLOW_NEXT &&
            (first->work == WORK_MOVE || first->work == WORK_SIMPLE || first->work == WORK_COMPARE);
        if (hot_code_may_stall(code, firsts[path]))
            loads += is_load ? 1 : 2;
    }
    return loads < 2;
}

static void starts_find(const HotCode *code, const int firsts[2], Starts *starts, double paths[2])
{
    for (int path = 0; path < 2; path++)
        paths[path] = starts_add(code, starts, instruction_after(code, firsts[path]));
    for (int path = 0; path < 2; path++)
        if (!hot_code_may_stall(code, firsts[path] - 1))
            paths[path] += starts_add(code, starts, firsts[path]);
}

static double average_heat(const HotCode *code, uint32_t loop, double loop_heat)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < code->disasm->block_count; i++) {
        const Block *block = &code->disasm->blocks[i];
        int first = (int)block->first;
        if (block->loop == loop && hot_code_heat(code, first, first + (int)block->count - 1) > 0)
            count += block->count;
    }
    return loop_heat / MAX(count, 1);
}

static bool paths_start_hot(const HotCode *code, uint32_t loop, const double paths[2])
{
    double least = MIN(paths[0], paths[1]), both = paths[0] + paths[1];
    if (analysis_samples(code->analysis, least) < LEAST_SAMPLES)
        return false;
    double loop_heat = hot_code_loop_heat(code, loop);
    return least >= LEAST_ON_PATH * loop_heat && both >= LEAST_ON_PATHS * loop_heat &&
           both >= MIN(LEAST_CONTRAST * average_heat(code, loop, loop_heat), PLENTY * loop_heat);
}

/* For each instruction, the share of the time that the misses sampled there stand for. NULL if
 * they were not counted, or if the time has no unit to compare them with. */
static double *misses_count(const HotCode *code)
{
    const Analysis *analysis = code->analysis;
    const Profile *profile = analysis->profile;
    const ProfileEvent *events = (const ProfileEvent *)(void *)profile->events->data;
    const ProfileEvent *time = &events[analysis->filter.event];
    SampleFilter filter = analysis->filter;
    filter.event = 0;
    while (filter.event < profile->events->len &&
           !strstr(events[filter.event].name, "branch-misses"))
        filter.event++;
    if (filter.event == profile->events->len ||
        (!time->nanoseconds && !strstr(time->name, "cycles")))
        return NULL;
    double cost = (time->nanoseconds ? MISS_NS : MISS_CYCLES) / (double)MAX(analysis->weight, 1);
    double *misses = g_new0(double, code->count);
    for (guint i = 0; i < profile->samples->len; i++) {
        const Sample *sample = profile_sample(profile, i);
        if (sample->code != code->body->code || !sample_filter_accepts(&filter, profile, sample))
            continue;
        uint32_t at = disasm_find(code->disasm, sample->address - sample->code->start);
        if (at != DISASM_NONE)
            misses[at] += cost * (double)sample->period;
    }
    return misses;
}

/* Takes the misses from `first` up to the next branch, so that no other branch gets them too. */
static double misses_take(const HotCode *code, double *misses, int first)
{
    double taken = 0;
    for (int i = first; i < MIN(first + MISS_SKID, code->count); i++) {
        if (i > first && code->disasm->instructions[i].flow == FLOW_BRANCH)
            break;
        taken += misses[i];
        misses[i] = 0;
    }
    return taken;
}

static void block_search(const HotCode *code, const Block *block, double *misses)
{
    int branch = (int)(block->first + block->count - 1);
    const Block *blocks = code->disasm->blocks;
    int firsts[2] = {(int)blocks[block->next].first, (int)blocks[block->taken].first};
    Starts starts = {0};
    double paths[2];
    starts_find(code, firsts, &starts, paths);
    Cause cause = {
        .kind = "branch",
        .text = "The CPU often guesses this condition wrong, and then has to start again.",
        .remedy = "Work the result out without a branch (a mask, a table, or "
                  "Vector128), or sort the data so that the condition changes seldom.",
        .evidence = "Time piles up at the start of both outcomes. Where there are hardware "
                    "counters, -e cycles,branch-misses tells for sure.",
        .least_share = 0.03};
    if (misses) {
        double missed = misses_take(code, misses, branch) + misses_take(code, misses, firsts[0]) +
                        misses_take(code, misses, firsts[1]) +
                        misses_take(code, misses, instruction_after(code, firsts[0]));
        if (missed < (paths[0] + paths[1]) / 4 || missed < cause.least_share / 2)
            return;
        cause.certainty = CERTAINTY_CERTAIN;
        cause.evidence = "The CPU's count of missed branches shows it.";
    } else if (!starts_can_tell(code, firsts) || !paths_start_hot(code, block->loop, paths)) {
        return;
    }
    for (int i = 0; i < starts.count; i++)
        charge_samples(code->analysis, &cause, code->body, starts.instructions[i],
                       starts.instructions[i], branch, 1);
    charge_samples(code->analysis, &cause, code->body, MAX(branch - 1, (int)block->first), branch,
                   branch, 1);
}

static void search(const HotCode *code)
{
    const Block *blocks = code->disasm->blocks;
    if (analysis_samples(code->analysis, code->body->self) < 2 * LEAST_SAMPLES)
        return;
    g_autofree double *misses = misses_count(code);
    for (const Block *block = blocks; block < blocks + code->disasm->block_count; block++) {
        int branch = (int)(block->first + block->count - 1);
        if (code->disasm->instructions[branch].flow == FLOW_BRANCH && block->next != DISASM_NONE &&
            block->taken != DISASM_NONE && !blocks[block->next].throws &&
            !blocks[block->taken].throws && hot_code_is_users(code, branch, CHOOSERS))
            block_search(code, block, misses);
    }
}

static void find(Analysis *analysis)
{
    hot_code_each(analysis, search);
}

const Kind kind_branch = {PRECEDENCE_INSTRUCTION, find};
