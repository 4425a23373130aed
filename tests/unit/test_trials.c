/* The survey and the live process, on a scripted runtime in virtual time. The linker sends the
 * lab's calls of each __wrap_ function here. */
#include "unit.h"

#include "host/clock.h"
#include "lab/live.h"
#include "lab/survey.h"
#include "profile/state.h"

#include <string.h>

#define VARIANT "knob:JitAlignLoops=0"
#define PGO_DATA "counts\n*** END PGO Data ***\n"

/* Its one method takes a sample and gives a timing every millisecond. That costs 9 in Tier0, 1 in
 * the default's code and 2 in a variant's. Times are milliseconds from the start; 0 is never. */
typedef struct {
    uint64_t optimised_at, recompiled_every, silent_at, ends_at;
    int status;
    bool ignores_swaps, refuses_variants, dies_of_variants, variants_leave_traces,
        writes_no_profile;
} Program;

static struct {
    Program program;
    uint64_t now_ns;
    guint starts;
    Lab lab;
    /* Of the latest process. */
    Run *run;
    Profile *profile;
    const Method *method;
    TargetExit exit;
    TargetListener listener;
    void *listener_data;
    char rule[64], compiled[64], pgo_path[4096];
    uint64_t swap_due_ns;
    double cost;
    bool traced;
} world;

static void code_add(Tier tier)
{
    static const uint8_t bodies[][2] = {{0xc3, 0xc3}, {0xf8, 0xc3}};
    CodeVersion *code = profile_add_code(world.profile, world.method, 0x1000, 2, world.now_ns);
    code->tier = tier;
    code->process = world.profile->processes->pdata[0];
    code->rejit_id = world.method->versions->len;
    code->bytes = bodies[world.traced];
    world.run->last_code_ns = world.now_ns;
    g_strlcpy(world.compiled, world.rule, sizeof world.compiled);
    world.cost = tier != TIER_1 ? 9 : *world.compiled ? 2 : 1;
    world.traced |= *world.compiled && world.program.variants_leave_traces;
}

static void process_end(int status)
{
    world.exit = (TargetExit){status, .start_ns = world.run->start_ns, .end_ns = world.now_ns};
    world.run->finished = true;
    if (!world.program.writes_no_profile && *world.pgo_path)
        assert_true(g_file_set_contents(world.pgo_path, PGO_DATA, -1, NULL));
    world.listener(NULL, &(TargetEvent){TARGET_DISCONNECTED, .pid = 1}, world.listener_data);
}

int __wrap_clock_gettime(G_GNUC_UNUSED clockid_t clock, struct timespec *time)
{
    *time = (struct timespec){world.now_ns / NS_PER_SECOND, world.now_ns % NS_PER_SECOND};
    return 0;
}

Run *__wrap_run_start(Subject *subject, const RunOptions *options, G_GNUC_UNUSED GError **error)
{
    static const uint8_t mvid[MVID_SIZE] = {1};
    world.run = g_memdup2(&(Run){subject, .recorder = options->recorder, .start_ns = world.now_ns},
                          sizeof(Run));
    timing_log_init(&world.run->timings);
    const char *path = g_environ_getenv((char **)options->launch.environment, "DOTNET_PGODataPath");
    g_strlcpy(world.pgo_path, path ? path : "", sizeof world.pgo_path);
    profile_free(world.profile);
    world.profile = profile_new();
    world.profile->frequency = 1000;
    profile_add_process(world.profile, 1, 0, "app");
    g_array_append_vals(world.profile->events, &(ProfileEvent){.name = "cpu-clock"}, 1);
    Method method = {.kind = CODE_MANAGED,
                     .name = "App.Work",
                     .signature = "()",
                     .instantiation = "",
                     .module = profile_intern_module(world.profile, "App.dll", mvid),
                     .token = 0x06000001};
    world.method = profile_intern_method(world.profile, &method);
    world.starts++;
    world.swap_due_ns = 0;
    world.traced = false;
    code_add(TIER_0_INSTRUMENTED);
    return world.run;
}

bool __wrap_run_step(Run *run, int wait_ms, G_GNUC_UNUSED GError **error)
{
    if (wait_ms == 0 || run->finished)
        return true;
    const Program *program = &world.program;
    world.now_ns += NS_PER_MS;
    uint64_t age = (world.now_ns - run->start_ns) / NS_PER_MS;
    Sample sample = {world.now_ns, .period = 1,
                     .code = world.method->versions->pdata[world.method->versions->len - 1]};
    g_array_append_val(world.profile->samples, sample);
    if (!program->silent_at || age < program->silent_at)
        timing_log_add(&run->timings, world.now_ns - NS_PER_MS, world.now_ns, world.cost);
    if (age == program->optimised_at || world.now_ns == world.swap_due_ns ||
        (program->recompiled_every && age % program->recompiled_every == 0))
        code_add(TIER_1);
    if (age == program->ends_at)
        process_end(program->status);
    else if (*world.compiled && program->dies_of_variants)
        process_end(134);
    return true;
}

void __wrap_run_stop(Run *run, G_GNUC_UNUSED double grace_s)
{
    run->finished = true;
}

const Profile *__wrap_recorder_profile(G_GNUC_UNUSED Recorder *recorder)
{
    return world.profile;
}

void __wrap_target_subscribe(G_GNUC_UNUSED Target *target, TargetListener listener, void *data)
{
    world.listener = listener;
    world.listener_data = data;
}

bool __wrap_target_send(G_GNUC_UNUSED Target *target, G_GNUC_UNUSED pid_t pid,
                        const Message *message)
{
    if (message->type == MESSAGE_EXIT && !world.run->finished)
        process_end(0);
    if (message->type == MESSAGE_REJIT && !world.program.ignores_swaps)
        world.swap_due_ns = world.now_ns + 15 * NS_PER_MS;
    return true;
}

const TargetExit *__wrap_target_exit(G_GNUC_UNUSED const Target *target)
{
    return world.run->finished ? &world.exit : NULL;
}

char *__wrap_target_output_tail(G_GNUC_UNUSED const Target *target)
{
    return g_strdup("last words");
}

bool __wrap_target_check_agent(G_GNUC_UNUSED const Target *target, G_GNUC_UNUSED GError **error)
{
    return true;
}

void __wrap_steering_rules_set(G_GNUC_UNUSED SteeringRules *rules,
                               G_GNUC_UNUSED const uint8_t *mvid, G_GNUC_UNUSED uint32_t token,
                               const Variant *variant)
{
    g_strlcpy(world.rule, variant_text(variant), sizeof world.rule);
}

const Compilation *__wrap_steering_compilation(G_GNUC_UNUSED const Steering *steering,
                                               G_GNUC_UNUSED uint32_t pid,
                                               G_GNUC_UNUSED uint64_t start)
{
    static Compilation compilation = {.variant = world.compiled, .why_not = "no such decision"};
    compilation.applied = !(*world.compiled && world.program.refuses_variants);
    return &compilation;
}

Steering *__wrap_steering_new(G_GNUC_UNUSED Target *target)
{
    return NULL;
}

const JitIdentity *__wrap_steering_jit(G_GNUC_UNUSED const Steering *steering,
                                       G_GNUC_UNUSED uint32_t pid)
{
    return NULL;
}

bool __wrap_steering_send(G_GNUC_UNUSED Steering *steering, G_GNUC_UNUSED uint32_t pid,
                          G_GNUC_UNUSED const SteeringRules *rules, G_GNUC_UNUSED GError **error)
{
    return true;
}

void __wrap_steering_forget(G_GNUC_UNUSED Steering *steering)
{
}

static int world_clear(G_GNUC_UNUSED void **state)
{
    preparation_free(world.lab.preparation);
    subject_free(world.lab.subject);
    scratch_free(world.lab.scratch);
    catalog_free(world.lab.catalog);
    profile_free(world.profile);
    memset(&world, 0, sizeof world);
    return 0;
}

/* Returns why it was skipped or failed, or NULL. */
static char *survey(Program program)
{
    world_clear(NULL);
    world.program = program;
    world.now_ns = NS_PER_SECOND;
    world.lab =
        (Lab){subject_new_command((const char *[]){"true", NULL}, "(.*)", BETTER_LOWER, NULL),
              {.budget = 40, .timeout = 5},
              scratch_new(NULL),
              catalog_new()};
    char *skipped = NULL;
    g_autoptr(GError) error = NULL;
    world.lab.preparation = survey_run(&world.lab, &skipped, &error);
    return error ? g_strdup(error->message) : skipped;
}

static uint64_t elapsed_ms(void)
{
    return world.now_ns / NS_PER_MS - 1000;
}

TEST(a_survey_ends_soon_after_the_code_has_settled)
{
    assert_null(survey((Program){.optimised_at = 800}));
    const Preparation *found = world.lab.preparation;
    assert_in_range(elapsed_ms(), 1200, 1400);
    assert_int_equal(lab_method(&world.lab, 0)->tier, TIER_1);
    assert_true(found->pace.steady && !found->pace.ends);
    assert_int_equal(found->pace.optimise_ns, 800 * NS_PER_MS);
    assert_int_equal(found->pace.value_ns, NS_PER_MS);
    assert_in_range(found->pace.warm_values, 800, 900);
    assert_int_equal(g_bytes_get_size(found->pgo_data), strlen(PGO_DATA));
    assert_int_equal(found->doubts->len, 0);
}

TEST(code_that_keeps_changing_is_taken_as_it_is)
{
    assert_null(survey((Program){.recompiled_every = 150}));
    assert_in_range(elapsed_ms(), 8000, 8200);
    assert_true(world.lab.preparation->pace.steady);
}

TEST(a_program_that_ends_is_known_to_and_a_missing_profile_is_doubted)
{
    assert_null(survey((Program){.optimised_at = 100, .ends_at = 400, .writes_no_profile = true}));
    const Preparation *found = world.lab.preparation;
    assert_true(found->pace.steady && found->pace.ends);
    assert_in_range(found->pace.warm_values, 100, 200);
    assert_non_null(strstr(found->doubts->items[0].text, "did not write its PGO profile"));
}

TEST(a_survey_says_why_it_found_nothing)
{
    const struct {
        Program program;
        const char *words;
    } cases[] = {
        {{0}, "no optimised method"},
        {{.silent_at = 1}, "matched no line"},
        {{.optimised_at = 100, .silent_at = 3}, "seems to hang"},
        {{.ends_at = 50, .status = 3}, "status 3. Its output ended with:\nlast words"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *why = survey(cases[i].program);
        if (!why || !strstr(why, cases[i].words) || world.lab.preparation)
            fail_msg("no '%s' in: %s", cases[i].words, why);
    }
}

static Live *live_of(Program program)
{
    assert_null(survey((Program){.optimised_at = 100}));
    world.program = program;
    world.starts = 0;
    return live_new(&world.lab);
}

static Measurement slice(Live *live, const char *text)
{
    g_autoptr(Variant) variant = *text ? variant_parse(text, NULL) : variant_new();
    Measurement result;
    assert_true(live_try(live, (const Variant *[]){variant}, NULL, &result, NULL));
    return result;
}

TEST(each_slice_is_of_its_own_code_whenever_the_program_ends)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t ends_at = 0; ends_at < 400; ends_at += ends_at ? 7 : 200) {
        Live *live = live_of((Program){.optimised_at = 50, .ends_at = ends_at});
        for (int i = 0; i < 20; i++) {
            bool varied = g_rand_boolean(random);
            Measurement result = slice(live, varied ? VARIANT : "");
            assert_true(result.outcome == OUTCOME_OK && result.cost == (varied ? 2 : 1));
        }
        assert_null(live_obstacle(live, 0));
        assert_int_equal(world.starts > 1, ends_at > 0);
        live_free(live);
    }
}

TEST(a_variant_that_goes_wrong_is_blamed_and_the_default_goes_on)
{
    Live *live = live_of((Program){.optimised_at = 50, .refuses_variants = true});
    assert_string_equal(slice(live, VARIANT).detail, "no such decision");
    assert_true(slice(live, "").cost == 1 && world.starts == 1);
    world.program = (Program){.optimised_at = 50, .dies_of_variants = true};
    assert_int_equal(slice(live, VARIANT).outcome, OUTCOME_CRASHED);
    assert_true(slice(live, "").cost == 1 && world.starts == 2);
    world.program = (Program){.silent_at = 1};
    assert_int_equal(slice(live, VARIANT).outcome, OUTCOME_HUNG);
    assert_null(live_obstacle(live, 0));
    live_free(live);
}

TEST(a_variant_that_kills_the_program_later_is_not_the_next_one_s_fault)
{
    Live *live = live_of((Program){.optimised_at = 50});
    slice(live, VARIANT);
    world.program.dies_of_variants = true;
    assert_true(slice(live, "").cost == 1 && world.starts == 2);
    live_free(live);
}

TEST(a_process_whose_default_code_has_changed_is_replaced)
{
    Live *live = live_of((Program){.optimised_at = 50, .variants_leave_traces = true});
    slice(live, VARIANT);
    assert_true(slice(live, "").cost == 1 && world.starts == 2);
    assert_non_null(strstr(lab_method(&world.lab, 0)->doubts->items[0].text, "code changed"));
    live_free(live);
}

TEST(where_swapping_cannot_work_the_cause_is_named)
{
    const struct {
        Program program;
        const char *words;
    } cases[] = {
        {{.optimised_at = 50, .ignores_swaps = true}, "not recompiled on request"},
        {{.optimised_at = 50, .ends_at = 60}, "ends too soon"},
        {{.ends_at = 10, .status = 1}, "fails with the settings"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Live *live = live_of(cases[i].program);
        slice(live, VARIANT);
        assert_non_null(strstr(live_obstacle(live, 0), cases[i].words));
        live_free(live);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_survey_ends_soon_after_the_code_has_settled),
        cmocka_unit_test(code_that_keeps_changing_is_taken_as_it_is),
        cmocka_unit_test(a_program_that_ends_is_known_to_and_a_missing_profile_is_doubted),
        cmocka_unit_test(a_survey_says_why_it_found_nothing),
        cmocka_unit_test(each_slice_is_of_its_own_code_whenever_the_program_ends),
        cmocka_unit_test(a_variant_that_goes_wrong_is_blamed_and_the_default_goes_on),
        cmocka_unit_test(a_variant_that_kills_the_program_later_is_not_the_next_one_s_fault),
        cmocka_unit_test(a_process_whose_default_code_has_changed_is_replaced),
        cmocka_unit_test(where_swapping_cannot_work_the_cause_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, world_clear);
}
