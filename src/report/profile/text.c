/* The text of `report`: what was recorded, where the time went, the hot methods, the doubts. */
#include "report/profile/profile.h"

#include <inttypes.h>
#include <string.h>

#include "host/clock.h"
#include "report/format/table.h"
#include "stats/spell.h"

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
    bool part = summary->filter.from || summary->filter.to;
    g_autofree char *span =
        g_strconcat(part ? spell_duration(summary->from_s).text : "", part ? " to " : "",
                    spell_duration(summary->to_s).text, NULL);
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

static void row_add(Table *table, const Summary *summary, const SummaryRow *row, int name_width)
{
    const Method *method = row->tally->method;
    TextStyle style = method->kind == CODE_MANAGED ? TEXT_PLAIN : TEXT_DIM;
    table_cell(table, style, "%.2f%%", 100 * tally_share(summary->tally, row->tally->weight));
    if (summary->profile->has_stacks)
        table_cell(table, style, "%.2f%%",
                   100 * tally_share(summary->tally, row->tally->total_weight));
    for (guint event = 0; event < summary->tallies->len; event++)
        if (event != summary->filter.event)
            table_cell(table, style, "%.2f%%", 100 * summary_event_share(summary, method, event));
    g_autofree char *name = text_fit(row->label, name_width);
    table_cell(table, style, "%s", name);
    g_autoptr(GString) where = g_string_new(NULL);
    if (method->kind == CODE_MANAGED && row->tally->weight > 0)
        tiers_append(where, summary->tally, row->tally->tier_weight);
    else
        g_string_append(where, code_kind_name(method->kind));
    if (method->kind == CODE_NATIVE && method->name[0] != '[') {
        g_autofree char *file = g_path_get_basename(method->module->path);
        g_string_append_printf(where, ", %s", file);
    }
    table_cell(table, style, "%s%s", where->str, summary->by_total && row->is_host ? ", host" : "");
}

Table *profile_table(const Summary *summary, guint rows, int name_width)
{
    Table *table = table_new(summary->profile->has_stacks ? "Self>7| Total>7" : "Self>7");
    for (guint event = 0; event < summary->tallies->len; event++)
        if (event != summary->filter.event)
            table_column(table, "  >7", summary_event(summary, event)->name);
    table_column(table, "  ", "Method");
    table_column(table, "  ", "Tier or kind");
    for (guint i = 0; i < rows; i++)
        row_add(table, summary, summary_row(summary, i), name_width);
    return table;
}

static void events_print(FILE *out, const Summary *summary)
{
    g_autoptr(Table) table = table_new(">14|  ");
    for (guint event = 0; event < summary->tallies->len; event++) {
        const Tally *tally = summary->tallies->pdata[event];
        const ProfileEvent *about = summary_event(summary, event);
        if (about->nanoseconds)
            table_text(table, spell_duration((double)tally->weight / NS_PER_SECOND).text);
        else
            table_number(table, (double)tally->weight, 0);
        table_cell(table, TEXT_PLAIN, "%s, from %" PRIu64 " samples", about->name, tally->samples);
    }
    table_print(out, table, TABLE_TEXT);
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
    g_autoptr(Table) table = table_new(">7|  <13| ");
    guint count = 0;
    for (guint i = 0; i < processes->len; i++) {
        const Process *process = processes->pdata[i];
        double share = tally_share(summary->tally, summary->tally->process_weight[i]);
        if (share < LEAST_PROCESS_SHARE)
            continue;
        g_autofree char *command =
            text_fit(process->command ? process->command : process->name, WIDEST_NAME);
        table_cell(table, TEXT_PLAIN, "%.2f%%", 100 * share);
        table_cell(table, TEXT_PLAIN, "--pid %u", process->pid);
        table_text(table, command);
        count++;
    }
    if (count <= 1)
        return;
    fputc('\n', out);
    table_print(out, table, TABLE_TEXT);
}

static void methods_print(FILE *out, const Summary *summary, guint top)
{
    guint shown = top ? MIN(top, summary->rows->len) : summary->rows->len;
    g_autoptr(Table) table = profile_table(summary, shown, WIDEST_NAME);
    fputc('\n', out);
    table_print(out, table, TABLE_TEXT);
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
