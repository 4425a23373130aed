/* The words that every form of a diff's report shares. The caller frees them. None of it is yet
 * safe for a terminal or for Markdown. */
#pragma once

#include "diff/result.h"
#include "report/format/table.h"
#include "stats/spell.h"

/* "new is slower: 2.104x [2.021, 2.190]" */
char *diff_words_verdict(const Difference *difference);
/* The same for a command or recordings; for a suite, how many benchmarks had each verdict. */
char *diff_words_conclusion(const Diff *diff);
/* NULL without a gate. */
char *diff_words_gate(const Diff *diff);
/* What would decide an unclear result; else NULL. */
char *diff_words_budget(const Difference *difference);
/* "412 us/op before, 866 us/op after, over 8 pairs of processes"; NULL unless timed. */
char *diff_words_medians(const Difference *difference);
/* Why no method is listed, where one would be expected; else NULL. Not to be freed. */
const char *diff_words_no_methods(const Difference *difference);

/* The verdict, or "added", "removed" or "failed". Not to be freed. */
const char *diff_words_status(const Difference *difference);
/* "Scanner.cs:6", or "". */
char *diff_words_place(const Change *change);
/* "+96%", "-1.5%" */
Spelt diff_spell_part(double part);

/* The differences, the most slowed first and those that failed before them. Free the array alone.
 */
GPtrArray *diff_ranked(const Diff *diff);
/* Whether it is more than "the same" or a gate that passed, with nothing to add. */
bool difference_is_notable(const Difference *difference);

/* A row for each of the first `count` of those. */
Table *diff_table(const Diff *diff, const GPtrArray *ranked, guint count);

/* The doubts of all differences, each once, and with its benchmark's name unless all have it. */
Doubts *diff_words_doubts(const Diff *diff);
