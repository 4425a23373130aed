/* Which methods to recompile. */
#pragma once

#include "pgo/reprofile.h"
#include "profile/tally.h"

/* Appends a ReprofileEntry for each method that a pattern names, or with no patterns for each stale
 * one, and then for those that have to go with them. Fails unless each pattern names one method.
 * Sentences on what it may have missed go to `notes`. */
bool reprofile_choose(const Profile *profile, const SampleFilter *window,
                      const char *const *patterns, GArray *entries, Doubts *notes, GError **error);

/* The share of all its instantiations together. */
double reprofile_share(const Tally *tally, const Method *method);
