/* A pull request comment: the conclusion, a table with the winners on top, the doubts folded away,
 * and a report on each winner. */
#include "report/explore/explore.h"

#include "report/explore/winner.h"
#include "report/format/table.h"
#include "stats/spell.h"

#include <string.h>

#define COLUMNS "Benchmark|Method|Confirmed ratio [95% interval]|Finding"
/* GitHub refuses a comment over 65,536 characters. */
#define MOST_SECTION_BYTES 20000
#define MOST_BYTES 62000

typedef enum {
    WINNERS,
    OTHERS,
    DOUBTS,
    SECTION_COUNT
} Section;

struct ExploreMarkdown {
    GString *text[SECTION_COUNT];
    guint left_out[SECTION_COUNT];
    GPtrArray *reports; /* of the first winners */
    gsize report_bytes;
    guint winners;
};

ExploreMarkdown *explore_markdown_new(void)
{
    ExploreMarkdown *markdown = g_new(ExploreMarkdown, 1);
    *markdown = (ExploreMarkdown){{g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)}};
    markdown->reports = g_ptr_array_new_with_free_func(g_free);
    return markdown;
}

void explore_markdown_free(ExploreMarkdown *markdown)
{
    for (Section section = 0; markdown && section < SECTION_COUNT; section++)
        g_string_free(markdown->text[section], true);
    if (markdown)
        g_ptr_array_unref(markdown->reports);
    g_free(markdown);
}

/* Takes the line. */
static void add_line(ExploreMarkdown *markdown, Section section, char *line)
{
    if (markdown->text[section]->len > MOST_SECTION_BYTES)
        markdown->left_out[section]++;
    else
        g_string_append_printf(markdown->text[section], "%s\n", line);
    g_free(line);
}

/* Only a winner has a ratio. */
static void add_row(ExploreMarkdown *markdown, const Result *result, const char *method,
                    const Ratio *ratio, const char *finding)
{
    g_autoptr(Table) table = table_new(COLUMNS);
    table_text(table, result->exploration->name);
    table_text(table, method);
    table_text(table, ratio ? spell_ratio(*ratio).text : NULL);
    table_text(table, finding);
    add_line(markdown, ratio ? WINNERS : OTHERS, table_row(table, TABLE_MARKDOWN, 1));
}

static void add_report(ExploreMarkdown *markdown, const Result *result, const MethodResult *method)
{
    markdown->winners++;
    if (markdown->report_bytes > MOST_BYTES)
        return;
    char *report = winner_markdown(result, method);
    markdown->report_bytes += strlen(report);
    g_ptr_array_add(markdown->reports, report);
}

static void add_method(ExploreMarkdown *markdown, const Result *result, const MethodResult *method)
{
    const char *name = method->study->method->name;
    if (method->verdict == VERDICT_NONE) {
        add_row(markdown, result, name, NULL, method->conclusion);
    } else {
        g_autofree char *changes = result_changes_text(method, method->best.experiment);
        add_row(markdown, result, name, &method->best.ratio, changes);
        add_report(markdown, result, method);
    }
    for (guint i = 0; i < method->doubts->len; i++) {
        g_autofree char *who = text_markdown(name),
                        *what = text_markdown(method->doubts->items[i].text);
        add_line(markdown, DOUBTS, g_strdup_printf("- **%s**: %s", who, what));
    }
}

void explore_markdown_add(ExploreMarkdown *markdown, const Result *result)
{
    if (result->methods->len == 0)
        add_row(markdown, result, "", NULL, result->conclusion);
    for (guint i = 0; i < result->methods->len; i++)
        add_method(markdown, result, result_method(result, i));
    if (result->combined.confirmation && result->combined.experiment == NO_EXPERIMENT)
        add_row(markdown, result, "together",
                result->combined_verdict != VERDICT_NONE ? &result->combined.ratio : NULL,
                result->conclusion);
}

static void print_doubts(FILE *out, const ExploreMarkdown *markdown)
{
    fprintf(out, "\n<details><summary>Doubts</summary>\n\n%s", markdown->text[DOUBTS]->str);
    if (markdown->left_out[DOUBTS] > 0)
        fprintf(out, "- and %u more\n", markdown->left_out[DOUBTS]);
    fputs("\n</details>\n", out);
}

/* They have the room that the rest leaves. */
static void print_reports(FILE *out, const ExploreMarkdown *markdown)
{
    gsize size = 0;
    guint shown = 0;
    for (Section section = 0; section < SECTION_COUNT; section++)
        size += markdown->text[section]->len;
    while (shown < markdown->reports->len &&
           (size += strlen(markdown->reports->pdata[shown])) < MOST_BYTES)
        fputs(markdown->reports->pdata[shown++], out);
    if (shown < markdown->winners)
        fprintf(out,
                "\nThe reports on %u more winners do not fit in a comment. `jitscope show "
                "--benchmark NAME --markdown` gives each.\n",
                markdown->winners - shown);
}

void explore_markdown_print(FILE *out, const ExploreMarkdown *markdown, const char *conclusion)
{
    g_autofree char *lead = text_markdown(conclusion);
    g_autoptr(Table) titles = table_new(COLUMNS);
    fprintf(out, "### jitscope explore\n\n%s\n\n", lead);
    table_print(out, titles, TABLE_MARKDOWN);
    fprintf(out, "%s%s", markdown->text[WINNERS]->str, markdown->text[OTHERS]->str);
    guint rows_left_out = markdown->left_out[WINNERS] + markdown->left_out[OTHERS];
    if (rows_left_out > 0)
        fprintf(out, "\n%u more rows do not fit in a comment.\n", rows_left_out);
    if (markdown->text[DOUBTS]->len > 0)
        print_doubts(out, markdown);
    print_reports(out, markdown);
}
