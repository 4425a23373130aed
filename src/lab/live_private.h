/* What the parts of the live process share.
 *
 * Each stage returns false when it cannot go on. The reason is then in the Attempt (an error
 * or an outcome), in a method's obstacle, or in the process (it has ended). */
#pragma once

#include "lab/build.h"
#include "record/clock/sample_clock.h"

#define NOT_RECOMPILED                                                                             \
    "the hot method was not recompiled on request, as happens when it is inlined or no longer "    \
    "called"

typedef struct {
    pid_t pid;
    uint64_t id;
    uint8_t mvid[MVID_SIZE];
} LoadedModule;

/* One hot method. */
typedef struct {
    const char *obstacle;
    uint64_t quickest_ns; /* of its swaps so far */

    /* In this process. */
    Variant *variant;       /* that it runs; NULL until it is first swapped */
    uint64_t default_hash;  /* of its default code; 0 until it has been seated */
    uint64_t usable_ns;     /* from when its values count */
    bool timed;             /* this placement has had its slice */
    Measurement placed;     /* void if the variant was not applied */
    const Variant *wanted;  /* by the next swap, or NULL */
    const CodeVersion *old; /* while it is being swapped, else NULL */
} Seat;

typedef struct Live {
    Lab *lab;
    Variant *none;
    SampleClock *clock;
    Seat *seats;
    guint count;
    uint64_t swap_ns; /* that the swaps for a slice have lately taken */

    Trial *trial;
    bool keeps_osr; /* its methods get enough calls in OSR code to be timed there */
    bool sampled;
    GArray *modules; /* LoadedModule */
    guint swaps;
} Live;

typedef struct {
    const Variant *const *variants;
    Measurement result; /* of the process */
    GError *error;
    bool seated;       /* the defaults have all been swapped in */
    bool not_compiled; /* a variant was not */
    bool shared;       /* variants of earlier requests may still be running */
} Attempt;

static inline const SubjectPace *pace_of(const Live *live)
{
    return &live->lab->preparation->pace;
}

/* Keeps `modules` up to date. `data` is the Live. */
void live_note_module(Target *target, const TargetEvent *event, void *data);
bool live_step(Live *live, Attempt *attempt);
/* What each method runs. The caller frees the array. */
const Variant **live_variants_new(const Live *live);
/* Gives every method what is `wanted` of it. */
bool live_swap(Live *live, Attempt *attempt);
