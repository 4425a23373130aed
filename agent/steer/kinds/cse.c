/* The hooks on the CSE heuristic. They are proved twice: the tables' shape before they are patched,
 * and each candidate's data before it is trusted. On any doubt the JIT's own answer stands. */
#include "steer/kinds/cse.h"

#include "agent.h"

#include <stdlib.h>
#include <string.h>

#define STANDARD_HEURISTIC "Standard CSE Heuristic"
#define GREEDY_HEURISTIC "Parameterized CSE Heuristic" /* chosen by JitRLCSEGreedy */

typedef bool (*PromotionCheck)(JitHeuristic *heuristic, JitCandidate *candidate);
typedef void (*PerformCse)(JitHeuristic *heuristic, JitCandidate *candidate);

typedef struct {
    const HeuristicMethods *methods;
    uintptr_t promotion_check, perform_cse; /* the JIT's own */
} HookedHeuristic;

/* These only grow: first while hooking, then under the lock on the copies of the JIT. */
static HookedHeuristic heuristics[2 * (MAX_JIT_COPIES + 1)];
static atomic_uint heuristic_count;

/* A hook is only reached through a table that was entered here first. */
static const HookedHeuristic *hooked_find(const JitHeuristic *heuristic)
{
    const HookedHeuristic *hooked = heuristics;
    const HookedHeuristic *last = hooked + atomic_load(&heuristic_count) - 1;
    while (hooked < last && hooked->methods != heuristic->methods)
        hooked++;
    return hooked;
}

static CseReport *candidate_find(Compile *compile, uintptr_t descriptor)
{
    CseState *state = compile->states[DECISION_CSE];
    for (unsigned i = state->pass_start; i < state->candidate_count; i++)
        if (state->candidates[i].descriptor == descriptor)
            return &state->candidates[i].report;
    return NULL;
}

static CseReport *candidate_verify(Compile *compile, const JitHeuristic *heuristic,
                                   const JitCandidate *candidate)
{
    CseState *state = compile->states[DECISION_CSE];
    JitDescriptor descriptor;
    if (candidate->heuristic != (uintptr_t)heuristic ||
        !memory_read(candidate->descriptor, &descriptor, sizeof descriptor) ||
        descriptor.number != candidate->number)
        return NULL;
    /* A method that is optimised for size, as a static constructor is, counts without weights. */
    if (descriptor.use_weight != candidate->use_weight && descriptor.uses != candidate->use_weight)
        return NULL;
    if (heuristic->table != state->table && !candidates_read(compile, heuristic))
        return NULL;
    return candidate_find(compile, candidate->descriptor);
}

/* A change that names the candidate beats a hold on it. */
static bool candidate_decide(const Rule *rule, CseReport *cse, bool wanted)
{
    bool held = false;
    for (size_t i = 0; i < rule->change_count; i++) {
        const Change *change = &rule->changes[i];
        if (change->kind != DECISION_CSE || change->id != cse->id)
            continue;
        if (!change->held) {
            cse->flags |= CSE_CHANGED;
            return strcmp(change->value, "yes") == 0;
        }
        held = true;
    }
    cse->flags |= held ? CSE_HELD : 0;
    return wanted && !held;
}

static bool promotion_check_hook(JitHeuristic *heuristic, JitCandidate *candidate)
{
    bool wanted = ((PromotionCheck)hooked_find(heuristic)->promotion_check)(heuristic, candidate);
    Compile *compile = compile_current();
    const CseState *state = compile ? compile->states[DECISION_CSE] : NULL;
    if (!state || jit_obstacle(DECISION_CSE) ||
        (heuristic->table != state->table &&
         state->candidate_count + JIT_MAX_CANDIDATES > STEERING_MAX_CSES))
        return wanted;

    CseReport *cse = candidate_verify(compile, heuristic, candidate);
    if (!cse) {
        jit_give_up(DECISION_CSE, "This JIT's CSE candidates are not laid out as its version's "
                                  "should be, so its CSEs cannot be varied.");
        return wanted;
    }
    cse->flags |= CSE_OFFERED | (wanted ? CSE_WANTED : 0);
    cse->def_weight = candidate->def_weight;
    cse->use_weight = candidate->use_weight;
    cse->cost = candidate->cost;
    cse->size = candidate->size;
    return candidate_decide(compile->match.rule, cse, wanted);
}

static void perform_cse_hook(JitHeuristic *heuristic, JitCandidate *candidate)
{
    Compile *compile = compile_current();
    if (compile) {
        CseReport *cse = candidate_find(compile, candidate->descriptor);
        if (cse)
            cse->flags |= CSE_PERFORMED;
        compile->performed++;
    }
    ((PerformCse)hooked_find(heuristic)->perform_cse)(heuristic, candidate);
}

/* A C++ table of virtual methods starts two words after a zero, and holds only code. */
static HeuristicMethods *heuristic_find(const JitImage *image, const char *name)
{
    enum {
        HEADER_WORDS = 2,
        METHOD_COUNT = sizeof(HeuristicMethods) / sizeof(uintptr_t)
    };
    uintptr_t *name_slot = jit_image_find_name_slot(image, name);
    if (!name_slot)
        return NULL;
    uintptr_t *slots = name_slot - offsetof(HeuristicMethods, name) / sizeof *slots;
    if (!span_holds(image->relro, (uintptr_t)(slots - HEADER_WORDS),
                    (HEADER_WORDS + METHOD_COUNT) * sizeof *slots) ||
        slots[-HEADER_WORDS] != 0)
        return NULL;
    for (size_t i = 0; i < METHOD_COUNT; i++)
        if (!span_holds(image->code, slots[i], 1))
            return NULL;
    return (HeuristicMethods *)slots;
}

/* Which methods two subclasses share, and which they do not, shows that the slots are in order. */
static bool heuristics_are_siblings(const HeuristicMethods *a, const HeuristicMethods *b)
{
    return a->initialize != b->initialize && a->sort_candidates != b->sort_candidates &&
           a->promotion_check != b->promotion_check && a->perform_cse == b->perform_cse &&
           a->cleanup == b->cleanup && a->consider_tree != b->consider_tree;
}

static bool heuristic_watch(const JitImage *image, HeuristicMethods *methods)
{
    unsigned count = atomic_load(&heuristic_count);
    heuristics[count] = (HookedHeuristic){methods, methods->promotion_check, methods->perform_cse};
    atomic_store(&heuristic_count, count + 1);
    return jit_image_patch(image, &methods->perform_cse, (uintptr_t)perform_cse_hook);
}

bool cse_hook(const JitImage *image)
{
    HeuristicMethods *standard = heuristic_find(image, STANDARD_HEURISTIC);
    HeuristicMethods *greedy = heuristic_find(image, GREEDY_HEURISTIC);
    if (!standard || !greedy || !heuristics_are_siblings(standard, greedy))
        return false;
    /* The greedy heuristic never asks PromotionCheck, so its CSEs can only be counted. */
    return heuristic_watch(image, greedy) && heuristic_watch(image, standard) &&
           jit_image_patch(image, &standard->promotion_check, (uintptr_t)promotion_check_hook);
}

static void cse_prepare(void)
{
    const char *version = steer.image.version;
    if (!steer.layout)
        jit_give_up(DECISION_CSE,
                    "The JIT of .NET %s is not recognised, so its CSEs cannot be varied.", version);
    else if (!steer.layout->has_heuristic)
        jit_give_up(DECISION_CSE, "CSEs cannot be varied on .NET %s: that needs .NET 9 or later.",
                    version);
    else if (!memory_read_pointer((uintptr_t)&steer.layout))
        jit_give_up(DECISION_CSE, "CSEs cannot be varied, because a sandbox refuses "
                                  "process_vm_readv, by which the JIT's data is read safely.");
    else if (!cse_hook(&steer.image))
        jit_give_up(DECISION_CSE,
                    "The CSE heuristic was not found in this build of the .NET %s JIT, so its CSEs "
                    "cannot be varied.",
                    version);
}

static void cse_end(Compile *compile)
{
    const CseState *state = compile->states[DECISION_CSE];
    for (unsigned i = 0; i < state->candidate_count; i++)
        free((char *)state->candidates[i].report.expression);
}

/* A refused CSE may have vanished inside a larger one. */
static bool cse_judge(const Compile *compile, size_t index, Writer *why_not)
{
    const CseState *state = compile->states[DECISION_CSE];
    const Change *change = &compile->match.rule->changes[index];
    for (unsigned i = 0; i < state->candidate_count; i++) {
        const CseReport *cse = &state->candidates[i].report;
        if (cse->id == change->id &&
            !(cse->flags & CSE_PERFORMED) == (strcmp(change->value, "no") == 0))
            return true;
    }
    writer_format(why_not, "CSE %s was not on offer.", change->subject);
    return false;
}

static void cse_report(const Compile *compile, Writer *out)
{
    const CseState *state = compile->states[DECISION_CSE];
    for (unsigned i = 0; i < state->candidate_count && !jit_obstacle(DECISION_CSE); i++)
        cse_report_lay_out(&(Codec){.out = out}, (CseReport *)&state->candidates[i].report);
}

const KindHooks cse_hooks = {sizeof(CseState), .prepare = cse_prepare, .end = cse_end,
                             .judge = cse_judge, .report = cse_report};
