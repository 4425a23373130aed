/* A pull request comment: the conclusion, a table with the winners on top, and the doubts folded
 * away. */
#include "report/explore/explore.h"

#include "report/format/text.h"

/* GitHub refuses a comment over 65,536 characters. */
enum {
    MOST_SECTION_BYTES = 20000
};

typedef struct {
    GString *text;
    guint left_out;
} Section;

struct ExploreMarkdown {
    Section winners, others, doubts;
};

ExploreMarkdown *explore_markdown_new(void)
{
    ExploreMarkdown *markdown = g_new(ExploreMarkdown, 1);
    *markdown = (ExploreMarkdown){{g_string_new(NULL)}, {g_string_new(NULL)}, {g_string_new(NULL)}};
    return markdown;
}

void explore_markdown_free(ExploreMarkdown *markdown)
{
    if (!markdown)
        return;
    g_string_free(markdown->winners.text, true);
    g_string_free(markdown->others.text, true);
    g_string_free(markdown->doubts.text, true);
    g_free(markdown);
}

/* Each cell follows its own markup. The list ends with a markup and NULL. */
static void G_GNUC_NULL_TERMINATED section_add(Section *section, const char *markup, ...)
{
    if (section->text->len > MOST_SECTION_BYTES) {
        section->left_out++;
        return;
    }
    va_list parts;
    va_start(parts, markup);
    g_string_append(section->text, markup);
    for (const char *cell; (cell = va_arg(parts, const char *));) {
        g_autofree char *escaped = text_markdown(cell);
        g_string_append(section->text, escaped);
        g_string_append(section->text, va_arg(parts, const char *));
    }
    va_end(parts);
}

static void add_row(Section *section, const Result *result, const char *method, const char *ratio,
                    const char *finding)
{
    section_add(section, "| ", result->exploration->name, " | ", method, " | ", ratio, " | ",
                finding, " |\n", NULL);
}

static void add_method(ExploreMarkdown *markdown, const Result *result, const MethodResult *method)
{
    const char *name = method->study->method->name;
    if (method->verdict == VERDICT_NONE) {
        add_row(&markdown->others, result, name, "", method->conclusion);
    } else {
        g_autofree char *ratio = ratio_text(method->best.ratio);
        g_autofree char *changes = result_changes_text(method, method->best.experiment);
        add_row(&markdown->winners, result, name, ratio, changes);
    }
    for (guint i = 0; i < method->doubts->len; i++)
        section_add(&markdown->doubts, "- **", name, "**: ", method->doubts->items[i].text, "\n",
                    NULL);
}

void explore_markdown_add(ExploreMarkdown *markdown, const Result *result)
{
    if (result->methods->len == 0)
        add_row(&markdown->others, result, "", "", result->conclusion);
    for (guint i = 0; i < result->methods->len; i++)
        add_method(markdown, result, result_method(result, i));
    if (result->combined.confirmation && result->combined.experiment == NO_EXPERIMENT) {
        bool won = result->combined_verdict != VERDICT_NONE;
        g_autofree char *ratio = ratio_text(result->combined.ratio);
        add_row(won ? &markdown->winners : &markdown->others, result, "together", won ? ratio : "",
                result->conclusion);
    }
}

void explore_markdown_print(FILE *out, const ExploreMarkdown *markdown, const char *conclusion)
{
    g_autofree char *lead = text_markdown(conclusion);
    fprintf(out, "### jitscope explore\n\n%s\n\n", lead);
    fprintf(out,
            "| Benchmark | Method | Confirmed ratio [95%% interval] | Finding "
            "|\n|---|---|---|---|\n%s%s",
            markdown->winners.text->str, markdown->others.text->str);
    if (markdown->winners.left_out + markdown->others.left_out > 0)
        fprintf(out, "\n%u more rows do not fit in a comment.\n",
                markdown->winners.left_out + markdown->others.left_out);
    if (markdown->doubts.text->len == 0)
        return;
    fprintf(out, "\n<details><summary>Doubts</summary>\n\n%s", markdown->doubts.text->str);
    if (markdown->doubts.left_out > 0)
        fprintf(out, "- and %u more\n", markdown->doubts.left_out);
    fputs("\n</details>\n", out);
}
