/* The JIT has the helpers' names, for its listings, and the runtime their addresses, in the same
 * order. An address that is chosen at start-up is held in a second table, and its place in the
 * first holds its number there: 1, 2, 3 and so on. That pattern picks the two tables out of the
 * list of globals that the runtime exports for debuggers, where they are neighbours. */
#include "helpers.h"

#include "agent.h"
#include "jit/image.h"

#include <limits.h>
#include <string.h>

#define NAME_PREFIX "CORINFO_HELP_"
#define FIRST_NAME NAME_PREFIX "UNDEF"

enum {
    MAX_HELPERS = 512,
    MIN_CHOSEN = 16,
    GLOBALS_SEARCHED = 64
};

static bool is_name(const JitImage *jit, const char *text, const char *prefix)
{
    return span_holds(jit->constants, (uintptr_t)text, strlen(prefix)) &&
           memcmp(text, prefix, strlen(prefix)) == 0;
}

static size_t names_find(const char *const **names)
{
    char path[PATH_MAX];
    JitImage jit;
    /* A single-file program has the JIT in the same file as the runtime. */
    if (jit_image_locate(path, sizeof path)
            ? !jit_image_open(&jit, path)
            : !jit_image_describe(&jit, (uintptr_t)agent.info->slots))
        return 0;
    const char *const *at = (const char *const *)jit.relro.start;
    const char *const *end = (const char *const *)jit.relro.end;
    while (at < end && !is_name(&jit, *at, FIRST_NAME))
        at++;
    *names = at;
    while (at < end && is_name(&jit, *at, NAME_PREFIX))
        at++;
    return (size_t)(at - *names);
}

static bool tables_match(uintptr_t fixed, uintptr_t chosen, size_t count)
{
    uintptr_t entries[MAX_HELPERS];
    if (count > MAX_HELPERS || !memory_read(fixed, entries, count * sizeof *entries))
        return false;
    size_t numbered = 0;
    for (size_t i = 0; i < count; i++)
        if (entries[i] && entries[i] < MAX_HELPERS && entries[i] != ++numbered)
            return false;
    return numbered >= MIN_CHOSEN && memory_read(chosen, entries, numbered * sizeof *entries);
}

static void helpers_find(void)
{
    Helpers *helpers = &agent.helpers;
    size_t count = names_find(&helpers->names);
    uintptr_t globals[GLOBALS_SEARCHED];
    if (!count || !memory_read((uintptr_t)runtime_symbol("g_dacTable"), globals, sizeof globals))
        return;
    for (size_t i = 0; i + 1 < GLOBALS_SEARCHED && !helpers->count; i++) {
        if (tables_match(globals[i], globals[i + 1], count)) {
            helpers->fixed = (const uintptr_t *)globals[i];
            helpers->chosen = (const uintptr_t *)globals[i + 1];
            helpers->count = count;
        }
    }
}

const char *helper_name(uintptr_t address)
{
    Helpers *helpers = &agent.helpers;
    pthread_once(&helpers->once, helpers_find);
    for (size_t i = 0; i < helpers->count; i++) {
        uintptr_t entry = helpers->fixed[i];
        if (entry && (entry < MAX_HELPERS ? helpers->chosen[entry - 1] : entry) == address)
            return helpers->names[i];
    }
    return NULL;
}
