/* What lasts for the whole watch of one process, through all its attachments. */
#pragma once

#include "watch/casebook.h"
#include "watch/news.h"

/* Something that is earned at a steady rate, up to a limit, and may be overdrawn. */
typedef struct {
    double rate, limit;
    double left, at;
} Allowance;

Allowance allowance_full(double rate, double limit);
double allowance_left(Allowance *allowance);

typedef struct {
    pid_t pid;
    bool mends;
    NewsSink sink;
    double start; /* by clock_now_seconds */
    Casebook *cases;
    Allowance looks; /* seconds of sampling a busy process */
    Allowance phase_lines;
    guint phases_untold;
} Vigil;

/* These fill in the time, the process and the text. */
void vigil_tell(const Vigil *vigil, News news, const char *format, ...) G_GNUC_PRINTF(3, 4);
void vigil_note(const Vigil *vigil, const char *format, ...) G_GNUC_PRINTF(2, 3);
