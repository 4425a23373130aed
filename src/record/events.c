/* A name is tried as one of perf's generic events, a raw code, a PMU's event, a tracepoint, and
 * last as a vendor's name, for which libpfm has the tables. perf-list(1) gives the syntax. */
#include "record/events.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/error.h"
#include "host/kernel_file.h"
#include "host/spelling.h"
#include "record/events_vendor.h"

#define PARANOID_FILE "/proc/sys/kernel/perf_event_paranoid"

typedef struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} GenericEvent;

#define HARDWARE(name, config)                                                                     \
    {                                                                                              \
        name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config                                           \
    }
#define SOFTWARE(name, config)                                                                     \
    {                                                                                              \
        name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config                                           \
    }
#define CACHE_EVENT(name, cache, op, result)                                                       \
    {                                                                                              \
        name, PERF_TYPE_HW_CACHE,                                                                  \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 |                       \
                PERF_COUNT_HW_CACHE_RESULT_##result << 16                                          \
    }
#define CACHE(name, cache)                                                                         \
    CACHE_EVENT(name "-loads", cache, READ, ACCESS),                                               \
        CACHE_EVENT(name "-load-misses", cache, READ, MISS),                                       \
        CACHE_EVENT(name "-stores", cache, WRITE, ACCESS),                                         \
        CACHE_EVENT(name "-store-misses", cache, WRITE, MISS),                                     \
        CACHE_EVENT(name "-prefetches", cache, PREFETCH, ACCESS),                                  \
        CACHE_EVENT(name "-prefetch-misses", cache, PREFETCH, MISS)

static const GenericEvent generic_events[] = {
    HARDWARE("cycles", CPU_CYCLES),
    HARDWARE("cpu-cycles", CPU_CYCLES),
    HARDWARE("instructions", INSTRUCTIONS),
    HARDWARE("cache-references", CACHE_REFERENCES),
    HARDWARE("cache-misses", CACHE_MISSES),
    HARDWARE("branches", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-misses", BRANCH_MISSES),
    HARDWARE("bus-cycles", BUS_CYCLES),
    HARDWARE("ref-cycles", REF_CPU_CYCLES),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
    HARDWARE("idle-cycles-backend", STALLED_CYCLES_BACKEND),
    SOFTWARE("cpu-clock", CPU_CLOCK),
    SOFTWARE("task-clock", TASK_CLOCK),
    SOFTWARE("page-faults", PAGE_FAULTS),
    SOFTWARE("faults", PAGE_FAULTS),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
    SOFTWARE("context-switches", CONTEXT_SWITCHES),
    SOFTWARE("cs", CONTEXT_SWITCHES),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
    SOFTWARE("migrations", CPU_MIGRATIONS),
    SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
    SOFTWARE("emulation-faults", EMULATION_FAULTS),
    CACHE("L1-dcache", L1D),
    CACHE("L1-icache", L1I),
    CACHE("LLC", LL),
    CACHE("dTLB", DTLB),
    CACHE("iTLB", ITLB),
    CACHE("branch", BPU),
    CACHE("node", NODE),
};

static bool generic_parse(const char *name, struct perf_event_attr *attr)
{
    for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++) {
        if (g_ascii_strcasecmp(name, generic_events[i].name) == 0) {
            attr->type = generic_events[i].type;
            attr->config = generic_events[i].config;
            return true;
        }
    }
    return false;
}

static bool raw_parse(const char *name, struct perf_event_attr *attr)
{
    if (!g_regex_match_simple("^r(0x)?[[:xdigit:]]{1,16}$", name, 0, 0))
        return false;
    attr->type = PERF_TYPE_RAW;
    attr->config = g_ascii_strtoull(name + 1, NULL, 16);
    return true;
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
    if (g_str_equal(name, "config"))
        return &attr->config;
    if (g_str_equal(name, "config1"))
        return &attr->config1;
    return g_str_equal(name, "config2") ? &attr->config2 : NULL;
}

/* Spreads a value over the bits that a PMU's format names, such as "config:0-7,32-35". */
static bool format_deposit(const char *format, uint64_t value, struct perf_event_attr *attr)
{
    g_auto(GStrv) parts = g_strsplit_set(format, ":,", -1);
    __u64 *field = parts[0] ? config_field(attr, parts[0]) : NULL;
    for (char **range = parts + 1; field && *range; range++) {
        char *rest;
        uint64_t low = g_ascii_strtoull(*range, &rest, 10);
        uint64_t high = *rest == '-' ? g_ascii_strtoull(rest + 1, NULL, 10) : low;
        for (uint64_t bit = low; bit <= high && bit < 64; bit++, value >>= 1)
            *field = (*field & ~(1ULL << bit)) | (value & 1) << bit;
    }
    return field && value == 0;
}

static bool term_apply(const char *pmu, const char *term, struct perf_event_attr *attr)
{
    g_auto(GStrv) pair = g_strsplit(term, "=", 2);
    if (!pair[0])
        return false;
    char *rest = "";
    uint64_t value = pair[1] ? g_ascii_strtoull(pair[1], &rest, 0) : 1;
    if (*rest)
        return false;
    __u64 *field =
        g_str_equal(pair[0], "period") ? &attr->sample_period : config_field(attr, pair[0]);
    if (field) {
        *field = value;
        return true;
    }
    g_autofree char *format = kernel_file_read(PMU_FOLDER "/%s/format/%s", pmu, pair[0]);
    return format && format_deposit(format, value, attr);
}

/* A term is a field's value, or the name of one of the PMU's events, which stands for several. */
static bool terms_apply(const char *pmu, const char *terms, struct perf_event_attr *attr)
{
    g_auto(GStrv) list = g_strsplit(terms, ",", -1);
    for (char **term = list; *term; term++) {
        g_autofree char *alias = kernel_file_read(PMU_FOLDER "/%s/events/%s", pmu, *term);
        g_auto(GStrv) expanded = g_strsplit(alias ? alias : *term, ",", -1);
        for (char **part = expanded; *part; part++)
            if (!term_apply(pmu, *part, attr))
                return false;
    }
    return true;
}

/* "cpu/event=0xc4/", and "page-faults/period=1/" for a generic event. */
static bool pmu_parse(const char *name, struct perf_event_attr *attr)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    if (g_strv_length(parts) != 3 || *parts[2])
        return false;
    g_autofree char *type = kernel_file_read(PMU_FOLDER "/%s/type", parts[0]);
    if (type)
        attr->type = (uint32_t)g_ascii_strtoull(type, NULL, 10);
    return (type || generic_parse(parts[0], attr)) && terms_apply(parts[0], parts[1], attr);
}

static bool tracepoint_parse(const char *name, struct perf_event_attr *attr)
{
    g_auto(GStrv) parts = g_strsplit(name, ":", -1);
    if (g_strv_length(parts) != 2)
        return false;
    g_autofree char *id =
        kernel_file_read("/sys/kernel/tracing/events/%s/%s/id", parts[0], parts[1]);
    if (!id)
        return false;
    attr->type = PERF_TYPE_TRACEPOINT;
    attr->config = g_ascii_strtoull(id, NULL, 10);
    attr->sample_period = 1;
    return true;
}

/* Cuts ":upp", or the letters after a PMU's closing slash, off the name. */
static void modifiers_take(char *name, struct perf_event_attr *attr)
{
    char *slash = strrchr(name, '/');
    char *mark = slash ? slash : strrchr(name, ':');
    if (!mark || !mark[1] || strspn(mark + 1, "ukp") != strlen(mark + 1))
        return;
    bool user = strchr(mark, 'u'), kernel = strchr(mark, 'k');
    attr->exclude_kernel = user && !kernel;
    attr->exclude_user = kernel && !user;
    for (const char *letter = mark; *letter; letter++)
        if (*letter == 'p' && attr->precise_ip < 3)
            attr->precise_ip++;
    mark[slash ? 1 : 0] = '\0';
}

static void unknown_explain(const char *name, GError **error)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++) {
        size_t distance = spelling_distance(name, generic_events[i].name);
        if (distance < least) {
            least = distance;
            nearest = generic_events[i].name;
        }
    }
    if (least <= strlen(name) / 3)
        error_set(error, JITSCOPE_ERROR_USAGE, "there is no event named '%s'; did you mean '%s'?",
                  name, nearest);
    else
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "this machine has no event named '%s'; `perf list --details` shows the names, "
                  "and the cpu/.../ form for a vendor's event%s",
                  name,
                  strchr(name, ':') ? "; a tracepoint needs a readable /sys/kernel/tracing" : "");
}

static bool event_parse(const char *text, struct perf_event_attr *attr, GError **error)
{
    g_autofree char *name = g_strdup(text);
    *attr = (struct perf_event_attr){.size = sizeof *attr};
    modifiers_take(name, attr);
    if (generic_parse(name, attr) || raw_parse(name, attr) || pmu_parse(name, attr) ||
        tracepoint_parse(name, attr))
        return true;
    VendorEvent vendor;
    if (!vendor_event_find(name, &vendor)) {
        unknown_explain(name, error);
        return false;
    }
    attr->type = vendor.type;
    attr->config = vendor.config;
    attr->config1 = vendor.config1;
    return true;
}

/* The commas between a PMU's slashes separate its terms, not events. */
static size_t name_length(const char *list)
{
    bool in_terms = false;
    size_t length = 0;
    for (; list[length] && (in_terms || list[length] != ','); length++)
        in_terms ^= list[length] == '/';
    return length;
}

static void event_clear(void *event)
{
    g_free(((EventSpec *)event)->name);
}

static bool events_add(GArray *events, const char *name, GError **error)
{
    for (guint i = 0; i < events->len; i++)
        if (g_str_equal(g_array_index(events, EventSpec, i).name, name))
            return true;
    if (events->len == EVENTS_MAX) {
        error_set(error, JITSCOPE_ERROR_USAGE,
                  "more than %d events were named; take them in several runs", EVENTS_MAX);
        return false;
    }
    EventSpec event;
    if (!event_parse(name, &event.attr, error))
        return false;
    event.name = g_strdup(name);
    g_array_append_val(events, event);
    return true;
}

GArray *events_parse(const char *list, GError **error)
{
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(EventSpec));
    g_array_set_clear_func(events, event_clear);
    while (*list) {
        size_t length = name_length(list);
        g_autofree char *name = g_strstrip(g_strndup(list, length));
        if (*name && !events_add(events, name, error))
            return NULL;
        list += length + (list[length] == ',');
    }
    if (events->len == 0) {
        error_set(error, JITSCOPE_ERROR_USAGE, "the list of events is empty; try -e cpu-clock");
        return NULL;
    }
    return g_steal_pointer(&events);
}

/* Only the PMU of a kind of core has a list named "cpus". */
bool events_cores_differ(const char *pmu_folder)
{
    g_autoptr(GDir) pmus = g_dir_open(pmu_folder, 0, NULL);
    guint kinds = 0;
    for (const char *name; pmus && (name = g_dir_read_name(pmus));) {
        g_autofree char *cpus = kernel_file_read("%s/%s/cpus", pmu_folder, name);
        kinds += cpus && *cpus;
    }
    return kinds > 1;
}

static bool event_is_software(const EventSpec *event, uint64_t config)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

bool event_is_clock(const EventSpec *event)
{
    return event_is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
           event_is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

bool event_needs_kernel(const EventSpec *event)
{
    return event->attr.exclude_user || event->attr.type == PERF_TYPE_TRACEPOINT ||
           event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS);
}

bool event_errno_is_refusal(int number)
{
    return number == EACCES || number == EPERM || number == ENOSYS;
}

static char *refusal_describe(int number, int level_needed)
{
    g_autofree char *level = kernel_file_read(PARANOID_FILE);
    if (number == EACCES && level && g_ascii_strtoll(level, NULL, 10) > level_needed)
        return g_strdup_printf("kernel.perf_event_paranoid is %s; lower it with `sudo sysctl "
                               "kernel.perf_event_paranoid=%d`, or give jitscope CAP_PERFMON",
                               level, level_needed);
    return g_strdup_printf("perf_event_open is blocked (%s); a container needs CAP_PERFMON "
                           "(`--cap-add PERFMON`), and so does another user's process",
                           g_strerror(number));
}

int event_probe(uint32_t type, uint64_t config, bool kernel)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = type,
                                   .config = config,
                                   .sample_period = G_MAXINT32,
                                   .disabled = 1,
                                   .exclude_kernel = !kernel,
                                   .exclude_hv = 1};
    int fd = event_open(&attr, 0, -1);
    return fd < 0 ? errno : close(fd);
}

char *events_describe_refusal(int number)
{
    return refusal_describe(number, 2);
}

/* The software event that says most about the same thing. */
static const char *event_alternative(const EventSpec *event)
{
    g_autoptr(GRegex) memory = g_regex_new("cache|LLC|TLB|node|mem", G_REGEX_CASELESS, 0, NULL);
    return g_regex_match(memory, event->name, 0, NULL)
               ? "page-faults for first touches of memory, or cpu-clock, whose samples gather "
                 "just after slow loads"
               : "cpu-clock";
}

static bool counters_exist(void)
{
    return event_probe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false) == 0;
}

void event_explain_failure(const EventSpec *event, int number, GError **error)
{
    if (event_errno_is_refusal(number)) {
        g_autofree char *why = refusal_describe(number, event_needs_kernel(event) ? 1 : 2);
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "no permission for the event '%s': %s. CPU time works without: leave out -e",
                  event->name, why);
    } else if (number == EMFILE) {
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "too many open files: each event takes one for each thread and CPU; raise "
                  "`ulimit -n`");
    } else if (number == ENOENT || number == EOPNOTSUPP || number == ENODEV || number == EINVAL) {
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "this machine cannot sample the event '%s'%s; the nearest is %s", event->name,
                  counters_exist() ? ""
                                   : " (it has no hardware counters, like many virtual machines)",
                  event_alternative(event));
    } else {
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE, "cannot open the event '%s': %s", event->name,
                  g_strerror(number));
    }
}

int event_open(struct perf_event_attr *attr, pid_t tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}
