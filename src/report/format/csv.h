/* CSV as in RFC 4180, with LF line ends. Start from `Csv csv = {.out = stream};`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *out;
    bool in_row;
} Csv;

/* NULL is an empty cell. Text that a spreadsheet would run as a formula gets a leading quote. */
void csv_text(Csv *csv, const char *text);
void csv_integer(Csv *csv, int64_t value);
/* NaN and the infinities are empty cells. */
void csv_number(Csv *csv, double value, int decimals);
void csv_end_row(Csv *csv);
