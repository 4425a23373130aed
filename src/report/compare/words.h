/* The words and numbers that every form of a comparison's report shares. The caller frees what is
 * not const. None of it is yet safe for a terminal or for Markdown. */
#pragma once

#include "compare/result.h"

#define ADVICE_PLACE "These belong to the executable's project. On a library they have no effect."

/* One sentence, about one benchmark or about all. */
char *words_conclusion(const Comparison *comparison);
char *words_overall_conclusion(const GPtrArray *comparisons);

/* The comparison's doubts, after those on failed configurations and on two modes. */
Doubts *words_doubts(const Comparison *comparison);

/* How runs were made, where that bears on the figures; or NULL. */
char *words_method(const Comparison *comparison);

/* NULL if start-up and steady state agree. */
char *words_break_even(const Comparison *comparison, const ConfigOutcome *outcome);

/* "baseline", or the verdict on the figure. */
const char *words_verdict(const Comparison *comparison, const ConfigOutcome *outcome,
                          FigureKind kind);

/* Whether any configuration has that figure. */
bool comparison_has_figure(const Comparison *comparison, FigureKind kind);

/* "steady state", "CPU time", "page-faults". */
const char *words_figure_title(const Comparison *comparison, FigureKind kind);
/* "412 ms", "31.2 MB", "1.52M"; "-" for NAN. */
char *words_value(const Comparison *comparison, FigureKind kind, double value);
/* "Tier1 to FullOpts", "no longer inlined"; "" if neither changed. */
char *words_change(const MethodChange *change);
