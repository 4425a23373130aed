/* The checks that stand between a plan's entry and the JIT. */
#include "steer/plan.h"

#include "steer/identity.h"
#include "steer/verdict.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ENTRY_SKIPPED UINT32_MAX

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
        return method;
    return ENTRY_SKIPPED;
}

bool plan_matches(Rules *rules, size_t index, const char *file, ModuleId module, Token method)
{
    const Rule *rule = &rules->set.rules[index];
    PlanEntry *entry = &rules->entries[index];
    if (strcmp(rule->file, file) != 0)
        return false;
    if (atomic_load(&entry->token) == 0) {
        WRITER_AUTO(why_not);
        Token found = entry_resolve(rule, module, &why_not);
        atomic_store(&entry->token, found);
        if (found == ENTRY_SKIPPED && !atomic_exchange(&entry->warned, true))
            plan_say("warning: skipped the plan's entry for %.*s: %s. It gets the default code; "
                     "explore again to renew the plan.",
                     name_length(rule->key), rule->key, writer_as_text(&why_not));
    }
    /* Another version of the assembly may have been loaded beside the first. */
    Identity identity;
    return atomic_load(&entry->token) == method && identity_read(&identity, module, method) &&
           strcmp(identity.key, rule->key) == 0;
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
    if (verdict_give(compile, &why_not, &lasting)) {
        if (steer.verbose)
            plan_say("%.*s: compiled as planned, %u bytes", name_length(key), key, code_size);
    } else if (lasting) {
        if (!atomic_exchange(&entry->warned, true))
            plan_say("warning: the plan's entry for %.*s was not applied in full. %s",
                     name_length(key), key, writer_as_text(&why_not));
    } else if (steer.verbose && compile->optimised) {
        plan_say("%.*s: not all changes apply to this compilation. %s", name_length(key), key,
                 writer_as_text(&why_not));
    }
}
