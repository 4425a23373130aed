/* The JIT puts code that its profile never saw past the method's return, and there inlines only
 * what is tiny. But merely unlikely code can lie there too, and a rare path can take most of the
 * time. So being hot proves nothing: the code must be shown to run often, in one of three ways.
 *
 *     outrun      the path that was laid out first gets far fewer samples than its length deserves
 *     split loop  a loop leaps past the return for most of its rounds, to call a small method
 *     cold loop   a whole loop there calls a small method, and the first path has stopped
 *
 * How often code runs is judged by its samples for each instruction. The hottest instruction is
 * left out, since one miss in a cache or a predictor can cost as much as a hundred others. */
#include "listing/stale/body.h"

#include "code/guard.h"
#include "symbols/il.h"

#include <inttypes.h>
#include <string.h>

enum {
    LEAST_EXPECTED_INSTRUCTIONS = 8, /* fewer can retire together, and never be sampled */
    MOST_INLINABLE_IL = 128,
};

static const double LEAST_WINDOW_SHARE = 0.01, LEAST_METHOD_SHARE = 0.25;

/* The blocks that can be reached only through `entry`. */
typedef struct {
    uint32_t entry;
    bool *has;
} Region;

typedef struct {
    uint64_t samples, hottest;
    uint32_t instructions;
} Pace;

typedef struct {
    uint32_t entry;
    uint64_t samples, expected_samples;
    const Method *uninlined;
} Finding;

static void region_clear(Region *region)
{
    g_free(region->has);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Region, region_clear)

static Region region_of(const Disasm *disasm, uint32_t entry)
{
    Region region = {entry, blocks_reached(disasm, entry, DISASM_NONE)};
    g_autofree bool *otherwise = blocks_reached(disasm, 0, entry);
    for (uint32_t block = 0; block < disasm->block_count; block++)
        region.has[block] &= !otherwise[block];
    return region;
}

/* The samples that say how often a block runs. */
static uint64_t block_samples(const StaleBody *body, uint32_t block)
{
    return body->blocks[LANDED_HERE][block] + body->blocks[LANDED_IN_SMALL][block];
}

/* A call to a small method stands for as many instructions as such a method may have. */
static void pace_add(Pace *pace, const StaleBody *body, uint32_t block)
{
    enum {
        INSTRUCTIONS_IN_CALLEE = 16
    };
    const Block *found = &body->disasm->blocks[block];
    for (uint32_t i = found->first; i < found->first + found->count; i++) {
        pace->hottest = MAX(pace->hottest, body->counts[LANDED_HERE][i]);
        pace->instructions += body->counts[LANDED_IN_SMALL][i] ? INSTRUCTIONS_IN_CALLEE : 1;
    }
    pace->samples += block_samples(body, block);
}

static double pace_rate(Pace pace)
{
    return (double)(pace.samples - pace.hottest) / MAX(pace.instructions, 1);
}

static bool method_is_inlinable(Catalog *catalog, const Method *method)
{
    const uint32_t refused = IMPLEMENTATION_NO_INLINING | IMPLEMENTATION_SYNCHRONIZED |
                             IMPLEMENTATION_NO_OPTIMIZATION |
                             IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION;
    /* Shared generic code has reasons of its own. */
    if (!method || !method->token || strstr(method->instantiation, "__Canon"))
        return false;
    const Assembly *assembly =
        catalog_assembly(catalog_module(catalog, method->module->path, method->module->mvid));
    MethodBody il = assembly ? assembly_method_body(assembly, method->token) : (MethodBody){0};
    if (!il.il || il.il_size > MOST_INLINABLE_IL || il.implementation & refused || il.has_catch ||
        il.has_finally)
        return false;
    IlShape shape = il_shape(il.il, il.il_size);
    return !shape.has_loop && !shape.has_stackalloc && !shape.has_tail_call;
}

static const Method *call_target(const StaleBody *body, uint32_t index)
{
    const Instruction *call = &body->disasm->instructions[index];
    uint64_t address = call->target   ? call->target
                       : call->memory ? call->memory
                                      : body->addresses[index];
    const Process *process = body->code->process;
    const AddressName *name = profile_address_name(body->profile, process, address);
    if (name)
        return profile_method_by_id(body->profile, process, name->function_id);
    const CodeVersion *code =
        profile_code_at(body->profile, process, call->target, body->code->load_time);
    return code ? code->method : NULL;
}

/* A method that this block calls, and that the JIT inlines wherever it knows a call to be hot. */
static const Method *block_uninlined(const StaleBody *body, uint32_t block)
{
    const Block *found = &body->disasm->blocks[block];
    for (uint32_t i = found->first; i < found->first + found->count; i++) {
        const Method *callee =
            body->disasm->instructions[i].flow == FLOW_CALL ? call_target(body, i) : NULL;
        if (callee != body->code->method && method_is_inlinable(body->catalog, callee))
            return callee;
    }
    return NULL;
}

/* What the cold code does at one level: in one of its own loops, or else outside of them all. */
typedef struct {
    Pace pace;
    const Method *uninlined;
} Level;

static Level level_measure(const StaleBody *body, const Region *cold, bool in_own_loops)
{
    const Disasm *disasm = body->disasm;
    Level level = {0};
    uint64_t most = 0;
    for (uint32_t block = 0; block < disasm->block_count; block++) {
        uint32_t loop = disasm->blocks[block].loop;
        bool is_in_own_loop = loop != DISASM_NONE && cold->has[disasm->loops[loop].header];
        uint64_t samples = block_samples(body, block);
        if (!cold->has[block] || is_in_own_loop != in_own_loops || samples == 0)
            continue;
        pace_add(&level.pace, body, block);
        const Method *callee = samples > most ? block_uninlined(body, block) : NULL;
        if (callee) {
            level.uninlined = callee;
            most = samples;
        }
    }
    if ((double)most < LEAST_METHOD_SHARE * (double)level.pace.samples)
        level.uninlined = NULL;
    return level;
}

/* The path that the JIT expected in place of the cold code. */
typedef struct {
    uint32_t instructions; /* that it surely has; 0 if there is no such path */
    uint64_t samples;      /* with all its callees */
} Expected;

static Expected expected_measure(const StaleBody *body, uint32_t branch, uint32_t cold_entry)
{
    const Disasm *disasm = body->disasm;
    uint32_t next = disasm->blocks[branch].next;
    Expected expected = {0};
    g_autofree bool *after_cold = blocks_reached(disasm, cold_entry, branch);
    if (next == DISASM_NONE || after_cold[next])
        return expected;
    g_auto(Region) region = region_of(disasm, next);
    for (uint32_t block = 0; block < disasm->block_count; block++)
        if (region.has[block])
            expected.samples += block_samples(body, block) + body->blocks[LANDED_BELOW][block];
    for (; next != DISASM_NONE && region.has[next]; next = disasm->blocks[next].next)
        expected.instructions += disasm->blocks[next].count;
    return expected;
}

/* Whether the cold code runs at half the rate of the rest of its loop, and takes more of the time.
 */
static bool loop_is_split(const StaleBody *body, const Region *cold, Pace pace)
{
    const Disasm *disasm = body->disasm;
    uint32_t loop = disasm->blocks[cold->entry].loop;
    if (loop == DISASM_NONE || cold->has[disasm->loops[loop].header])
        return false;
    Pace rest = {0};
    for (uint32_t block = 0; block < disasm->block_count; block++)
        if (!cold->has[block] && disasm->blocks[block].loop == loop && block_samples(body, block))
            pace_add(&rest, body, block);
    return pace.samples >= rest.samples && 2 * pace_rate(pace) >= pace_rate(rest);
}

static Finding region_judge(const StaleBody *body, uint32_t branch, uint32_t entry)
{
    g_auto(Region) cold = region_of(body->disasm, entry);
    Expected expected = expected_measure(body, branch, entry);
    Level straight = level_measure(body, &cold, false), loops = level_measure(body, &cold, true);
    double idle = (double)expected.samples / STALE_MOST_EXPECTED;
    if (loops.uninlined && expected.instructions && idle <= (double)loops.pace.samples)
        return (Finding){entry, loops.pace.samples, expected.samples, loops.uninlined};
    Finding finding = {entry, straight.pace.samples, expected.samples, straight.uninlined};
    if (straight.uninlined && idle <= (double)finding.samples &&
        loop_is_split(body, &cold, straight.pace))
        return finding;
    double deserved = pace_rate(straight.pace) * expected.instructions;
    finding.samples = MIN(finding.samples, (uint64_t)deserved);
    bool is_outrun =
        expected.instructions >= LEAST_EXPECTED_INSTRUCTIONS && idle <= (double)finding.samples;
    return is_outrun ? finding : (Finding){0};
}

static bool block_returns(const Disasm *disasm, uint32_t block)
{
    const Block *found = &disasm->blocks[block];
    return found->edge_count == 0 && !found->throws;
}

/* By block: the last branch or switch that leaps over a return to reach it, or DISASM_NONE. A block
 * that is also fallen into, or that a guard misses into, has none. */
static uint32_t *leaps_find(const StaleBody *body)
{
    const Disasm *disasm = body->disasm;
    uint32_t *leaps = g_new(uint32_t, disasm->block_count);
    for (uint32_t block = 0; block < disasm->block_count; block++)
        leaps[block] = DISASM_NONE;
    for (uint32_t block = disasm->block_count, exit = DISASM_NONE; block-- > 0;) {
        const Block *from = &disasm->blocks[block];
        exit = block_returns(disasm, block) ? block : exit;
        Guard guard;
        for (uint32_t edge = 0; edge < from->edge_count && from->edge_count > 1; edge++) {
            uint32_t to = disasm->edges[from->first_edge + edge];
            if (to > exit && leaps[to] == DISASM_NONE && disasm->blocks[to - 1].next != to &&
                !(guard_recognise(disasm, body->addresses, block, &guard) &&
                  block_dispatches(disasm, body->addresses, to)))
                leaps[to] = block;
        }
    }
    return leaps;
}

static char *reason_write(const Finding *finding, uint32_t offset, uint64_t samples)
{
    g_autofree char *call =
        finding->uninlined ? g_strdup_printf(", with %s not inlined,", finding->uninlined->name)
                           : g_strdup("");
    return g_strdup_printf("The code at +0x%x was laid out as cold%s and is now hot: it takes "
                           "%" PRIu64 " of the method's %" PRIu64
                           " samples, and the expected path %" PRIu64 ".",
                           offset, call, finding->samples, samples, finding->expected_samples);
}

bool stale_cold_find(const StaleBody *body, StaleMethod *stale)
{
    const Disasm *disasm = body->disasm;
    /* OSR code is compiled while its method's profile is half made. */
    if (body->code->tier != TIER_1)
        return false;
    uint64_t samples = body->samples[LANDED_HERE] + body->samples[LANDED_IN_SMALL];
    double least = MAX(LEAST_METHOD_SHARE * (double)samples,
                       LEAST_WINDOW_SHARE * (double)body->window_samples);
    least = MAX(least, STALE_LEAST_SUSPECT_SAMPLES);
    g_autofree uint32_t *leaps = leaps_find(body);
    Finding worst = {0};
    uint64_t from_here_on = samples;
    for (uint32_t block = 0, examined = 0;
         block < disasm->block_count && examined < STALE_MOST_BRANCHES &&
         (double)from_here_on >= least;
         from_here_on -= block_samples(body, block++)) {
        if (leaps[block] == DISASM_NONE)
            continue;
        examined++;
        Finding finding = region_judge(body, leaps[block], block);
        if ((double)finding.samples >= least && finding.samples > worst.samples)
            worst = finding;
    }
    if (worst.samples == 0)
        return false;
    uint32_t offset = disasm->instructions[disasm->blocks[worst.entry].first].offset;
    *stale = (StaleMethod){.kind = STALE_COLD,
                           .offset = offset,
                           .uninlined = worst.uninlined,
                           .expected_samples = worst.expected_samples,
                           .fallback_samples = worst.samples,
                           .reason = reason_write(&worst, offset, samples)};
    return true;
}
