/* Short enough for a pull request's comment, whatever the size of the suite. */
#include "report/diff/diff.h"
#include "report/diff/words.h"

enum {
    MOST_ROWS = 15,
    MOST_EXPLAINED = 5,
    MOST_METHODS = 5,
    MOST_CHANGES = 2,
    MOST_DOUBTS = 5,
    LONGEST_LINE = 600,
};

static void paragraph_print(FILE *out, const char *before, const char *text, const char *after)
{
    g_autofree char *fitted = text ? text_fit(text, LONGEST_LINE) : NULL;
    g_autofree char *escaped = fitted ? text_markdown(fitted) : NULL;
    if (escaped)
        fprintf(out, "%s%s%s\n\n", before, escaped, after);
}

static void methods_print(FILE *out, const Difference *difference)
{
    guint count = MIN(difference->methods->len, MOST_METHODS);
    g_autoptr(Table) table =
        table_new(difference->status == DIFFERENCE_SHARES ? "share>|method|line|why"
                                                          : "part>|method|line|why");
    for (guint i = 0; i < count; i++) {
        const MethodDelta *method = difference_method(difference, i);
        g_autofree char *place = diff_words_place(method_delta_change(method, 0));
        g_autofree char *name = text_fit(method->written, LONGEST_LINE);
        g_autoptr(GString) why = g_string_new(NULL);
        for (guint change = 0; change < MIN(method->changes->len, MOST_CHANGES); change++)
            g_string_append_printf(why, "%s%s", change ? " " : "",
                                   method_delta_change(method, change)->text);
        table_text(table, diff_spell_part(method_delta_part(method)).text);
        table_text(table, name);
        table_text(table, place);
        table_text(table, why->str);
    }
    if (count) {
        table_print(out, table, TABLE_MARKDOWN);
        fputc('\n', out);
    }
    if (difference->methods->len > count)
        fprintf(out, "And %u more methods.\n\n", difference->methods->len - count);
}

static void details_print(FILE *out, const Difference *difference)
{
    g_autofree char *budget = diff_words_budget(difference);
    paragraph_print(out, "", budget, "");
    paragraph_print(out, "", diff_words_no_methods(difference), "");
    methods_print(out, difference);
}

static void suite_print(FILE *out, const Diff *diff)
{
    g_autoptr(GPtrArray) notable = diff_ranked(diff);
    for (guint i = notable->len; i-- > 0;)
        if (!difference_is_notable(notable->pdata[i]))
            g_ptr_array_remove_index(notable, i);
    if (notable->len == 0)
        return;
    g_autoptr(Table) table = diff_table(diff, notable, MIN(notable->len, MOST_ROWS));
    table_print(out, table, TABLE_MARKDOWN);
    fputc('\n', out);
    if (notable->len > MOST_ROWS)
        fprintf(out, "And %u more benchmarks.\n\n", notable->len - MOST_ROWS);
    for (guint i = 0; i < MIN(notable->len, MOST_EXPLAINED); i++) {
        const Difference *difference = notable->pdata[i];
        paragraph_print(out, "**", difference->name, "**");
        paragraph_print(out, "It failed on ", difference->failure, "");
        details_print(out, difference);
    }
}

void diff_print_markdown(FILE *out, const Diff *diff)
{
    const Difference *first = diff->differences->pdata[0];
    g_autofree char *conclusion = diff_words_conclusion(diff), *gate = diff_words_gate(diff);
    paragraph_print(out, "### ", conclusion, "");
    paragraph_print(out, "", gate, "");
    if (diff->differences->len > 1) {
        suite_print(out, diff);
    } else {
        paragraph_print(out, "**", first->name, "**");
        details_print(out, first);
    }
    g_autoptr(Doubts) doubts = diff_words_doubts(diff);
    for (guint i = 0; i < MIN(doubts->len, MOST_DOUBTS); i++)
        paragraph_print(out, "> ", doubts->items[i].text, "");
    if (doubts->len > MOST_DOUBTS)
        fprintf(out, "> And %u more notes.\n\n", doubts->len - MOST_DOUBTS);
    g_autofree char *old = text_markdown(diff->labels[SIDE_OLD]);
    g_autofree char *new = text_markdown(diff->labels[SIDE_NEW]);
    fprintf(out, "<sub>jitscope diff. Old: %s. New: %s.</sub>\n", old, new);
}
