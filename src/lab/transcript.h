/* What one process did, and where a variant's processes differ from what the default's repeat.
 *
 * A line is a pattern of words with values in it: "sum=# of #". Each place in each pattern gives a
 * series, and runs are compared series by series. So a timestamp spoils only its own series,
 * threads may interleave, and a faster run may get further. Measurements are no part of a series.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Transcript Transcript;

/* The first group of `metric`, which may be NULL, is left out of each line. */
Transcript *transcript_new(const GRegex *metric);
void transcript_free(Transcript *transcript);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transcript, transcript_free)

/* Returns whether the line said more than the last of its pattern did. */
bool transcript_add_line(Transcript *transcript, const char *line, bool is_stderr);
/* "exited with status 0". A run that was cut short has no ending. */
void transcript_end(Transcript *transcript, const char *ending, bool failed);
/* How long a run took to end. */
void transcript_set_lifetime(Transcript *transcript, double seconds);
bool transcript_ended(const Transcript *transcript);

/* The differences between one run of each side, and what later runs have said of them. */
typedef struct Differences Differences;

/* Takes the default's transcript. */
Differences *differences_new(Transcript *plain, const Transcript *varied);
void differences_free(Differences *differences);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Differences, differences_free)

typedef enum {
    WITNESS_DEFAULT,        /* whatever it does not repeat is no difference */
    WITNESS_VARIANT,        /* shows a difference again, or does not */
    WITNESS_SLOWED_VARIANT, /* what it does not show came of being faster */
} Witness;

void differences_weigh(Differences *differences, const Transcript *transcript, Witness witness);

/* How many are left, and how many went because the default does not repeat itself. */
guint differences_count(const Differences *differences);
guint differences_excused(const Differences *differences);

typedef struct {
    const char *text;    /* of the plainest one: "it printed "a", where the default prints "b"" */
    bool is_failure;     /* the variant's process failed or hung */
    guint shown, missed; /* runs of the variant with it and without */
} Difference;

/* The plainest difference that came twice, where the default repeats itself; or NULL. */
const Difference *differences_plainest(const Differences *differences);
