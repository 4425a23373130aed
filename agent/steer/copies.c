/* A copy is told its settings by an ICorJitHost (inc/corjithost.h) of ours.
 *
 * Starting a JIT again with another host makes it read all its settings again. So each copy has two
 * hosts and takes them in turn. They answer as the runtime's would, but for the rule's settings. */
#include "steer/copies.h"

#include "steer/kinds/cse.h"
#include "wire/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KNOB_NAME_SIZE = 96,
    MAX_KNOBS = 128
};

typedef struct Host Host;

typedef struct {
    void *(*allocate)(Host *host, size_t size);
    void (*release)(Host *host, void *block);
    int (*get_number)(Host *host, const void *name, int fallback);
    const void *(*get_text)(Host *host, const void *name);
    void (*release_text)(Host *host, void *text);
    void *(*allocate_slab)(Host *host, size_t size, size_t *actual_size);
    void (*release_slab)(Host *host, void *slab, size_t actual_size);
} HostMethods;

struct Host {
    const HostMethods *methods;
    JitCopy *copy;
};

struct JitCopy {
    JitImage image;
    Host hosts[2];
    unsigned starts;
    atomic_bool busy;
    bool spoilt;
    Compile *compile; /* while it is being started for one */
    bool listing;     /* while it is being started for the first time */
    uint32_t knob_count;
    KnobReport knobs[MAX_KNOBS];
};

static pthread_mutex_t copy_lock = PTHREAD_MUTEX_INITIALIZER;
static JitCopy *copies[MAX_JIT_COPIES];
static unsigned copy_count;

static void *host_allocate(Host *host, size_t size)
{
    (void)host;
    return malloc(size);
}

static void host_release(Host *host, void *block)
{
    (void)host;
    free(block);
}

static void *host_allocate_slab(Host *host, size_t size, size_t *actual_size)
{
    *actual_size = size;
    return host_allocate(host, size);
}

static void host_release_slab(Host *host, void *slab, size_t actual_size)
{
    (void)actual_size;
    host_release(host, slab);
}

/* Settings' names are ASCII, whatever the width of their characters. */
static void name_narrow(const void *key, char name[KNOB_NAME_SIZE])
{
    size_t at = 0;
    for (; at < KNOB_NAME_SIZE - 1; at++)
        if (!(name[at] = steer.layout->wide_settings ? (char)((const Utf16 *)key)[at]
                                                     : ((const char *)key)[at]))
            return;
    name[at] = '\0';
}

static void *text_for_jit(const char *text)
{
    if (!steer.layout->wide_settings)
        return strdup(text);
    Utf16 *wide = calloc(strlen(text) + 1, sizeof *wide);
    for (size_t i = 0; wide && text[i]; i++)
        wide[i] = (uint8_t)text[i];
    return wide;
}

static const char *value_from_environment(const char *name)
{
    static const char *const prefixes[] = {"DOTNET_", "COMPlus_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        char variable[2 * KNOB_NAME_SIZE];
        snprintf(variable, sizeof variable, "%s%s", prefixes[i], name);
        const char *value = getenv(variable);
        if (value && *value)
            return value;
    }
    return NULL;
}

/* That the JIT asks for a setting is the proof that the change took effect. */
static const char *value_from_rule(const JitCopy *copy, const char *name)
{
    const Rule *rule = copy->compile ? copy->compile->match.rule : NULL;
    for (size_t i = 0; rule && i < rule->change_count; i++) {
        const Change *change = &rule->changes[i];
        if (change->kind == DECISION_KNOB && strcmp(change->subject, name) == 0) {
            copy->compile->met[i] = true;
            return change->value;
        }
    }
    return NULL;
}

static void copy_list_knob(JitCopy *copy, const char *name, bool is_text, int value)
{
    const Setting *row = copy->listing ? setting_find(name, NULL) : NULL;
    if (row && copy->knob_count < MAX_KNOBS)
        copy->knobs[copy->knob_count++] = (KnobReport){row->name, is_text, value};
}

static int number_or(const char *text, unsigned base, int fallback)
{
    uint32_t number;
    if (text && text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
        text += strlen("0x");
    return text && steering_number(text, base, &number) ? (int)number : fallback;
}

static int host_get_number(Host *host, const void *key, int fallback)
{
    char name[KNOB_NAME_SIZE];
    name_narrow(key, name);
    int value = number_or(value_from_environment(name), 16, fallback);
    copy_list_knob(host->copy, name, false, value);
    value = number_or(value_from_rule(host->copy, name), 10, value);
    for (DecisionKind kind = 0; host->copy->compile && kind < DECISION_KIND_COUNT; kind++)
        if (KIND_HOOKS[kind]->adjust_setting)
            value = KIND_HOOKS[kind]->adjust_setting(host->copy->compile, name, value);
    return value;
}

/* The only texts worth varying are lists of methods, and the copy compiles only the steered one. */
static const void *host_get_text(Host *host, const void *key)
{
    char name[KNOB_NAME_SIZE];
    name_narrow(key, name);
    const char *value = value_from_environment(name), *ruled = value_from_rule(host->copy, name);
    copy_list_knob(host->copy, name, true, value != NULL);
    if (ruled && strcmp(ruled, "all") == 0)
        value = "*";
    return value ? text_for_jit(value) : NULL;
}

static const HostMethods HOST_METHODS = {
    host_allocate, host_release,       host_get_number,   host_get_text,
    host_release,  host_allocate_slab, host_release_slab,
};

static void copy_start(JitCopy *copy, Compile *compile)
{
    Host *host = &copy->hosts[copy->starts % 2];
    *host = (Host){&HOST_METHODS, copy};
    copy->listing = copy->starts++ == 0;
    copy->compile = compile;
    copy->image.startup(host);
    copy->compile = NULL;
    copy->listing = false;
}

/* Under the lock. A copy that fails is kept as NULL, since its library stays loaded. */
static JitCopy *copy_add(void)
{
    unsigned number = copy_count++;
    JitCopy *copy = calloc(1, sizeof *copy);
    /* The file may have been replaced by an upgrade since the runtime loaded it. */
    if (!copy || !jit_image_open_copy(&copy->image, steer.path, number) ||
        copy->image.get_jit == steer.image.get_jit ||
        strcmp(copy->image.build_id, steer.image.build_id) != 0 ||
        (!jit_obstacle(DECISION_CSE) && !cse_hook(&copy->image))) {
        free(copy);
        return NULL;
    }
    copy_start(copy, NULL);
    /* Even a copy that did not start has our host, which must outlive it. */
    return copies[number] = copy->image.get_jit() ? copy : NULL;
}

static JitCopy *copy_claim(void)
{
    JitCopy *claimed = NULL;
    pthread_mutex_lock(&copy_lock);
    for (unsigned i = 0; i < MAX_JIT_COPIES && !claimed; i++) {
        JitCopy *copy = i < copy_count ? copies[i] : copy_add();
        if (!copy)
            break;
        if (!atomic_exchange(&copy->busy, true))
            claimed = copy;
    }
    pthread_mutex_unlock(&copy_lock);
    return claimed;
}

const JitCopy *copy_first(void)
{
    pthread_mutex_lock(&copy_lock);
    const JitCopy *copy = copy_count ? copies[0] : copy_add();
    pthread_mutex_unlock(&copy_lock);
    return copy;
}

const JitImage *copy_image(const JitCopy *copy)
{
    return &copy->image;
}

const KnobReport *copy_knobs(const JitCopy *copy, uint32_t *count)
{
    *count = copy->knob_count;
    return copy->knobs;
}

static bool copy_is_needed(const Rule *rule)
{
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        if (KIND_HOOKS[kind]->needs_copy && !jit_obstacle(kind) &&
            KIND_HOOKS[kind]->needs_copy(rule))
            return true;
    return false;
}

/* The default can do without. */
void copy_begin(Compile *compile)
{
    if (!copy_is_needed(compile->match.rule))
        return;
    if ((compile->copy = copy_claim()))
        copy_start(compile->copy, compile);
    else if (compile->match.rule->change_count > 0)
        compile->problem = NO_COPY;
}

void copy_end(Compile *compile)
{
    if (compile->copy)
        atomic_store(&compile->copy->busy, compile->copy->spoilt);
}

void copy_spoil(Compile *compile)
{
    compile->copy->spoilt = true;
}
