/* Choosing the receivers that one call guards for, by editing the histogram that the JIT is shown.
 * A wrong guard only costs time, since the ordinary call stays behind it.
 *
 * More than one guard needs a setting, which holds for the whole compilation. The histograms of the
 * other calls are then cut down to what the JIT would have taken from them without it. */
#include "steer/kinds/guard.h"

#include "agent.h"
#include "jit/profile.h"
#include "names.h"
#include "steer/state.h"
#include "wire/il/hash.h"

#include <stdlib.h>
#include <string.h>

#define LIMIT_SETTING "JitGuardedDevirtualizationMaxTypeChecks"

enum {
    MAX_HISTOGRAM = 64,
    ID_TEXT_SIZE = 9, /* with its separator */
    OPCODE_CASTCLASS = 0x74,
    OPCODE_ISINST = 0x75,
};

typedef struct Edited {
    struct Edited *next;
    uint8_t *data;
} Edited;

typedef struct {
    unsigned usual_limit, limit; /* of guards at one call. 0 until a copy of the JIT asks */
    Edited *edited;
    unsigned count;
    GuardReport sites[STEERING_MAX_SITES]; /* each owns its names */
} GuardState;

typedef struct {
    uintptr_t handle;
    unsigned count;
} Receiver;

typedef struct {
    unsigned size, total, count;
    bool is_delegate, is_interface, is_cast;
    Receiver receivers[MAX_HISTOGRAM]; /* those that are known, the commonest first */
} Histogram;

/* The part of the calls that a receiver needs, in per cent (Compiler::pickGDV). */
static unsigned least_percent(const Histogram *histogram, unsigned limit)
{
    if (limit > 1 && !histogram->is_delegate)
        return limit == 2 ? 20 : 10;
    return histogram->is_cast ? 50 : histogram->is_interface ? 25 : 30;
}

static unsigned receivers_guarded(const Histogram *histogram, unsigned limit)
{
    unsigned count = 0, most = histogram->is_delegate && limit > 1 ? 1 : limit;
    while (count < most && count < histogram->count && count < STEERING_MAX_GUARDS &&
           100 * histogram->receivers[count].count / histogram->total >=
               least_percent(histogram, limit))
        count++;
    return count;
}

/* Of two that are equally common, the first in the table stays first. */
static void histogram_count(Histogram *histogram, const uint8_t *table)
{
    uintptr_t handles[MAX_HISTOGRAM];
    memcpy(handles, table, histogram->size * sizeof *handles);
    for (unsigned i = 0; i < histogram->size; i++)
        histogram->total += handles[i] != 0;
    for (unsigned i = 0; i < histogram->size; i++) {
        Receiver receiver = {handles[i], 0};
        if (receiver.handle <= PGO_LAST_UNKNOWN_HANDLE)
            continue;
        for (unsigned j = i; j < histogram->size; j++) {
            receiver.count += handles[j] == receiver.handle;
            handles[j] = handles[j] == receiver.handle ? 0 : handles[j];
        }
        unsigned at = histogram->count++;
        for (; at > 0 && histogram->receivers[at - 1].count < receiver.count; at--)
            histogram->receivers[at] = histogram->receivers[at - 1];
        histogram->receivers[at] = receiver;
    }
}

/* Writes a table of the first `kept` receivers, each common enough to be guarded for. The rest is
 * handles that the JIT takes for unknown, each of them too rare to hide a receiver. */
static void histogram_write(const Histogram *histogram, unsigned kept, unsigned limit,
                            uint8_t *table)
{
    unsigned least = (least_percent(histogram, limit) * histogram->size + 99) / 100, at = 0;
    uintptr_t handles[MAX_HISTOGRAM];
    for (unsigned i = 0; i < kept; i++) {
        unsigned count = histogram->receivers[i].count * histogram->size / histogram->total;
        unsigned reserved = (kept - 1 - i) * least;
        for (unsigned j = 0; (j < count || j < least) && at + reserved < histogram->size; j++)
            handles[at++] = histogram->receivers[i].handle;
    }
    for (; at < histogram->size; at++)
        handles[at] = 1 + at % PGO_LAST_UNKNOWN_HANDLE;
    memcpy(table, handles, histogram->size * sizeof *handles);
}

static void function_name(Writer *out, FunctionId function, SiteReport *site)
{
    MethodName method = {0};
    if (method_name_get(&method, function)) {
        writer_format(out, "%s%s", writer_as_text(&method.name),
                      writer_as_text(&method.parameters));
        if (site && metadata_read_mvid(method.module, site->mvid))
            site->token = method.token;
    }
    method_name_clear(&method);
}

static uint32_t name_hash(Writer *name)
{
    WRITER_AUTO(lasting);
    il_name_without_ordinals(&lasting, writer_as_text(name));
    return steering_hash(STEERING_HASH_SEED, lasting.data, lasting.size);
}

/* Returns the receiver's id. */
static uint32_t receiver_name(Writer *out, const Histogram *histogram, unsigned index)
{
    if (histogram->is_delegate)
        function_name(out, histogram->receivers[index].handle, NULL);
    else
        name_type(out, histogram->receivers[index].handle);
    return name_hash(out);
}

static void site_note(GuardState *state, GuardReport site, const Histogram *histogram)
{
    for (unsigned i = 0; i < state->count; i++)
        if (state->sites[i].id == site.id)
            return;
    if (state->count == STEERING_MAX_SITES)
        return;
    site.site.name = strdup(site.site.name);
    site.is_delegate = histogram->is_delegate;
    site.guarded = receivers_guarded(histogram, state->usual_limit);
    for (unsigned i = 0; i < histogram->count && i < STEERING_MAX_GUARDS; i++) {
        WRITER_AUTO(name);
        uint32_t id = receiver_name(&name, histogram, i);
        site.receivers[site.receiver_count++] =
            (ReceiverReport){id, 100 * histogram->receivers[i].count / histogram->total,
                             strdup(writer_as_text(&name))};
    }
    state->sites[state->count++] = site;
}

static unsigned change_count_receivers(const Change *change)
{
    return (unsigned)(strlen(change->value) + 1) / ID_TEXT_SIZE;
}

/* Moves the change's receivers to the front, and returns how many of them the histogram has. */
static unsigned receivers_choose(Histogram *histogram, const Change *change)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < histogram->count && kept < change_count_receivers(change); i++) {
        WRITER_AUTO(name);
        uint32_t id = receiver_name(&name, histogram, i), chosen = ~id;
        for (size_t j = 0; j < change_count_receivers(change) && chosen != id; j++)
            steering_number(change->value + j * ID_TEXT_SIZE, 16, &chosen);
        if (chosen == id)
            histogram->receivers[kept++] = histogram->receivers[i];
    }
    return kept;
}

/* `table` is NULL if the rule changes no guard. */
static void site_steer(Compile *compile, GuardReport site, Histogram *histogram, uint8_t *table)
{
    GuardState *state = compile->states[DECISION_GUARD];
    const Rule *rule = compile->match.rule;
    for (size_t i = 0; table && i < rule->change_count; i++) {
        const Change *change = &rule->changes[i];
        if (change->kind != DECISION_GUARD || change->id != site.id)
            continue;
        unsigned kept = receivers_choose(histogram, change);
        compile->met[i] |= kept == change_count_receivers(change) && kept <= state->limit;
        histogram_write(histogram, kept, state->limit, table);
        return;
    }
    if (!rule->from_plan)
        site_note(state, site, histogram);
    if (table && state->limit != state->usual_limit)
        histogram_write(histogram, receivers_guarded(histogram, state->usual_limit), state->limit,
                        table);
}

/* The JIT reads the profile until the compilation ends. The runtime's may be shared, or live. */
static uint8_t *profile_take_over(GuardState *state, const PgoRow *rows, uint32_t row_count,
                                  const uint8_t *data)
{
    Edited *edited = malloc(sizeof *edited);
    if (!edited)
        return NULL;
    *edited = (Edited){state->edited, profile_copy(rows, row_count, data)};
    state->edited = edited;
    return edited->data;
}

static bool row_is_histogram(const PgoRow *row)
{
    return (row->kind == PGO_HISTOGRAM_TYPES || row->kind == PGO_HISTOGRAM_METHODS) &&
           row->count > 0 && row->count <= MAX_HISTOGRAM &&
           (row[-1].kind == PGO_HISTOGRAM_COUNT_32 || row[-1].kind == PGO_HISTOGRAM_COUNT_64);
}

/* The profile does not say, and only the steered method's IL is at hand. */
static bool site_is_cast(const Compile *compile, FunctionId method, int32_t il_offset)
{
    if (method != compile->match.function || (uint32_t)il_offset >= compile->method->il_size)
        return false;
    uint8_t opcode = ((const uint8_t *)compile->method->il)[il_offset];
    return opcode == OPCODE_CASTCLASS || opcode == OPCODE_ISINST;
}

void guard_adjust_profile(JitInfo *runtime, FunctionId method, const PgoRow *rows,
                          uint32_t row_count, uint8_t **data)
{
    Compile *compile = compile_asking(runtime);
    bool edits = compile && rule_has(compile->match.rule, DECISION_GUARD);
    if (!compile || (compile->match.rule->from_plan && !edits))
        return;
    GuardState *state = compile->states[DECISION_GUARD];
    GuardReport site = {0};
    WRITER_AUTO(name);
    uint8_t *copy = NULL;
    for (const PgoRow *row = rows + 1; row < rows + row_count; row++) {
        if (!row_is_histogram(row))
            continue;
        if (name.size == 0)
            function_name(&name, method, &site.site);
        if (name.size == 0 ||
            (edits && !copy && !(copy = profile_take_over(state, rows, row_count, *data))))
            return;
        *data = copy ? copy : *data;
        Histogram histogram = {.size = (unsigned)row->count,
                               .is_delegate = row->kind == PGO_HISTOGRAM_METHODS,
                               .is_interface = row[-1].other & PGO_SITE_IS_INTERFACE,
                               .is_cast = site_is_cast(compile, method, row->il_offset)};
        histogram_count(&histogram, *data + row->offset);
        site.site.name = writer_as_text(&name);
        site.site.il_offset = row->il_offset;
        site.id = steering_hash(name_hash(&name), &row->il_offset, sizeof row->il_offset);
        site.calls = profile_count(row - 1, *data);
        if (histogram.count > 0)
            site_steer(compile, site, &histogram, copy ? copy + row->offset : NULL);
    }
}

static unsigned rule_most_receivers(const Rule *rule)
{
    unsigned most = 0;
    for (size_t i = 0; i < rule->change_count; i++)
        if (rule->changes[i].kind == DECISION_GUARD &&
            change_count_receivers(&rule->changes[i]) > most)
            most = change_count_receivers(&rule->changes[i]);
    return most < STEERING_MAX_GUARDS ? most : STEERING_MAX_GUARDS;
}

/* Even for one guard, since only a copy tells what limit the process has. */
static bool guard_needs_copy(const Rule *rule)
{
    return rule_most_receivers(rule) > 0;
}

static int guard_adjust_setting(Compile *compile, const char *name, int value)
{
    GuardState *state = compile->states[DECISION_GUARD];
    if (strcmp(name, LIMIT_SETTING) != 0)
        return value;
    unsigned needed = rule_most_receivers(compile->match.rule);
    state->usual_limit = value < 0 ? 1 : (unsigned)value;
    state->limit = needed > state->usual_limit ? needed : state->usual_limit;
    return state->limit == state->usual_limit ? value : (int)state->limit;
}

static void guard_prepare(void)
{
    if (!steer.layout)
        jit_give_up(DECISION_GUARD,
                    "The JIT of .NET %s is not recognised, so its guards cannot be varied.",
                    steer.image.version);
}

static void guard_begin(Compile *compile)
{
    GuardState *state = compile->states[DECISION_GUARD];
    if (!compile->copy)
        state->limit = state->usual_limit = 1;
}

static void guard_end(Compile *compile)
{
    GuardState *state = compile->states[DECISION_GUARD];
    for (Edited *edited; (edited = state->edited); free(edited)) {
        state->edited = edited->next;
        free(edited->data);
    }
    for (GuardReport *site = state->sites; site < state->sites + state->count; site++) {
        free((char *)site->site.name);
        for (uint32_t i = 0; i < site->receiver_count; i++)
            free((char *)site->receivers[i].name);
    }
}

/* A call that is to have no guard may have vanished with an inlinee. */
static bool guard_judge(const Compile *compile, size_t index, Writer *why_not)
{
    const Rule *rule = compile->match.rule;
    if (rule->change_count > 1 && change_count_receivers(&rule->changes[index]) == 0)
        return true;
    if (!compile->met[index])
        writer_format(why_not, "The profile did not see those receivers at call %s.",
                      rule->changes[index].subject);
    return compile->met[index];
}

static void guard_report(const Compile *compile, Writer *out)
{
    GuardState *state = compile->states[DECISION_GUARD];
    for (unsigned i = 0; i < state->count; i++)
        guard_report_lay_out(&(Codec){.out = out}, &state->sites[i]);
}

const KindHooks guard_hooks = {sizeof(GuardState),
                               .prepare = guard_prepare,
                               .needs_copy = guard_needs_copy,
                               .adjust_setting = guard_adjust_setting,
                               .begin = guard_begin,
                               .end = guard_end,
                               .judge = guard_judge,
                               .report = guard_report};
