#include "profile/cause.h"
#include "record/unwinder.h"
#include "scripted_recording.h"
#include "unit.h"

#define BYTES(text) ((CodeBytes){(const uint8_t *)(text), sizeof(text) - 1, 0x1000})

/* push rbp; push rbx; sub rsp, 8; lea rbp, [rsp+16]; call; add rsp, 8; pop rbx; pop rbp; ret */
#define FRAMED                                                                                     \
    "\x55\x53\x48\x83\xec\x08\x48\x8d\x6c\x24\x10\xe8\0\0\0\0\x48\x83\xc4\x08\x5b\x5d\xc3"
/* push r15; sub rsp, 16; call; add rsp, 16; pop r15; jmp [cell] */
#define FRAMELESS "\x41\x57\x48\x83\xec\x10\xe8\0\0\0\0\x48\x83\xc4\x10\x41\x5f\xff\x25\0\0\0\0"
/* mov rax, [rbp]; push rax; sub rsp, 16; mov [rsp+48], r15; lea rbp, [rsp+16]; call; nop */
#define OSR                                                                                        \
    "\x48\x8b\x45\0\x50\x48\x83\xec\x10\x4c\x89\x7c\x24\x30\x48\x8d\x6c\x24\x10\xe8\0\0\0\0\x90"

/* Where the bodies are, and where their calls return to. */
enum {
    OUTER = 0x10000,
    MIDDLE = 0x20000,
    SMALL = 0x30000,
    INNER = 0x40000,
    LOOP = 0x50000,
    FRAMED_RETURN = 16,
    FRAMELESS_RETURN = 11,
    OSR_RETURN = 24,
    STACK = 0x700000,
};

static void need_frames(void)
{
    if (!FRAME_PERF_REGISTERS)
        skip(); /* not x86-64 */
}

static void assert_top(CodeBytes code, uint32_t offset, uint32_t top)
{
    need_frames();
    FrameRule rule = frame_rule(code, offset, true);
    assert_int_equal(rule.kind, top ? FRAME_FROM_STACK_POINTER : FRAME_CHAINED);
    assert_int_equal(rule.top, top);
}

TEST(each_instruction_of_a_prolog_and_an_epilog_has_its_rule)
{
    const uint32_t framed[][2] = {{0, 8}, {1, 16}, {2, 24}, {6, 32}, {11, 0}, {21, 0}, {22, 8}};
    for (size_t i = 0; i < G_N_ELEMENTS(framed); i++)
        assert_top(BYTES(FRAMED), framed[i][0], framed[i][1]);
    const uint32_t frameless[][2] = {{0, 8}, {2, 16}, {6, 32}, {11, 32}, {15, 16}, {17, 8}};
    for (size_t i = 0; i < G_N_ELEMENTS(frameless); i++)
        assert_top(BYTES(FRAMELESS), frameless[i][0], frameless[i][1]);
    assert_top(BYTES(OSR), 9, 0);
    /* push rbx; lea r11, [rsp-0x8000]; call the probe; mov rsp, r11; nop */
    CodeBytes large = BYTES("\x53\x4c\x8d\x9c\x24\0\x80\xff\xff\xe8\0\0\0\0\x49\x8b\xe3\x90");
    assert_top(large, 14, 16);
    assert_top(large, 17, 0x8010);
}

TEST(a_call_gives_its_target_unless_that_is_computed)
{
    need_frames();
    assert_int_equal(frame_call_target(BYTES("\xe8\x10\0\0\0"), 5), 0x1015);
    assert_int_equal(frame_call_target(BYTES("\xff\x15\xf0\xff\xff\xff"), 6), 0xff6);
    assert_int_equal(frame_call_target(BYTES("\x48\xb8\x34\x12\0\0\0\0\0\0\x90\xff\xd0"), 13),
                     0x1234);
    assert_int_equal(frame_call_target(BYTES("\xff\x50\x20"), 3), 0);
    assert_true(frame_follows_call(BYTES("\xff\x50\x20"), 3));
    assert_false(frame_follows_call(BYTES("\xff\x50\x20"), 2));
}

typedef struct {
    Profile *profile;
    Symbolizer *symbolizer;
    CodeMap *map;
    Unwinder *unwinder;
} Scene;

static void scene_add(const Scene *scene, uint64_t address, CodeBytes code, Tier tier)
{
    Message message = {MESSAGE_CODE, 1,
                       .code = {address, 0, address, code.size, tier, code.size, code.bytes}};
    code_map_take(scene->map, &(Record){RECORD_AGENT, SCRIPTED_PID, .agent = &message});
}

static Scene scene_make(void)
{
    need_frames();
    Scene scene = {profile_new()};
    scene.symbolizer = symbolizer_new(scene.profile, (RecordSink){0});
    scene.map = code_map_new(scene.symbolizer);
    scene.unwinder = unwinder_new(scene.map);
    scene_add(&scene, OUTER, BYTES(FRAMED), TIER_1);
    scene_add(&scene, MIDDLE, BYTES(FRAMED), TIER_1);
    scene_add(&scene, INNER, BYTES(FRAMED), TIER_1);
    scene_add(&scene, SMALL, BYTES(FRAMELESS), TIER_1);
    scene_add(&scene, LOOP, BYTES(OSR), TIER_OSR);
    return scene;
}

static void scene_clear(Scene *scene)
{
    unwinder_free(scene->unwinder);
    code_map_free(scene->map);
    symbolizer_free(scene->symbolizer);
    profile_free(scene->profile);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

/* A sample in INNER's body, whose link is the stack's third word. */
static uint16_t scene_walk(const Scene *scene, const uint64_t *stack, uint32_t words,
                           const uint64_t *chain, uint16_t links, uint64_t *frames)
{
    StackCopy copy = {STACK, STACK + 16, 0, words * 8, (const uint8_t *)stack};
    Record record = {
        RECORD_SAMPLE, SCRIPTED_PID, 2,
        .sample = {.address = INNER + 11, .frame_count = links, .frames = chain, .copy = &copy}};
    return unwinder_walk(scene->unwinder, profile_process_at(scene->profile, SCRIPTED_PID, 2),
                         &record, true, frames);
}

TEST(a_gap_beyond_the_copy_is_filled_only_while_all_samples_agree)
{
    g_auto(Scene) scene = scene_make();
    uint64_t frames[RECORD_MAX_FRAMES];
    uint64_t stack[] = {0, 0, STACK + 80, SMALL + FRAMELESS_RETURN,
                        0, 0, 0,          MIDDLE + FRAMED_RETURN};
    const uint64_t chain[] = {SMALL + FRAMELESS_RETURN, OUTER + FRAMED_RETURN};
    assert_int_equal(scene_walk(&scene, stack, 4, chain, 2, frames), 2);
    for (uint32_t words = 8; words >= 4; words -= 4) {
        assert_int_equal(scene_walk(&scene, stack, words, chain, 2, frames), 3);
        assert_int_equal(frames[1], MIDDLE + FRAMED_RETURN);
    }
    stack[7] = INNER + FRAMED_RETURN;
    assert_int_equal(scene_walk(&scene, stack, 8, chain, 2, frames), 3);
    assert_int_equal(scene_walk(&scene, stack, 4, chain, 2, frames), 2);
}

TEST(a_leaf_with_a_frame_larger_than_the_copy_learns_its_caller_as_it_begins)
{
    g_auto(Scene) scene = scene_make();
    uint64_t frames[RECORD_MAX_FRAMES];
    const uint64_t stack[] = {MIDDLE + FRAMED_RETURN}, chain[] = {OUTER + FRAMED_RETURN};
    StackCopy copy = {STACK, STACK + 64, 0, sizeof stack, (const uint8_t *)stack};
    const ProcessState *process = profile_process_at(scene.profile, SCRIPTED_PID, 2);
    for (uint64_t address = SMALL; address <= SMALL + 6; address += 6) {
        Record record = {
            RECORD_SAMPLE, SCRIPTED_PID, 2,
            .sample = {.address = address, .frame_count = 1, .frames = chain, .copy = &copy}};
        assert_int_equal(unwinder_walk(scene.unwinder, process, &record, true, frames), 2);
        assert_int_equal(frames[0], MIDDLE + FRAMED_RETURN);
    }
}

TEST(osr_code_returns_past_the_frame_that_it_took_over)
{
    g_auto(Scene) scene = scene_make();
    uint64_t frames[RECORD_MAX_FRAMES];
    const uint64_t link = STACK + 200, rubbish = 0x1234;
    const uint64_t stack[] = {0,
                              0,
                              STACK + 48,
                              LOOP + OSR_RETURN,
                              0,
                              0,
                              link,
                              rubbish,
                              link,
                              INNER + FRAMED_RETURN, /* stale, among the locals */
                              0,
                              link,
                              MIDDLE + FRAMED_RETURN};
    const uint64_t chain[] = {LOOP + OSR_RETURN, rubbish, OUTER + FRAMED_RETURN};
    const uint64_t expected[] = {LOOP + OSR_RETURN, MIDDLE + FRAMED_RETURN, OUTER + FRAMED_RETURN};
    assert_int_equal(scene_walk(&scene, stack, G_N_ELEMENTS(stack), chain, 3, frames), 3);
    assert_memory_equal(frames, expected, sizeof expected);
}

TEST(any_stack_and_any_code_give_a_walk_that_ends)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(Scene) scene = scene_make();
    const uint64_t places[] = {STACK, STACK, OUTER, SMALL, LOOP, 0, UINT64_MAX - 31};
    for (int round = 0; round < 3000; round++) {
        uint64_t words[24], frames[RECORD_MAX_FRAMES];
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
            uint64_t place = places[g_rand_int_range(random, 0, G_N_ELEMENTS(places))];
            words[i] = place + (place == STACK ? 8U : 1U) * (g_rand_int(random) % 26);
        }
        assert_in_range(scene_walk(&scene, words, 20, words + 20, 4, frames), 1, RECORD_MAX_FRAMES);

        uint32_t size = 1 + g_rand_int(random) % 24;
        g_autofree uint8_t *bytes = g_malloc(size);
        for (uint32_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)(FRAMED FRAMELESS
                                     OSR)[(i + (uint32_t)round + !(g_rand_int(random) % 9)) % 70];
        for (uint32_t offset = 0; offset <= size + 1; offset++) {
            frame_rule((CodeBytes){bytes, size}, offset, true);
            if (frame_call_target((CodeBytes){bytes, size, 0x1000}, offset))
                assert_true(frame_follows_call((CodeBytes){bytes, size}, offset));
        }
    }
}

/* Each is a method that keeps a frame, the sample's own first. */
static SampleCause cause_of(const char *const *names, const char **site)
{
    WRITER_AUTO(out);
    scripted_open(&out, true);
    uint64_t addresses[8];
    uint16_t count = 0;
    for (; names[count]; count++) {
        scripted_method(&out, count + 1U, names[count], "()");
        scripted_code(&out, 1500, count + 1U, TIER_1, 0x1000 * (count + 1U));
        addresses[count] = 0x1000 * (count + 1U) + 0x10;
    }
    scripted_record(&out, (Record){RECORD_SAMPLE, SCRIPTED_PID, 2000,
                                   .sample = {SCRIPTED_TID, 0, addresses[0], 1, 0,
                                              (uint16_t)(count - 1), addresses + 1, true}});
    g_autoptr(Profile) profile = scripted_load(&out);
    SampleCause cause = sample_cause(profile, profile_sample(profile, 0));
    *site = cause.site ? names[cause.depth + 1] : "";
    return cause;
}

TEST(the_outermost_helper_is_the_cause)
{
    const struct {
        const char *names[5];
        CodeRole role;
        const char *site;
    } cases[] = {
        {{"App.Run", "App.Main"}, ROLE_NONE, ""},
        {{"System.Runtime.CompilerServices.CastCache.TryGet",
          "System.Runtime.CompilerServices.CastHelpers.StelemRef_Helper", "App.Run"},
         ROLE_ARRAY_STORE,
         "App.Run"},
        {{"System.Span<int>.Fill", "System.Runtime.EH.DispatchEx", "App.Run", "App.Main"},
         ROLE_EXCEPTION,
         "App.Run"},
        {{"App..cctor", "System.Runtime.CompilerServices.InitHelpers.InitClassSlow", "App.Run"},
         ROLE_NONE,
         ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *site;
        assert_int_equal(cause_of(cases[i].names, &site).role, cases[i].role);
        assert_string_equal(site, cases[i].site);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instruction_of_a_prolog_and_an_epilog_has_its_rule),
        cmocka_unit_test(a_call_gives_its_target_unless_that_is_computed),
        cmocka_unit_test(a_gap_beyond_the_copy_is_filled_only_while_all_samples_agree),
        cmocka_unit_test(a_leaf_with_a_frame_larger_than_the_copy_learns_its_caller_as_it_begins),
        cmocka_unit_test(osr_code_returns_past_the_frame_that_it_took_over),
        cmocka_unit_test(any_stack_and_any_code_give_a_walk_that_ends),
        cmocka_unit_test(the_outermost_helper_is_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
