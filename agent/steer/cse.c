/* The hooks on the CSE heuristic. They are proved twice: the tables' shape before they are patched,
 * and each candidate's data before it is trusted. On any doubt the JIT's own answer stands. */
#include "steer/cse.h"

#include "agent.h"

#define STANDARD_HEURISTIC "Standard CSE Heuristic"
#define GREEDY_HEURISTIC "Parameterized CSE Heuristic" /* chosen by JitRLCSEGreedy */

typedef bool (*PromotionCheck)(JitHeuristic *heuristic, JitCandidate *candidate);
typedef void (*PerformCse)(JitHeuristic *heuristic, JitCandidate *candidate);

/* A hook is only reached through a table that was entered here first. */
static const HookedHeuristic *hooked_find(const JitHeuristic *heuristic)
{
    const HookedHeuristic *hooked = steer.heuristics;
    const HookedHeuristic *last = hooked + atomic_load(&steer.heuristic_count) - 1;
    while (hooked < last && hooked->methods != heuristic->methods)
        hooked++;
    return hooked;
}

static CseReport *candidate_find(Compile *compile, uintptr_t descriptor)
{
    for (unsigned i = compile->pass_start; i < compile->candidate_count; i++)
        if (compile->candidates[i].descriptor == descriptor)
            return &compile->candidates[i].report;
    return NULL;
}

static CseReport *candidate_verify(Compile *compile, const JitHeuristic *heuristic,
                                   const JitCandidate *candidate)
{
    JitDescriptor descriptor;
    if (candidate->heuristic != (uintptr_t)heuristic ||
        !memory_read(candidate->descriptor, &descriptor, sizeof descriptor) ||
        descriptor.number != candidate->number)
        return NULL;
    /* A method that is optimised for size, as a static constructor is, counts without weights. */
    if (descriptor.use_weight != candidate->use_weight && descriptor.uses != candidate->use_weight)
        return NULL;
    if (heuristic->table != compile->table && !candidates_read(compile, heuristic))
        return NULL;
    return candidate_find(compile, candidate->descriptor);
}

/* A change that names the candidate beats a hold on it. */
static bool candidate_decide(const Rule *rule, CseReport *cse, bool wanted)
{
    bool held = false;
    for (size_t i = 0; i < rule->change_count; i++) {
        const Change *change = &rule->changes[i];
        if (change->cse != cse->id)
            continue;
        if (change->kind == CHANGE_REFUSE_CSE || change->kind == CHANGE_FORCE_CSE) {
            cse->flags |= CSE_CHANGED;
            return change->kind == CHANGE_FORCE_CSE;
        }
        held |= change->kind == CHANGE_HOLD_CSE;
    }
    cse->flags |= held ? CSE_HELD : 0;
    return wanted && !held;
}

static bool promotion_check_hook(JitHeuristic *heuristic, JitCandidate *candidate)
{
    bool wanted = ((PromotionCheck)hooked_find(heuristic)->promotion_check)(heuristic, candidate);
    Compile *compile = compile_current();
    if (!compile || atomic_load(&steer.cse_disproved) ||
        (heuristic->table != compile->table &&
         compile->candidate_count + JIT_MAX_CANDIDATES > STEERING_MAX_CSES))
        return wanted;

    CseReport *cse = candidate_verify(compile, heuristic, candidate);
    if (!cse) {
        jit_disprove_cse();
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
    unsigned count = atomic_load(&steer.heuristic_count);
    steer.heuristics[count] =
        (HookedHeuristic){methods, methods->promotion_check, methods->perform_cse};
    atomic_store(&steer.heuristic_count, count + 1);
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
