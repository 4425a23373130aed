/* Naming CSE candidates so that another compilation gives them the same names.
 *
 * The JIT numbers candidates in the order of the blocks, which follows the profile. Ours come from
 * what the profile does not move: the earliest IL position where the expression occurs, and the
 * expression's shape. Twins, such as those of a cloned loop, are told apart by being hot or cold,
 * and then by order. */
#include "steer/kinds/cse.h"

#include "agent.h"
#include "steer/expression.h"
#include "steer/position.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_OCCURRENCES = 1024,
    COLD_TWIN_FACTOR = 8
};

static bool position_precedes(Position a, Position b)
{
    if (a.outer != b.outer)
        return a.outer < b.outer;
    return a.depth != b.depth ? a.depth < b.depth : a.inner < b.inner;
}

static bool earliest_occurrence(uintptr_t descriptor, JitOccurrence *first, Position *earliest)
{
    uintptr_t next = descriptor + steer.layout->occurrences_at;
    if (!steer.layout->occurrences_embedded)
        next = memory_read_pointer(next);
    first->tree = 0;
    for (unsigned count = 0; next && count < MAX_OCCURRENCES; count++) {
        JitOccurrence occurrence;
        Position position;
        if (!memory_read(next, &occurrence, sizeof occurrence) ||
            !position_read(occurrence.statement, &position))
            return false;
        if (!first->tree || position_precedes(position, *earliest)) {
            *first = occurrence;
            *earliest = position;
        }
        next = occurrence.next;
    }
    return first->tree != 0;
}

static bool candidate_read(Candidate *candidate, const JitDescriptor *descriptor,
                           const Compile *compile)
{
    JitOccurrence first;
    Position position = {0};
    JitNode root;
    if (!earliest_occurrence(candidate->descriptor, &first, &position) ||
        !memory_read(first.tree, &root, sizeof root) ||
        (root.candidate != 0 && (uint32_t)abs(root.candidate) != descriptor->number))
        return false;

    WRITER_AUTO(text);
    uint32_t shape = expression_write(&text, first.tree, compile);
    uint32_t offset = position.outer != UINT32_MAX ? position.outer
                                                   : position_guess(first.statement, first.block);
    candidate->report = (CseReport){
        .id = steering_hash(shape, &position, sizeof position),
        .il_offset = offset < compile->method->il_size ? (int32_t)offset : -1,
        .in_inlinee = position.depth > 0,
        .defs = descriptor->defs,
        .uses = descriptor->uses,
        .def_weight = descriptor->def_weight,
        .use_weight = descriptor->use_weight,
        .expression = strdup(writer_as_text(&text)),
    };
    return true;
}

typedef struct {
    uint32_t id, pass, cold, rank;
} TwinName;

static void twins_separate(Candidate *candidates, const uint32_t *numbers, unsigned count,
                           unsigned pass)
{
    TwinName names[JIT_MAX_CANDIDATES];
    for (unsigned i = 0; i < count; i++) {
        const CseReport *cse = &candidates[i].report;
        names[i] = (TwinName){.id = cse->id, .pass = pass};
        for (unsigned j = 0; j < count; j++) {
            const CseReport *twin = &candidates[j].report;
            names[i].cold |=
                twin->id == cse->id && twin->use_weight > COLD_TWIN_FACTOR * cse->use_weight;
        }
    }
    for (unsigned i = 0; i < count; i++) {
        for (unsigned j = 0; j < count; j++)
            names[i].rank += names[j].id == names[i].id && names[j].cold == names[i].cold &&
                             numbers[j] < numbers[i];
        candidates[i].report.id = steering_hash(STEERING_HASH_SEED, &names[i], sizeof names[i]);
    }
}

static bool table_read(Compile *compile, const uintptr_t *table, size_t size)
{
    CseState *state = compile->states[DECISION_CSE];
    uint32_t numbers[JIT_MAX_CANDIDATES];
    unsigned count = 0;
    for (size_t i = 0; i < size; i++) {
        JitDescriptor descriptor;
        if (!memory_read(table[i], &descriptor, sizeof descriptor) || descriptor.number < 1 ||
            descriptor.number > size)
            return false;
        if (descriptor.uses == 0)
            continue;
        Candidate *candidate = &state->candidates[state->candidate_count];
        candidate->descriptor = table[i];
        if (!candidate_read(candidate, &descriptor, compile))
            return false;
        state->candidate_count++;
        numbers[count++] = descriptor.number;
    }
    twins_separate(&state->candidates[state->pass_start], numbers, count, state->pass++);
    return true;
}

bool candidates_read(Compile *compile, const JitHeuristic *heuristic)
{
    CseState *state = compile->states[DECISION_CSE];
    uintptr_t table[JIT_MAX_CANDIDATES];
    if (heuristic->table_bytes > sizeof table ||
        !memory_read(heuristic->table, table, heuristic->table_bytes))
        return false;
    state->table = heuristic->table;
    state->pass_start = state->candidate_count;
    return table_read(compile, table, heuristic->table_bytes / sizeof *table);
}
