/* The text and Markdown reports have one outline, and differ in how they set a heading, a sentence,
 * a table and a block of code. The outline: the conclusion, the headline table, the other figures,
 * what to know about them, where the differences lie, and how to keep the winner. */
#include "report/compare/compare.h"

#include "report/compare/words.h"
#include "report/format/table.h"
#include "stats/spell.h"

enum {
    METHOD_WIDTH = 60
};

typedef struct {
    FILE *out;
    bool markdown;
} Page;

static void page_table(const Page *page, const Table *table)
{
    table_print(page->out, table, page->markdown ? TABLE_MARKDOWN : TABLE_TEXT);
    fputc('\n', page->out);
}

/* A paragraph. On a terminal, the lines of a program's output that it quotes stay lines. */
static void page_say(const Page *page, TextStyle style, const char *text)
{
    if (!text)
        return;
    if (page->markdown) {
        g_autofree char *safe = text_markdown(text);
        const char *mark = style == TEXT_BOLD ? "**" : "";
        fprintf(page->out, "%s%s%s%s\n\n", style == TEXT_WARNING ? "> " : "", mark, safe, mark);
    } else {
        text_print(page->out, style, "%s%s", style == TEXT_WARNING ? "Note: " : "", text);
        fputs("\n\n", page->out);
    }
}

static void page_heading(const Page *page, const char *text)
{
    g_autofree char *safe = page->markdown ? text_markdown(text) : text_safe(text);
    text_print(page->out, TEXT_PLAIN, page->markdown ? "### %s\n\n" : "%s\n", safe);
}

/* Four spaces make a block of code in Markdown too, and unlike a fence nothing inside can end it.
 */
static void page_code(const Page *page, const char *title, const GPtrArray *lines)
{
    if (lines->len == 0)
        return;
    fprintf(page->out, page->markdown ? "%s\n\n" : "  %s\n", title);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *safe = text_safe(lines->pdata[i]);
        text_print(page->out, page->markdown ? TEXT_PLAIN : TEXT_SOURCE, "    %s\n", safe);
    }
    fputc('\n', page->out);
}

static TextStyle verdict_style(RatioVerdict verdict)
{
    return verdict == RATIO_FASTER ? TEXT_GOOD : verdict == RATIO_SLOWER ? TEXT_HOT : TEXT_PLAIN;
}

static void headline_print(const Page *page, const Comparison *comparison)
{
    FigureKind kind = comparison->headline;
    g_autoptr(Table) table = table_new("  configuration|  runs>");
    table_column(table, "  >", words_figure_title(comparison, kind));
    table_column(table, "  ", "cost [95% interval]");
    table_column(table, "  ", "verdict");
    for (guint i = 0; i < comparison->outcome_count; i++) {
        const ConfigOutcome *outcome = &comparison->outcomes[i];
        const Figure *figure = &outcome->figures[kind];
        table_text(table, outcome->config->name);
        g_autofree char *median = words_value(comparison, kind, figure->median);
        table_number(table, outcome->runs, 0);
        table_text(table, median);
        table_text(table, figure->pairs ? spell_ratio(figure->ratio).text : NULL);
        table_cell(table, verdict_style(figure->verdict), "%s",
                   outcome->failure ? "failed" : words_verdict(comparison, outcome, kind));
    }
    page_table(page, table);
}

static void figure_add(Table *table, const Comparison *comparison, const ConfigOutcome *outcome,
                       FigureKind kind)
{
    const Figure *figure = &outcome->figures[kind];
    g_autofree char *value = words_value(comparison, kind, figure->median);
    TextStyle style = verdict_style(figure->verdict);
    if (style == TEXT_PLAIN)
        table_text(table, value);
    else
        table_cell(table, style, "%s (%s)", value, spell_times(figure->ratio.ratio).text);
}

static void figures_print(const Page *page, const Comparison *comparison)
{
    static const FigureKind order[] = {FIGURE_STARTUP, FIGURE_SETTLE, FIGURE_WALL,
                                       FIGURE_CPU,     FIGURE_MEMORY, FIGURE_METRIC};
    FigureKind kinds[FIGURES_MAX];
    guint count = 0;
    for (guint i = 0; i < comparison->figure_count; i++) {
        FigureKind kind = i < G_N_ELEMENTS(order) ? order[i] : i;
        if (kind != comparison->headline && comparison_has_figure(comparison, kind))
            kinds[count++] = kind;
    }
    g_autoptr(Table) table = table_new("  configuration");
    for (guint column = 0; column < count; column++)
        table_column(table, "  ", words_figure_title(comparison, kinds[column]));
    for (guint i = 0; i < comparison->outcome_count; i++) {
        const ConfigOutcome *outcome = &comparison->outcomes[i];
        table_text(table, outcome->config->name);
        for (guint column = 0; column < count; column++)
            figure_add(table, comparison, outcome, kinds[column]);
    }
    page_table(page, table);
}

static void changes_print(const Page *page, const Comparison *comparison,
                          const ConfigOutcome *outcome)
{
    if (!outcome->changes || outcome->changes->len == 0)
        return;
    g_autofree char *title = g_strdup_printf("where %s differs, in %% of %s", outcome->config->name,
                                             comparison->outcomes[0].config->name);
    g_autoptr(Table) table = table_new("");
    const char *titles[] = {title, "before", "after", "change", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_column(table, i > 0 && *titles[i] ? "  >" : "  ", titles[i]);
    for (guint i = 0; i < outcome->changes->len; i++) {
        const MethodChange *change = &g_array_index(outcome->changes, MethodChange, i);
        double lost = change->after - change->before;
        g_autofree char *name = text_fit(change->name, METHOD_WIDTH), *how = words_change(change);
        table_text(table, name);
        table_number(table, 100 * change->before, 0);
        table_number(table, 100 * change->after, 0);
        table_cell(table, lost > 0 ? TEXT_HOT : TEXT_GOOD, "%+.0f", 100 * lost);
        table_text(table, how);
    }
    page_table(page, table);
}

static void advice_print(const Page *page, const Comparison *comparison)
{
    const Advice *advice = comparison->advice;
    if (!advice)
        return;
    g_autofree char *title = g_strdup_printf("To keep %s:", comparison->winner->config->name);
    page_say(page, TEXT_BOLD, title);
    page_code(page, "In the .csproj:", advice->csproj);
    page_code(page,
              "Or in the runtimeconfig.json, under \"runtimeOptions\":", advice->runtimeconfig);
    if (advice->csproj->len > 0)
        page_say(page, TEXT_PLAIN, ADVICE_PLACE);
    page_code(page,
              advice->csproj->len ? "And in the environment, since no project setting does it:"
                                  : "In the environment, since no project setting does it:",
              advice->variables);
}

static void comparison_print(const Page *page, const Comparison *comparison)
{
    g_autofree char *conclusion = words_conclusion(comparison);
    page_heading(page, comparison->benchmark);
    page_say(page, TEXT_BOLD, conclusion);
    if (!comparison->outcomes[0].failure) {
        headline_print(page, comparison);
        figures_print(page, comparison);
        g_autofree char *method = words_method(comparison);
        page_say(page, TEXT_DIM, method);
    }
    for (guint i = 0; i < comparison->outcome_count; i++) {
        g_autofree char *break_even = words_break_even(comparison, &comparison->outcomes[i]);
        page_say(page, TEXT_PLAIN, break_even);
    }
    g_autoptr(Doubts) doubts = words_doubts(comparison);
    for (guint i = 0; i < doubts->len; i++)
        page_say(page, TEXT_WARNING, doubts->items[i].text);
    for (guint i = 0; i < comparison->outcome_count; i++)
        changes_print(page, comparison, &comparison->outcomes[i]);
    advice_print(page, comparison);
}

/* A comment is read from its top, and a terminal from its bottom. */
static void page_fill(const Page *page, const GPtrArray *comparisons)
{
    g_autofree char *overall = comparisons->len > 1 ? words_overall_conclusion(comparisons) : NULL;
    page_say(page, TEXT_BOLD, page->markdown ? overall : NULL);
    for (guint i = 0; i < comparisons->len; i++)
        comparison_print(page, comparisons->pdata[i]);
    page_say(page, TEXT_BOLD, page->markdown ? NULL : overall);
}

void comparisons_print(FILE *out, const GPtrArray *comparisons)
{
    page_fill(&(Page){out, .markdown = false}, comparisons);
}

void comparisons_print_markdown(FILE *out, const GPtrArray *comparisons)
{
    page_fill(&(Page){out, .markdown = true}, comparisons);
}
