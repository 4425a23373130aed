/* What a number counts, from the words around it: "ms", "seconds", "k req/s", "batch_us=". */
#pragma once

#include <stdbool.h>

typedef struct {
    char kind[48]; /* equal for units that convert: "s", "s/op", "req/s", a plain word, or "" */
    double scale;  /* in seconds, bytes or ones, and per second */
    bool known;    /* it measures time, size or a rate; any other word may be no unit at all */
    bool time, rate;
} Unit;

/* Reads the unit that follows a number, if any, and returns its end. */
const char *unit_read(const char *text, Unit *unit);

/* A unit of time that ends the text before a number, as in "batch_us=" and "time (ms): ". */
bool unit_read_label(const char *line, const char *number, Unit *unit);

/* Whether the words just before a number, or its unit, say that more may be better. */
bool unit_suggests_rate(const char *line, const char *number, const Unit *unit);
