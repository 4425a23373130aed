#include "report/format/csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/format/text.h"

static void start_cell(Csv *csv)
{
    if (csv->in_row)
        fputc(',', csv->out);
    csv->in_row = true;
}

void csv_text(Csv *csv, const char *text)
{
    start_cell(csv);
    g_autofree char *safe = text_safe(text ? text : "");
    char first = safe[strspn(safe, " ")];
    /* A semicolon is the separator where decimals take commas, so it could start a new cell. */
    bool quoted = strpbrk(safe, ",\";") != NULL;
    if (quoted)
        fputc('"', csv->out);
    if (first && strchr("=+-@", first))
        fputc('\'', csv->out);
    for (const char *at = safe; *at; at++) {
        if (*at == '"')
            fputc('"', csv->out);
        fputc(*at, csv->out);
    }
    if (quoted)
        fputc('"', csv->out);
}

void csv_integer(Csv *csv, int64_t value)
{
    start_cell(csv);
    fprintf(csv->out, "%" PRId64, value);
}

void csv_number(Csv *csv, double value, int decimals)
{
    start_cell(csv);
    if (isfinite(value))
        fprintf(csv->out, "%.*f", decimals, value);
}

void csv_end_row(Csv *csv)
{
    fputc('\n', csv->out);
    csv->in_row = false;
}
