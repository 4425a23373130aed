/* Phases and stale methods in made-up profiles, where each sample's origin is known. */
#include "unit.h"

#include <math.h>
#include <string.h>

#include "host/clock.h"
#include "listing/stale.h"
#include "pgo/phases.h"
#include "profile/state.h"

/* A loop that the JIT cloned: a guard in front picks the fast copy, and the other keeps its own. */
static const uint8_t CLONED_LOOP[] = {
    /* 00 */ 0x48, 0xb8, 0x70, 0x73, 0xd2, 0xc6, 0x0a, 0x7f, 0, 0, /* mov rax, TYPE */
    /* 0a */ 0x48, 0x39, 0x03,                                     /* cmp [rbx], rax */
    /* 0d */ 0x75, 0x08,                                           /* jne 17 */
    /* 0f */ 0x83, 0xc1, 0x03,                                     /* add ecx, 3 */
    /* 12 */ 0xff, 0xcf,                                           /* dec edi */
    /* 14 */ 0x75, 0xf9,                                           /* jne 0f */
    /* 16 */ 0xc3,                                                 /* ret */
    /* 17 */ 0x48, 0xb8, 0x70, 0x73, 0xd2, 0xc6, 0x0a, 0x7f, 0, 0, /* mov rax, TYPE */
    /* 21 */ 0x48, 0x39, 0x03,                                     /* cmp [rbx], rax */
    /* 24 */ 0x75, 0x09,                                           /* jne 2f */
    /* 26 */ 0x83, 0xc1, 0x03,                                     /* add ecx, 3 */
    /* 29 */ 0xff, 0xcf,                                           /* dec edi */
    /* 2b */ 0x75, 0xea,                                           /* jne 17 */
    /* 2d */ 0xeb, 0xe7,                                           /* jmp 16 */
    /* 2f */ 0xff, 0x53, 0x18,                                     /* call [rbx+0x18] */
    /* 32 */ 0xeb, 0xf5,                                           /* jmp 29 */
};
enum {
    FAST_LOOP = 0x0f,
    INNER_GUARD = 0x21,
    INNER_HIT = 0x26,
    SLOW_LOOP = 0x29,
    CALL = 0x2f,
    FALLBACK = 0x32
};

typedef struct {
    Profile *profile;
    GRand *random;
} Scene;

/* Where a part of a stretch's samples fall. */
typedef struct {
    const CodeVersion *code;
    uint32_t offset;
    double share;
} Spot;

static Scene scene_new(guint32 seed)
{
    Scene scene = {profile_new(), g_rand_new_with_seed(seed)};
    g_array_append_vals(scene.profile->events, &(ProfileEvent){"cpu-clock", true}, 1);
    scene.profile->start_time = scene.profile->end_time = NS_PER_SECOND;
    profile_add_process(scene.profile, 1, 0, "test");
    return scene;
}

static void scene_clear(Scene *scene)
{
    profile_free(scene->profile);
    g_rand_free(scene->random);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

/* Compiled at this moment of the scene. */
static CodeVersion *scene_compile(Scene *scene, const char *name, Tier tier)
{
    Profile *profile = scene->profile;
    Method pattern = {.kind = CODE_MANAGED, .name = name, .signature = "", .instantiation = ""};
    CodeVersion *code = profile_add_code(profile, profile_intern_method(profile, &pattern),
                                         0x10000 + 0x100 * profile->code_versions->len,
                                         sizeof CLONED_LOOP, profile->end_time);
    code->process = profile->processes->pdata[0];
    code->tier = tier;
    code->bytes = CLONED_LOOP;
    return code;
}

/* A sample a millisecond. The shares add up to 1. */
static void scene_run(Scene *scene, int samples, const Spot *spots)
{
    for (int i = 0; i < samples; i++) {
        const Spot *spot = spots;
        for (double draw = g_rand_double(scene->random); draw > spot->share && spot[1].code; spot++)
            draw -= spot->share;
        Sample sample = {scene->profile->end_time, spot->code->start + spot->offset, 1, spot->code};
        g_array_append_val(scene->profile->samples, sample);
        scene->profile->end_time += NS_PER_MS;
    }
}
#define RUN(scene, samples, ...) scene_run(&(scene), samples, (const Spot[]){__VA_ARGS__, {0}})

static Phases *scene_phases(const Scene *scene)
{
    return phases_find(scene->profile, &(SampleFilter){0});
}

static const Phase *phase_at(const Phases *phases, guint index)
{
    return &g_array_index(phases->phases, Phase, index);
}

static guint stale_count(const Scene *scene)
{
    g_autoptr(GArray) stale = stale_find(scene->profile, NULL);
    return stale->len;
}

static void need_disassembler(void)
{
#ifndef __x86_64__
    skip();
#endif
}

TEST(a_guard_whose_hits_stop_is_stale_though_no_method_changes)
{
    need_disassembler();
    for (guint32 seed = 0; seed < 10; seed++) {
        g_auto(Scene) scene = scene_new(seed);
        RUN(scene, 200, {scene_compile(&scene, "Loop", TIER_0), 0, 1});
        const CodeVersion *loop = scene_compile(&scene, "Loop", TIER_1);
        RUN(scene, 800, {loop, FAST_LOOP, 1});
        RUN(scene, 2000, {loop, SLOW_LOOP, 0.7}, {loop, FALLBACK, 0.3});

        g_autoptr(Phases) phases = scene_phases(&scene);
        assert_int_equal(phases->phases->len, 2);
        assert_true(fabs(phase_at(phases, 1)->start_s - 1) < 0.03);
        assert_int_equal(g_array_index(phase_at(phases, 1)->methods, PhaseMethod, 0).optimised_in,
                         0);
        assert_int_equal(phases->stale->len, 1);
        const PhaseStale *stale = &g_array_index(phases->stale, PhaseStale, 0);
        assert_int_equal(stale->phase, 1);
        assert_int_equal(stale->offset, INNER_GUARD);
        assert_non_null(strstr(stale->reason, "optimised at 200 ms, in phase 1"));
    }
}

TEST(a_busy_fallback_is_not_stale_while_hits_go_on)
{
    need_disassembler();
    const uint32_t hits[] = {FAST_LOOP, INNER_HIT};
    for (size_t i = 0; i < G_N_ELEMENTS(hits); i++) {
        g_auto(Scene) scene = scene_new(1);
        const CodeVersion *loop = scene_compile(&scene, "Loop", TIER_1);
        RUN(scene, 1000, {loop, hits[i], 0.05}, {loop, SLOW_LOOP, 0.35}, {loop, FALLBACK, 0.6});
        assert_int_equal(stale_count(&scene), 0);
    }
}

TEST(a_slow_clone_counts_whole_where_its_call_has_few_samples)
{
    need_disassembler();
    const struct {
        double fast, inner_hit, call;
        guint stale;
    } cases[] = {{0, 0, 0.01, 1}, {0.05, 0, 0.01, 0}, {0, 0.01, 0.01, 0}, {0, 0, 0, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Scene) scene = scene_new(3);
        const CodeVersion *loop = scene_compile(&scene, "Loop", TIER_1);
        RUN(scene, 1000, {loop, FAST_LOOP, cases[i].fast}, {loop, INNER_HIT, cases[i].inner_hit},
            {loop, FALLBACK, cases[i].call}, {loop, SLOW_LOOP, 1});
        assert_int_equal(stale_count(&scene), cases[i].stale);
    }
}

TEST(a_guard_with_too_few_samples_is_a_doubt_until_more_come)
{
    need_disassembler();
    uint8_t uncloned[sizeof CLONED_LOOP];
    memcpy(uncloned, CLONED_LOOP, sizeof uncloned);
    uncloned[2]++; /* The guard in front is now for another type. */
    g_auto(Scene) scene = scene_new(4);
    CodeVersion *loop = scene_compile(&scene, "Loop", TIER_1);
    loop->bytes = uncloned;
    for (guint enough = 0; enough <= 1; enough++) {
        RUN(scene, enough ? 4000 : 1000, {loop, FALLBACK, 0.02}, {loop, SLOW_LOOP, 1});
        g_autoptr(Phases) phases = scene_phases(&scene);
        assert_int_equal(phases->stale->len, enough);
        assert_int_equal(phases->doubts->len, !enough);
    }
}

TEST(staleness_needs_a_profile_a_dispatched_call_and_enough_samples)
{
    need_disassembler();
    uint8_t no_call[sizeof CLONED_LOOP];
    memcpy(no_call, CLONED_LOOP, sizeof no_call);
    memcpy(no_call + CALL, (uint8_t[]){0x83, 0xc1, 0x05}, 3);
    const struct {
        Tier tier;
        const uint8_t *bytes;
        int samples;
        guint stale;
    } cases[] = {{TIER_1, CLONED_LOOP, 100, 1},
                 {TIER_OSR, CLONED_LOOP, 100, 1},
                 {TIER_FULL_OPTS, CLONED_LOOP, 100, 0},
                 {TIER_1, no_call, 100, 0},
                 {TIER_1, NULL, 100, 0},
                 {TIER_1, CLONED_LOOP, 30, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Scene) scene = scene_new(2);
        CodeVersion *loop = scene_compile(&scene, "Loop", cases[i].tier);
        loop->bytes = cases[i].bytes;
        RUN(scene, cases[i].samples, {loop, FALLBACK, 1});
        assert_int_equal(stale_count(&scene), cases[i].stale);
    }
}

TEST(tiering_inlining_and_mild_swings_are_one_phase)
{
    for (guint32 seed = 0; seed < 20; seed++) {
        g_auto(Scene) scene = scene_new(seed);
        const CodeVersion *cold = scene_compile(&scene, "Loop", TIER_0);
        const CodeVersion *callee = scene_compile(&scene, "Callee", TIER_0);
        const CodeVersion *other = scene_compile(&scene, "Other", TIER_1);
        RUN(scene, 600, {cold, 0, 0.1}, {callee, 0, 0.8}, {other, 0, 0.1});
        CodeVersion *loop = scene_compile(&scene, "Loop", TIER_1);
        const CodeInline inlines[] = {{loop->method}, {callee->method}};
        loop->inlines = inlines;
        loop->inline_count = G_N_ELEMENTS(inlines);
        RUN(scene, 1000, {loop, FAST_LOOP, 0.8}, {other, 0, 0.2});
        CodeVersion *tiny = scene_compile(&scene, "Tiny", TIER_1);
        tiny->size = 4;
        RUN(scene, 1000, {loop, FAST_LOOP, 0.3}, {other, 0, 0.45}, {tiny, 0, 0.25});
        g_autoptr(Phases) phases = scene_phases(&scene);
        assert_int_equal(phases->phases->len, 1);
        assert_int_equal(phases->stale->len, 0);
    }
}

TEST(a_wide_profile_splits_only_where_its_work_changes)
{
    enum {
        METHODS = 300
    };
    g_auto(Scene) scene = scene_new(3);
    Spot serving[METHODS + 1] = {0}, syncing[METHODS + 1] = {0};
    for (int i = 0; i < METHODS; i++) {
        g_autofree char *name = g_strdup_printf("M%d", i);
        serving[i] = (Spot){scene_compile(&scene, name, TIER_1), 0, 1 / (6.28 * (i + 1))};
        syncing[METHODS - 1 - i] = serving[i];
    }
    for (int i = 0; i < METHODS; i++)
        syncing[i].share = serving[i].share;
    scene_run(&scene, 9000, serving);
    scene_run(&scene, 2000, syncing);
    scene_run(&scene, 9000, serving);
    g_autoptr(Phases) phases = scene_phases(&scene);
    assert_int_equal(phases->phases->len, 3);
    assert_true(fabs(phase_at(phases, 1)->start_s - 9) < 0.03 &&
                fabs(phase_at(phases, 1)->end_s - 11) < 0.03);
    assert_int_equal(phase_at(phases, 1)->resembles, PHASE_NONE);
    assert_int_equal(phase_at(phases, 2)->resembles, 0);

    SampleFilter window = {.from = 2 * NS_PER_SECOND, .to = 9 * NS_PER_SECOND};
    g_autoptr(Phases) part = phases_find(scene.profile, &window);
    assert_int_equal(part->phases->len, 1);
    assert_true(phase_at(part, 0)->start_s == 1 && phase_at(part, 0)->end_s == 8);
    assert_true(g_array_index(phase_at(part, 0)->methods, PhaseMethod, 0).predates);
}

TEST(an_empty_recording_is_one_phase_with_a_doubt)
{
    g_auto(Scene) scene = scene_new(4);
    g_autoptr(Phases) phases = scene_phases(&scene);
    assert_int_equal(phases->phases->len, 1);
    assert_non_null(strstr(phases->doubts->items[0].text, "Only 0 samples"));
}

TEST(nothing_is_stale_in_a_program_that_runs_without_pgo)
{
    need_disassembler();
    g_auto(Scene) scene = scene_new(5);
    RUN(scene, 10, {scene_compile(&scene, "Main", TIER_0), 0, 1});
    scene_compile(&scene, "Loop", TIER_0);
    const CodeVersion *loop = scene_compile(&scene, "Loop", TIER_1);
    RUN(scene, 500, {loop, FALLBACK, 1});
    assert_int_equal(stale_count(&scene), 0);
    scene_compile(&scene, "Main", TIER_0_INSTRUMENTED);
    assert_int_equal(stale_count(&scene), 1);
}

TEST(a_phase_begins_with_the_warm_up_of_its_tiny_callee)
{
    need_disassembler();
    for (guint32 seed = 0; seed < 10; seed++) {
        g_auto(Scene) scene = scene_new(seed);
        const CodeVersion *loop = scene_compile(&scene, "Loop", TIER_1);
        RUN(scene, 1000, {loop, FAST_LOOP, 1});
        RUN(scene, 600, {scene_compile(&scene, "Tiny", TIER_0), 0, 0.9}, {loop, SLOW_LOOP, 0.1});
        scene_compile(&scene, "Tiny", TIER_1)->size = 4;
        RUN(scene, 1400, {loop, SLOW_LOOP, 0.3}, {loop, FALLBACK, 0.7});
        g_autoptr(Phases) phases = scene_phases(&scene);
        assert_int_equal(phases->phases->len, 2);
        assert_true(fabs(phase_at(phases, 1)->start_s - 1) < 0.03);
    }
}

static guint stale_count_by_callee(double callee_share, double hit_share)
{
    static const uint8_t returns[] = {0xc3};
    g_auto(Scene) scene = scene_new(1);
    const CodeVersion *loop = scene_compile(&scene, "Loop", TIER_1);
    CodeVersion *callee = scene_compile(&scene, "Callee", TIER_1);
    callee->bytes = returns;
    callee->size = sizeof returns;
    RUN(scene, 1000, {callee, 0, callee_share}, {loop, INNER_HIT, hit_share}, {loop, SLOW_LOOP, 1});
    g_array_append_vals(scene.profile->frames, &(Frame){loop->start + FALLBACK, loop}, 1);
    for (guint i = 0; i < scene.profile->samples->len; i++) {
        Sample *sample = &g_array_index(scene.profile->samples, Sample, i);
        sample->frame_count = sample->code == callee;
    }
    return stale_count(&scene);
}

TEST(a_tiny_callee_with_nearly_all_of_the_time_stands_for_its_fallback)
{
    assert_int_equal(stale_count_by_callee(0.88, 0), 1);
    assert_int_equal(stale_count_by_callee(0.6, 0), 0);
    assert_int_equal(stale_count_by_callee(0.88, 0.01), 0);
}

TEST(samples_that_slip_past_a_fallback_are_no_new_phase)
{
    need_disassembler();
    for (guint32 seed = 0; seed < 10; seed++) {
        g_auto(Scene) scene = scene_new(seed);
        const CodeVersion *loop = scene_compile(&scene, "Loop", TIER_1);
        CodeVersion *tiny = scene_compile(&scene, "Tiny", TIER_1);
        tiny->size = 4;
        RUN(scene, 1000, {loop, FAST_LOOP, 1});
        RUN(scene, 1000, {loop, SLOW_LOOP, 0.4}, {loop, FALLBACK, 0.2}, {tiny, 0, 0.4});
        RUN(scene, 1000, {loop, SLOW_LOOP, 0.68}, {loop, FALLBACK, 0.02}, {tiny, 0, 0.3});
        g_autoptr(Phases) phases = scene_phases(&scene);
        assert_int_equal(phases->phases->len, 2);
        assert_true(fabs(phase_at(phases, 1)->start_s - 1) < 0.03);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_guard_whose_hits_stop_is_stale_though_no_method_changes),
        cmocka_unit_test(a_busy_fallback_is_not_stale_while_hits_go_on),
        cmocka_unit_test(a_slow_clone_counts_whole_where_its_call_has_few_samples),
        cmocka_unit_test(a_guard_with_too_few_samples_is_a_doubt_until_more_come),
        cmocka_unit_test(staleness_needs_a_profile_a_dispatched_call_and_enough_samples),
        cmocka_unit_test(tiering_inlining_and_mild_swings_are_one_phase),
        cmocka_unit_test(a_wide_profile_splits_only_where_its_work_changes),
        cmocka_unit_test(an_empty_recording_is_one_phase_with_a_doubt),
        cmocka_unit_test(a_tiny_callee_with_nearly_all_of_the_time_stands_for_its_fallback),
        cmocka_unit_test(samples_that_slip_past_a_fallback_are_no_new_phase),
        cmocka_unit_test(nothing_is_stale_in_a_program_that_runs_without_pgo),
        cmocka_unit_test(a_phase_begins_with_the_warm_up_of_its_tiny_callee),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
