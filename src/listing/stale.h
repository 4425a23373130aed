/* Finds methods whose optimised code was tuned for behaviour that the program no longer has.
 *
 * Dynamic PGO turns a virtual or delegate call into "if the receiver is the usual one, run its body
 * inline; otherwise call". What it never saw running it moves to the method's end, and inlines
 * little there. A method is stale when the calls now take the fallback, or such cold code is hot.
 * That shows in one window of samples, with no earlier samples to compare against, so a short
 * recording taken after attaching is enough. It needs the code's bytes; stacks make it surer. */
#pragma once

#include "listing/stale/method.h"
#include "profile/tally.h"

/* "guard" or "cold". */
const char *stale_kind_name(StaleKind kind);

/* The stale methods among the samples that `filter` accepts (NULL: all of the first event), hottest
 * first and each once. An array of StaleMethod that owns the reasons; free it with g_array_unref.
 * It takes from 100 to several thousand samples in a method. */
GArray *stale_find(const Profile *profile, const SampleFilter *filter);

/* The same, with the suspects: those that look stale, but have too few samples to be certain. */
GArray *stale_search(const Profile *profile, const SampleFilter *filter);
bool stale_is_certain(const StaleMethod *stale);

/* The hottest method that looks stale and is not certain, or NULL. */
const Method *stale_find_suspect(const Profile *profile, const SampleFilter *filter);

/* For each byte of the code, whether it lies in the fallback call of a guard for that
 * receiver, or with 0 for any. NULL if the code has
 * no guards to go by. The caller frees it. */
bool *stale_fallback_bytes(const CodeVersion *code, uint64_t receiver);
