/* Finds methods whose optimised code was tuned for behaviour that the program no longer has.
 *
 * Dynamic PGO turns a virtual or delegate call into "if the receiver is the usual one, run its body
 * inline; otherwise call". A method is stale when the calls now take the fallback. That shows in
 * one window of samples, with no earlier samples to compare against, so a short recording taken
 * after attaching is enough. It needs the code's bytes; names of the guarded types only improve the
 * wording. */
#pragma once

#include "profile/profile.h"
#include "profile/tally.h"

typedef struct {
    const Method *method;
    const CodeVersion *code;   /* the optimised body that holds the guard */
    double share;              /* of the window's samples, in that body */
    uint32_t guard_offset;     /* of the guard's comparison in the body */
    uint64_t receiver;         /* the runtime's id of the type or the method that it expects */
    uint64_t expected_samples; /* on the path that the guard favours */
    uint64_t fallback_samples; /* on the other path */
    char *reason;              /* the evidence, as one sentence */
} StaleMethod;

/* The stale methods among the samples that `filter` accepts (NULL: all of the first event), hottest
 * first and each once. An array of StaleMethod that owns the reasons; free it with g_array_unref.
 * It takes from 100 to several thousand samples in a method. */
GArray *stale_find(const Profile *profile, const SampleFilter *filter);

/* The hottest method that looks stale, but has too few samples to tell. NULL if there is none. */
const Method *stale_find_suspect(const Profile *profile, const SampleFilter *filter);

/* For each byte of the code, whether it lies in the fallback call of a guard for that
 * receiver, or with 0 for any. NULL if the code has
 * no guards to go by. The caller frees it. */
bool *stale_fallback_bytes(const CodeVersion *code, uint64_t receiver);
