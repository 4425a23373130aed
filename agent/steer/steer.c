/* Keeping the rules, and finding the one for a method that is about to compile. */
#include "steer/steer.h"

#include "agent.h"
#include "steer/identity.h"
#include "steer/kinds/inline.h"
#include "steer/marks.h"
#include "steer/plan.h"
#include "steer/state.h"
#include "steer/variables.h"
#include "wire/replay.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Steer steer = {
    .rules_lock = PTHREAD_MUTEX_INITIALIZER,
    .opened = PTHREAD_ONCE_INIT,
    .hooked = PTHREAD_ONCE_INIT,
    .told = PTHREAD_ONCE_INIT,
};

#define HOOKS_DECLARATION(constant, name, subject, value) extern const KindHooks name##_hooks;
#define HOOKS_ADDRESS(constant, name, subject, value) &name##_hooks,
DECISION_KINDS(HOOKS_DECLARATION)
const KindHooks *const KIND_HOOKS[] = {DECISION_KINDS(HOOKS_ADDRESS)};

static void rules_release(Rules *rules)
{
    if (rules && atomic_fetch_sub(&rules->references, 1) == 1) {
        rule_set_clear(&rules->set);
        free(rules);
    }
}

static Rules *rules_acquire(_Atomic(Rules *) *place)
{
    pthread_mutex_lock(&steer.rules_lock);
    Rules *rules = atomic_load(place);
    if (rules)
        atomic_fetch_add(&rules->references, 1);
    pthread_mutex_unlock(&steer.rules_lock);
    return rules;
}

static Rules *rules_exchange(_Atomic(Rules *) *place, Rules *rules)
{
    pthread_mutex_lock(&steer.rules_lock);
    Rules *former = atomic_exchange(place, rules);
    pthread_mutex_unlock(&steer.rules_lock);
    return former;
}

/* Text that does not parse gives rules that are empty. NULL if memory runs out. */
static Rules *rules_parse(const char *text, size_t size, const char **problem)
{
    RuleSet set;
    *problem = rule_set_parse(&set, text, size);
    Rules *rules = calloc(1, sizeof *rules + set.count * sizeof(PlanEntry));
    if (!rules) {
        rule_set_clear(&set);
        *problem = "memory ran out";
        return NULL;
    }
    rules->set = set;
    for (Rule *rule = set.rules; rule < set.rules + set.count; rule++) {
        rule->spares_copy = rule->from_plan || agent.watch & WATCH_NO_KNOBS;
        if (!rule->from_plan || rule_forces_inline(rule))
            marks_keep(); /* A trial may be told to force one later. */
    }
    atomic_store(&rules->references, 1);
    return rules;
}

/* Bad text leaves no rules, so that nothing is measured under the former ones. */
static const char *rules_replace(const char *text, size_t size)
{
    const char *problem = NULL;
    Rules *rules = rules_parse(text, size, &problem);
    if (rules)
        rules_release(rules_exchange(&steer.rules, rules));
    return problem;
}

/* That kind runs code with counters, and recompiles on a timer that would outlast the trial. */
static bool rules_recompile(const Rules *rules)
{
    for (size_t i = 0; i < rules->set.count; i++)
        if (rule_has(&rules->set.rules[i], DECISION_RECOMPILE))
            return true;
    return false;
}

bool steer_try(const char *text)
{
    steer_settle(false);
    const char *problem = NULL;
    Rules *rules = rules_parse(text, strlen(text), &problem);
    if (!rules || problem || rules_recompile(rules)) {
        rules_release(rules);
        return false;
    }
    rules->under = steer.overlay;
    rules_exchange(&steer.overlay, rules);
    return steer.overlay_is_on_trial = true;
}

void steer_settle(bool keep)
{
    if (steer.overlay_is_on_trial && !keep)
        rules_release(rules_exchange(&steer.overlay, atomic_load(&steer.overlay)->under));
    steer.overlay_is_on_trial = false;
}

void steer_rest(void)
{
    if (!steer.rules && !steer.overlay)
        marks_forget();
}

void match_clear(Match *match)
{
    rules_release(match->rules);
    free(match->plan_target);
    free(match->names);
    *match = (Match){0};
}

static const char *variable_value(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool steer_is_requested(void)
{
    return variable_value(STEERING_VARIABLE) || variable_value(STEERING_PLAN_VARIABLE);
}

void steer_start(void)
{
    const char *name =
        variable_value(STEERING_VARIABLE) ? STEERING_VARIABLE : STEERING_PLAN_VARIABLE;
    const char *text = variable_value(name);
    const char *problem = text ? rules_replace(text, strlen(text)) : NULL;
    if (problem)
        plan_say("warning: %s is ignored, because %s.", name, problem);
    steer.pid = problem || strcmp(name, STEERING_PLAN_VARIABLE) != 0 || !text ? 0 : getpid();
    steer.verbose = variable_value(STEERING_VERBOSE_VARIABLE) != NULL;
    steer.replays = variable_value(REPLAY_VARIABLE) != NULL;
}

bool steer_replays(void)
{
    return steer.replays;
}

void steer_receive(const uint8_t *payload, size_t size)
{
    const char *problem = rules_replace((const char *)payload, size);
    if (problem)
        channel_note("The agent ignored a request to steer the JIT, because %s.", problem);
}

static const Rule *rule_find(Rules *rules, ModuleId module, Token token)
{
    char file[STEERING_NAME_SIZE] = "";
    uint8_t mvid[MVID_SIZE];
    for (size_t i = 0; i < rules->set.count; i++) {
        const Rule *rule = &rules->set.rules[i];
        if (!rule->from_plan) {
            if (rule->token == token && metadata_read_mvid(module, mvid) &&
                memcmp(mvid, rule->mvid, MVID_SIZE) == 0)
                return rule;
        } else if ((file[0] || identity_read_file(module, file)) &&
                   plan_matches(rules, i, file, module, token)) {
            return rule;
        }
    }
    return NULL;
}

/* NULL for a method that a plan cannot name, as in an assembly that was loaded from memory. */
static char *plan_target_make(const Match *match)
{
    char file[STEERING_NAME_SIZE];
    Identity identity;
    if (!identity_read_file(match->module, file) ||
        !identity_read(&identity, match->module, match->token))
        return NULL;
    WRITER_AUTO(text);
    writer_format(&text, "%s:%s:%s:%s:%s", file, identity.key, steer.image.version,
                  steer.image.build_id, identity.bytes_key);
    return strdup(writer_as_text(&text));
}

static void match_look_up(Match *match, _Atomic(Rules *) *place)
{
    Rules *top = rules_acquire(place);
    for (Rules *rules = top; rules && !match->rule; rules = rules->under) {
        if ((match->rule = rule_find(rules, match->module, match->token))) {
            atomic_fetch_add(&rules->references, 1);
            match->rules = rules;
        }
    }
    rules_release(top);
}

bool steer_has_rule(uintptr_t function)
{
    Match match = {.function = function};
    if (clr_get_function_info(agent.info, function, NULL, &match.module, &match.token) == S_OK)
        match_look_up(&match, &steer.rules);
    bool found = match.rule;
    match_clear(&match);
    return found;
}

void steer_compilation_started(uintptr_t function, bool is_rejit)
{
    if (steer.replays || marks_are_kept())
        jit_hook(false);
    steer_compilation_finished(function); /* An exception may have cut the last one short. */
    if (!steer.rules && !steer.overlay)
        return;
    Match match = {.function = function};
    if (clr_failed(clr_get_function_info(agent.info, function, NULL, &match.module, &match.token)))
        return;
    if (is_rejit)
        match_look_up(&match, &steer.overlay);
    match_look_up(&match, &steer.rules);
    if (!match.rule) {
        match_clear(&match);
        return;
    }
    jit_hook(!match.rule->from_plan);
    if (!match.rule->from_plan) {
        match.plan_target = plan_target_make(&match);
        match.names = variable_names_gather(&match);
    }
    compile_expect(match);
}
