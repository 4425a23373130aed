/* The text of `report`: what was recorded, where the time went, the hot methods, the doubts. */
#include "report/profile/profile.h"

#include <inttypes.h>
#include <string.h>

#include "host/clock.h"
#include "report/format/text.h"

enum {
    SHARE_WIDTH = 7,
    WIDEST_NAME = 90
};

/* Tiers under this part of their whole are not worth the room. */
static const double LEAST_TIER_PART = 0.005;
static const double LEAST_PROCESS_SHARE = 0.01;

static char *runtimes_text(const Profile *profile)
{
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    guint count = 0;
    for (guint i = 0; i < profile->processes->len; i++) {
        const char *version = ((const Process *)profile->processes->pdata[i])->runtime_version;
        count += version != NULL;
        if (version && !g_ptr_array_find_with_equal_func(versions, version, g_str_equal, NULL))
            g_ptr_array_add(versions, (void *)version);
    }
    if (count == 0)
        return g_strdup("no .NET process");
    g_ptr_array_add(versions, NULL);
    g_autofree char *list = g_strjoinv(" and ", (char **)versions->pdata);
    return count == 1 ? g_strdup_printf(".NET %s", list)
                      : g_strdup_printf("%u processes on .NET %s", count, list);
}

char *profile_heading_text(const Summary *summary)
{
    const Profile *profile = summary->profile;
    g_autofree char *runtimes = summary->filter.pid
                                    ? g_strdup_printf("process %u alone", summary->filter.pid)
                                    : runtimes_text(profile);
    g_autofree char *span =
        summary->filter.from || summary->filter.to
            ? g_strdup_printf("%.2f s to %.2f s", summary->from_s, summary->to_s)
            : g_strdup_printf("%.2f s", summary->to_s);
    return g_strdup_printf(
        "%" PRIu64 " samples of %s, %" PRIu64 " lost; %s%s; %s", summary->tally->samples,
        summary_event(summary, summary->filter.event)->name, profile->lost, span,
        summary->filter.iterations_only ? ", measured iterations only" : "", runtimes);
}

/* "Tier1 80.2%, OSR 3.0%", hottest first; a lone tier needs no figure. */
static void tiers_append(GString *text, const Tally *tally, const uint64_t weights[TIER_COUNT])
{
    uint64_t left[TIER_COUNT], whole = 0;
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        whole += left[tier] = weights[tier];
    for (const char *separator = "";; separator = ", ") {
        Tier tier = tier_hottest(left);
        if (left[tier] == 0 || (double)left[tier] < LEAST_TIER_PART * (double)whole)
            return;
        g_string_append_printf(text, "%s%s", separator, tier_name(tier));
        if (left[tier] != whole)
            g_string_append_printf(text, " %.1f%%", 100 * tally_share(tally, left[tier]));
        left[tier] = 0;
    }
}

static int event_width(const Summary *summary, guint event)
{
    return MAX(SHARE_WIDTH, (int)strlen(summary_event(summary, event)->name));
}

static void name_append(GString *text, const char *name, int width)
{
    g_autofree char *fitted = text_fit(name, width);
    g_string_append_printf(text, " %s%*s  ", fitted, MAX(0, width - (int)g_utf8_strlen(fitted, -1)),
                           "");
}

char *profile_titles_text(const Summary *summary, int name_width)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "%*s ", SHARE_WIDTH, "Self");
    if (summary->profile->has_stacks)
        g_string_append_printf(text, "%*s ", SHARE_WIDTH, "Total");
    for (guint event = 0; event < summary->tallies->len; event++)
        if (event != summary->filter.event)
            g_string_append_printf(text, " %*s ", SHARE_WIDTH, summary_event(summary, event)->name);
    name_append(text, "Method", name_width);
    g_string_append(text, "Tier or kind");
    return text_safe(text->str);
}

static void share_append(GString *text, int width, double share)
{
    g_string_append_printf(text, "%*.2f%% ", width - 1, 100 * share);
}

char *profile_row_text(const Summary *summary, const SummaryRow *row, int name_width)
{
    const Method *method = row->tally->method;
    g_autoptr(GString) text = g_string_new(NULL);
    share_append(text, SHARE_WIDTH, tally_share(summary->tally, row->tally->weight));
    if (summary->profile->has_stacks)
        share_append(text, SHARE_WIDTH, tally_share(summary->tally, row->tally->total_weight));
    for (guint event = 0; event < summary->tallies->len; event++)
        if (event != summary->filter.event)
            share_append(text, event_width(summary, event) + 1,
                         summary_event_share(summary, method, event));
    name_append(text, row->label, name_width);
    if (method->kind == CODE_MANAGED && row->tally->weight > 0) {
        tiers_append(text, summary->tally, row->tally->tier_weight);
        return text_safe(text->str);
    }
    g_string_append(text, code_kind_name(method->kind));
    if (method->kind == CODE_NATIVE && method->name[0] != '[') {
        g_autofree char *file = g_path_get_basename(method->module->path);
        g_string_append_printf(text, ", %s", file);
    }
    return text_safe(text->str);
}

static void events_print(FILE *out, const Summary *summary)
{
    for (guint event = 0; event < summary->tallies->len; event++) {
        const Tally *tally = summary->tallies->pdata[event];
        const ProfileEvent *about = summary_event(summary, event);
        g_autofree char *total =
            about->nanoseconds ? g_strdup_printf("%.3f s", (double)tally->weight / NS_PER_SECOND)
                               : g_strdup_printf("%" PRIu64, tally->weight);
        text_print(out, TEXT_PLAIN, "%14s  %s, from %" PRIu64 " samples\n", total, about->name,
                   tally->samples);
    }
}

static void kind_print(FILE *out, const Tally *tally, uint64_t weight, const char *what)
{
    if (weight > 0)
        text_print(out, TEXT_PLAIN, "%*.2f%%  %s\n", SHARE_WIDTH - 1,
                   100 * tally_share(tally, weight), what);
}

static void kinds_print(FILE *out, const Tally *tally)
{
    static const char *const titles[CODE_KIND_COUNT] = {
        [CODE_RUNTIME] = "the runtime",      [CODE_JIT] = "the JIT",
        [CODE_GC] = "the garbage collector", [CODE_NATIVE] = "native libraries",
        [CODE_KERNEL] = "the kernel",        [CODE_STUB] = "stubs",
        [CODE_UNKNOWN] = "unknown code",
    };
    uint64_t compiled[TIER_COUNT];
    memcpy(compiled, tally->tier_weight, sizeof compiled);
    uint64_t precompiled = compiled[TIER_READY_TO_RUN];
    compiled[TIER_READY_TO_RUN] = 0;
    g_autoptr(GString) title = g_string_new("JIT-compiled code: ");
    tiers_append(title, tally, compiled);
    kind_print(out, tally, tally->kind_weight[CODE_MANAGED] - precompiled, title->str);
    kind_print(out, tally, precompiled, "ReadyToRun code");
    for (CodeKind kind = CODE_RUNTIME; kind < CODE_KIND_COUNT; kind++)
        kind_print(out, tally, tally->kind_weight[kind], titles[kind]);
}

/* Under `dotnet run` or BenchmarkDotNet, the build tools can outweigh the program. */
static void processes_print(FILE *out, const Summary *summary)
{
    const GPtrArray *processes = summary->profile->processes;
    g_autoptr(GString) text = g_string_new(NULL);
    guint count = 0;
    for (guint i = 0; i < processes->len; i++) {
        const Process *process = processes->pdata[i];
        double share = tally_share(summary->tally, summary->tally->process_weight[i]);
        if (share < LEAST_PROCESS_SHARE)
            continue;
        g_autofree char *command =
            text_fit(process->command ? process->command : process->name, WIDEST_NAME);
        share_append(text, SHARE_WIDTH, share);
        g_string_append_printf(text, " --pid %-7u %s\n", process->pid, command);
        count++;
    }
    if (count > 1)
        text_print(out, TEXT_PLAIN, "\n%s", text->str);
}

static void methods_print(FILE *out, const Summary *summary, guint top)
{
    guint shown = top ? MIN(top, summary->rows->len) : summary->rows->len;
    int width = (int)strlen("Method");
    for (guint i = 0; i < shown; i++)
        width = MAX(width, (int)MIN(strlen(summary_row(summary, i)->label), WIDEST_NAME));
    g_autofree char *titles = profile_titles_text(summary, width);
    text_print(out, TEXT_BOLD, "\n%s\n", titles);
    for (guint i = 0; i < shown; i++) {
        const SummaryRow *row = summary_row(summary, i);
        g_autofree char *text = profile_row_text(summary, row, width);
        text_print(out, row->tally->method->kind == CODE_MANAGED ? TEXT_PLAIN : TEXT_DIM, "%s\n",
                   text);
    }
    uint64_t rest = 0;
    for (guint i = shown; i < summary->rows->len; i++)
        rest += summary_row(summary, i)->tally->weight;
    if (shown < summary->rows->len)
        text_print(out, TEXT_DIM, "%*.2f%%  in %u more; --top 0 lists them all\n", SHARE_WIDTH - 1,
                   100 * tally_share(summary->tally, rest), summary->rows->len - shown);
}

void profile_print(FILE *out, const Summary *summary, guint top)
{
    g_autofree char *command = text_fit(summary->profile->command, 2 * WIDEST_NAME);
    g_autofree char *heading = profile_heading_text(summary);
    g_autofree char *conclusion = text_safe(summary->conclusion);
    text_print(out, TEXT_BOLD, "%s\n", command);
    text_print(out, TEXT_PLAIN, "%s\n%s\n\n", heading, conclusion);
    events_print(out, summary);
    if (summary->rows->len > 0) {
        fputc('\n', out);
        kinds_print(out, summary->tally);
        processes_print(out, summary);
        methods_print(out, summary, top);
    }
    fputs(summary->warnings->len ? "\n" : "", out);
    text_print_doubts(out, TEXT_WARNING, "Warning: ", summary->warnings);
    fputs(summary->profile->notes->len ? "\n" : "", out);
    text_print_doubts(out, TEXT_DIM, "Note: ", summary->profile->notes);
}
