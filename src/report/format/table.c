#include "report/format/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/format.h"

typedef struct {
    int gap, width;
    bool right;
} Column;

typedef struct {
    const char *text; /* safe for a terminal */
    TextStyle style;
    bool is_number;
} Cell;

struct Table {
    GArray *columns;
    GArray *cells; /* the titles first */
    GStringChunk *texts;
    bool has_titles;
};

#define table_column_at(table, i) (&g_array_index((table)->columns, Column, i))

static void cell_add(Table *table, Cell cell)
{
    g_autofree char *safe = text_safe(cell.text ? cell.text : "");
    Column *column = table_column_at(table, table->cells->len % table->columns->len);
    column->width = MAX(column->width, (int)g_utf8_strlen(safe, -1));
    cell.text = g_string_chunk_insert(table->texts, safe);
    g_array_append_val(table->cells, cell);
}

void table_column(Table *table, const char *layout, const char *title)
{
    const char *side = strpbrk(layout, "<>");
    Column column = {(int)strspn(layout, " "), side ? (int)strtol(side + 1, NULL, 10) : 0,
                     side && *side == '>'};
    g_array_append_val(table->columns, column);
    table->has_titles |= *title != '\0';
    cell_add(table, (Cell){title, TEXT_DIM});
}

Table *table_new(const char *columns)
{
    Table *table = g_new(Table, 1);
    *table = (Table){g_array_new(false, false, sizeof(Column)),
                     g_array_new(false, false, sizeof(Cell)), g_string_chunk_new(BUFSIZ)};
    g_auto(GStrv) layouts = g_strsplit(columns, "|", -1);
    for (char **layout = layouts; *layout; layout++) {
        g_autofree char *title = g_strchug(g_strndup(*layout, strcspn(*layout, "<>")));
        table_column(table, *layout, title);
    }
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    g_array_unref(table->columns);
    g_array_unref(table->cells);
    g_string_chunk_free(table->texts);
    g_free(table);
}

void table_cell(Table *table, TextStyle style, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    cell_add(table, (Cell){text, style});
}

void table_text(Table *table, const char *text)
{
    cell_add(table, (Cell){text});
}

void table_number(Table *table, double value, int decimals)
{
    g_autofree char *text = isfinite(value) ? g_strdup_printf("%.*f", decimals, value) : NULL;
    cell_add(table, (Cell){text, .is_number = true});
}

static void text_row(GString *line, const Table *table, const Cell *cells, bool colour)
{
    int owed = 0; /* spaces, which are only written if something follows them */
    for (guint i = 0; i < table->columns->len; i++) {
        const Column *column = table_column_at(table, i);
        int padding = column->width - (int)g_utf8_strlen(cells[i].text, -1);
        owed += column->gap + (column->right ? padding : 0);
        if (*cells[i].text) {
            g_string_append_printf(line, "%*s", owed, "");
            text_append(line, colour ? cells[i].style : TEXT_PLAIN, cells[i].text);
            owed = 0;
        }
        owed += column->right ? 0 : padding;
    }
}

static void markdown_row(GString *line, const Table *table, const Cell *cells, bool colour)
{
    (void)colour;
    g_string_append_c(line, '|');
    for (guint i = 0; i < table->columns->len; i++) {
        g_autofree char *text = text_markdown(cells[i].text);
        const char *mark = cells[i].style == TEXT_GOOD || cells[i].style == TEXT_HOT ? "**" : "";
        g_string_append_printf(line, " %s%s%s |", mark, text, mark);
    }
    for (guint i = 0; cells == (Cell *)table->cells->data && i < table->columns->len; i++)
        g_string_append_printf(line, "%s---%s|", i ? "" : "\n|",
                               table_column_at(table, i)->right ? ":" : "");
}

static void csv_row(GString *line, const Table *table, const Cell *cells, bool colour)
{
    (void)colour;
    for (guint i = 0; i < table->columns->len; i++) {
        g_autoptr(GString) text = g_string_new(cells[i].text);
        char first = text->str[strspn(text->str, " ")];
        bool is_formula = !cells[i].is_number && first && strchr("=+-@", first);
        /* A semicolon is the separator where decimals take commas, so it could start a new cell. */
        const char *quote = strpbrk(text->str, ",\";") ? "\"" : "";
        g_string_replace(text, "\"", "\"\"", 0);
        g_string_append_printf(line, "%s%s%s%s%s", i ? "," : "", quote, is_formula ? "'" : "",
                               text->str, quote);
    }
}

static char *row_format(const Table *table, TableFormat format, guint row, bool colour)
{
    static void (*const formats[])(GString *, const Table *, const Cell *, bool) = {
        [TABLE_TEXT] = text_row, [TABLE_MARKDOWN] = markdown_row, [TABLE_CSV] = csv_row};
    guint first = row * table->columns->len;
    GString *line = g_string_new(NULL);
    formats[format](line, table, &g_array_index(table->cells, Cell, first), colour);
    return g_string_free(line, false);
}

char *table_row(const Table *table, TableFormat format, guint row)
{
    return row_format(table, format, row, false);
}

static void print_from(FILE *out, const Table *table, TableFormat format, guint row)
{
    for (bool colour = text_has_colour(out); row < table->cells->len / table->columns->len; row++) {
        g_autofree char *line = row_format(table, format, row, colour);
        fprintf(out, "%s\n", line);
    }
}

void table_print(FILE *out, const Table *table, TableFormat format)
{
    print_from(out, table, format, table->has_titles ? 0 : 1);
}

void table_print_rows(FILE *out, const Table *table, TableFormat format)
{
    print_from(out, table, format, 1);
}
