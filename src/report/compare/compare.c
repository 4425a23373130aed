/* The text and Markdown reports have one outline, and differ in how they set a heading, a sentence,
 * a table and a block of code. The outline: the conclusion, the headline table, the other figures,
 * what to know about them, where the differences lie, and how to keep the winner. */
#include "report/compare/compare.h"

#include "report/compare/words.h"
#include "report/format/text.h"

enum {
    MOST_COLUMNS = FIGURES_MAX + 1,
    METHOD_WIDTH = 60
};

typedef struct {
    char *text;
    TextStyle style;
} Cell;

/* Row after row, the titles first. */
typedef struct {
    GArray *cells;
    const char *alignment; /* 'l' or 'r' for each column, and so their number */
} Table;

typedef struct {
    FILE *out;
    bool markdown;
} Page;

static void cell_clear(void *cell)
{
    g_free(((Cell *)cell)->text);
}

static Table table_new(const char *alignment)
{
    Table table = {g_array_new(false, false, sizeof(Cell)), alignment};
    g_array_set_clear_func(table.cells, cell_clear);
    return table;
}

static void table_clear(Table *table)
{
    g_array_unref(table->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)

static void table_take(Table *table, TextStyle style, char *text)
{
    Cell cell = {text_safe(text), style};
    g_array_append_val(table->cells, cell);
    g_free(text);
}

static void table_add(Table *table, TextStyle style, const char *text)
{
    table_take(table, style, g_strdup(text));
}

static void table_print_text(FILE *out, const Table *table)
{
    guint columns = (guint)strlen(table->alignment);
    int widths[MOST_COLUMNS] = {0};
    for (guint i = 0; i < table->cells->len; i++) {
        int width = (int)g_utf8_strlen(g_array_index(table->cells, Cell, i).text, -1);
        widths[i % columns] = MAX(widths[i % columns], width);
    }
    int owed = 0; /* spaces, which are only written if something follows them */
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        int padding = widths[i % columns] - (int)g_utf8_strlen(cell->text, -1);
        bool right = table->alignment[i % columns] == 'r';
        owed += 2 + (right ? padding : 0);
        if (*cell->text) {
            fprintf(out, "%*s", owed, "");
            text_print(out, cell->style, "%s", cell->text);
            owed = 0;
        }
        owed += right ? 0 : padding;
        if ((i + 1) % columns == 0) {
            fputc('\n', out);
            owed = 0;
        }
    }
}

static void table_print_markdown(FILE *out, const Table *table)
{
    guint columns = (guint)strlen(table->alignment);
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        g_autofree char *text = text_markdown(cell->text);
        const char *mark = cell->style == TEXT_GOOD || cell->style == TEXT_HOT ? "**" : "";
        fprintf(out, "| %s%s%s %s", mark, text, mark, (i + 1) % columns ? "" : "|\n");
        for (guint column = 0; i + 1 == columns && column < columns; column++)
            fprintf(out, "|---%s%s", table->alignment[column] == 'r' ? ":" : "",
                    column + 1 < columns ? "" : "|\n");
    }
}

static void page_table(const Page *page, const Table *table)
{
    (page->markdown ? table_print_markdown : table_print_text)(page->out, table);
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
    g_auto(Table) table = table_new("lrrll");
    const char *titles[] = {"configuration", "runs", words_figure_title(comparison, kind),
                            "cost [95% interval]", "verdict"};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_add(&table, TEXT_DIM, titles[i]);
    for (guint i = 0; i < comparison->outcome_count; i++) {
        const ConfigOutcome *outcome = &comparison->outcomes[i];
        const Figure *figure = &outcome->figures[kind];
        table_add(&table, TEXT_PLAIN, outcome->config->name);
        table_take(&table, TEXT_PLAIN, g_strdup_printf("%u", outcome->runs));
        table_take(&table, TEXT_PLAIN, words_value(comparison, kind, figure->median));
        table_take(&table, TEXT_PLAIN, words_ratio(figure));
        table_add(&table, verdict_style(figure->verdict),
                  outcome->failure ? "failed" : words_verdict(comparison, outcome, kind));
    }
    page_table(page, &table);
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
    g_autofree char *alignment = g_strnfill(count + 1, 'l');
    g_auto(Table) table = table_new(alignment);
    table_add(&table, TEXT_DIM, "configuration");
    for (guint column = 0; column < count; column++)
        table_add(&table, TEXT_DIM, words_figure_title(comparison, kinds[column]));
    for (guint i = 0; i < comparison->outcome_count; i++) {
        const ConfigOutcome *outcome = &comparison->outcomes[i];
        table_add(&table, TEXT_PLAIN, outcome->config->name);
        for (guint column = 0; column < count; column++)
            table_take(&table, verdict_style(outcome->figures[kinds[column]].verdict),
                       words_cell(comparison, outcome, kinds[column]));
    }
    page_table(page, &table);
}

static void changes_print(const Page *page, const Comparison *comparison,
                          const ConfigOutcome *outcome)
{
    if (!outcome->changes || outcome->changes->len == 0)
        return;
    g_autofree char *title = g_strdup_printf("where %s differs, in %% of %s", outcome->config->name,
                                             comparison->outcomes[0].config->name);
    g_auto(Table) table = table_new("lrrrl");
    const char *titles[] = {title, "before", "after", "change", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_add(&table, TEXT_DIM, titles[i]);
    for (guint i = 0; i < outcome->changes->len; i++) {
        const MethodChange *change = &g_array_index(outcome->changes, MethodChange, i);
        double lost = change->after - change->before;
        table_take(&table, TEXT_PLAIN, text_fit(change->name, METHOD_WIDTH));
        table_take(&table, TEXT_PLAIN, g_strdup_printf("%.0f", 100 * change->before));
        table_take(&table, TEXT_PLAIN, g_strdup_printf("%.0f", 100 * change->after));
        table_take(&table, lost > 0 ? TEXT_HOT : TEXT_GOOD, g_strdup_printf("%+.0f", 100 * lost));
        table_take(&table, TEXT_PLAIN, words_change(change));
    }
    page_table(page, &table);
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
