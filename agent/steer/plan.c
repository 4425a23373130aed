/* The checks that stand between a plan's entry and the JIT. */
#include "steer/plan.h"

#include "steer/identity.h"
#include "steer/verdict.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ENTRY_SKIPPED UINT32_MAX
#define ENTRY_SHARED (UINT32_MAX - 1) /* several methods have its key */

enum {
    LINE_SIZE = 1024
};

/* One write, so that the line does not mix with the program's own. */
void plan_say(const char *format, ...)
{
    char line[LINE_SIZE] = "jitscope: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length++] = '\n';
    ssize_t written = write(STDERR_FILENO, line, length);
    (void)written;
}

static int name_length(const char *key)
{
    return (int)strcspn(key, "@");
}

static bool changes_are_admitted(const Rule *rule, ModuleId module, Writer *why_not)
{
    for (size_t i = 0; i < rule->change_count; i++) {
        const KindHooks *hooks = KIND_HOOKS[rule->changes[i].kind];
        if (hooks->admits && !hooks->admits(&rule->changes[i], module, why_not))
            return false;
    }
    return true;
}

static Token entry_resolve(const Rule *rule, ModuleId module, Writer *why_not)
{
    Token method;
    KeySearch search;
    if (!jit_open())
        writer_text(why_not, "this program's JIT cannot be steered");
    else if (strcmp(rule->runtime, steer.image.version) != 0)
        writer_format(why_not, "it was proved on .NET %s, and this is .NET %s", rule->runtime,
                      steer.image.version);
    else if (strcmp(rule->build_id, steer.image.build_id) != 0)
        writer_format(why_not, "it was proved on another build of the .NET %s JIT", rule->runtime);
    else if ((search = identity_search(module, rule->key, &method)) == KEY_ABSENT)
        writer_format(why_not, "%s has no such method", rule->file);
    else if (search == KEY_CHANGED)
        writer_text(why_not, "the method's IL has changed");
    else if (changes_are_admitted(rule, module, why_not))
        return search == KEY_SHARED ? ENTRY_SHARED : method;
    return ENTRY_SKIPPED;
}

static bool is_for_this_jit(const Rule *rule)
{
    return steer.is_open && strcmp(rule->runtime, steer.image.version) == 0 &&
           strcmp(rule->build_id, steer.image.build_id) == 0;
}

/* A plan may serve several runtimes, with an entry for each. Their hashes differ if the program is
 * built for each. */
static bool has_twin_for_this_jit(const Rules *rules, const Rule *rule)
{
    if (is_for_this_jit(rule))
        return false;
    for (const Rule *twin = rules->set.rules; twin < rules->set.rules + rules->set.count; twin++)
        if (twin->from_plan && steering_same_assembly(twin->file, rule->file) &&
            steering_same_name(twin->key, rule->key) && is_for_this_jit(twin))
            return true;
    return false;
}

bool plan_matches(Rules *rules, size_t index, const char *file, ModuleId module, Token method)
{
    const Rule *rule = &rules->set.rules[index];
    PlanEntry *entry = &rules->entries[index];
    if (!steering_same_assembly(rule->file, file))
        return false;
    if (atomic_load(&entry->token) == 0) {
        WRITER_AUTO(why_not);
        Token found = entry_resolve(rule, module, &why_not);
        atomic_store(&entry->token, found);
        if (found == ENTRY_SKIPPED && !atomic_exchange(&entry->warned, true) &&
            !has_twin_for_this_jit(rules, rule))
            plan_say("warning: skipped the plan's entry for %.*s: %s. It gets the default code; "
                     "explore again with --from to renew the plan.",
                     name_length(rule->key), rule->key, writer_as_text(&why_not));
    }
    /* Another version of the assembly may have been loaded beside the first. */
    Identity identity;
    Token token = atomic_load(&entry->token);
    return (token == method || token == ENTRY_SHARED) && identity_read(&identity, module, method) &&
           identity_has_key(&identity, rule->key);
}

/* Changes that are missing from one compilation are no news: OSR code lacks what precedes its loop.
 */
void plan_review(const Compile *compile, uint32_t code_size)
{
    const Match *match = &compile->match;
    const char *key = match->rule->key;
    PlanEntry *entry = &match->rules->entries[match->rule - match->rules->set.rules];
    bool lasting;
    WRITER_AUTO(why_not);
    bool applied = verdict_give(compile, &why_not, &lasting);
    Reached reached = !compile->optimised || compile->provisional ? REACHED_METHOD
                      : applied                                   ? REACHED_APPLIED
                                                                  : REACHED_OPTIMISER;
    for (Reached before = entry->reached;
         before < reached && !atomic_compare_exchange_weak(&entry->reached, &before, reached);) {
    }
    if (applied) {
        if (steer.verbose && compile->optimised)
            plan_say("%.*s: compiled as planned, %u bytes", name_length(key), key, code_size);
    } else if (lasting) {
        if (!atomic_exchange(&entry->warned, true))
            plan_say("warning: the plan's entry for %.*s was not applied in full. %s",
                     name_length(key), key, writer_as_text(&why_not));
    } else if (steer.verbose && compile->optimised && !compile->provisional) {
        plan_say("%.*s: not all changes apply to this compilation. %s", name_length(key), key,
                 writer_as_text(&why_not));
    }
}

/* `dotnet run` and the compilers that it starts inherit the plan, and are not meant by it. */
static bool process_is_of_the_sdk(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[LINE_SIZE];
    bool found = false;
    while (maps && !found && fgets(line, sizeof line, maps))
        found =
            strstr(line, "/sdk/") && (strstr(line, "/dotnet.dll") || strstr(line, "/MSBuild.dll") ||
                                      strstr(line, "/Roslyn/") || strstr(line, "/FSharp/") ||
                                      strstr(line, "/vstest.console.dll"));
    if (maps)
        fclose(maps);
    return found;
}

__attribute__((destructor)) static void plan_conclude(void)
{
    static const char *const REASONS[] = {
        [REACHED_NOTHING] = "the method was never compiled",
        [REACHED_METHOD] = "the method did not run long enough to be optimised",
        [REACHED_OPTIMISER] =
            "no compilation offered all of its changes. Explore again to renew the plan",
    };
    if (steer.pid != getpid())
        return;
    pthread_mutex_lock(&steer.rules_lock);
    const Rules *rules = atomic_load(&steer.rules);
    for (size_t i = 0; i < rules->set.count; i++) {
        const Rule *rule = &rules->set.rules[i];
        const PlanEntry *entry = &rules->entries[i];
        if (!rule->from_plan || entry->warned || entry->reached == REACHED_APPLIED)
            continue;
        if (entry->token)
            plan_say("warning: the plan's entry for %.*s never applied: %s.",
                     name_length(rule->key), rule->key, REASONS[entry->reached]);
        else if (!process_is_of_the_sdk())
            plan_say("warning: the plan's entry for %.*s never applied: this process compiled "
                     "nothing from an assembly named %s.",
                     name_length(rule->key), rule->key, rule->file);
    }
    pthread_mutex_unlock(&steer.rules_lock);
}
