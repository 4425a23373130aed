/* What is remembered of each method that has been in trouble, and the rules that keep a watch from
 * repeating itself: when to look closer, when to tell, and when to try new code.
 *
 * A case is open while its trouble lasts. The first trial comes at once. After each one the trouble
 * must last four times as long without a break, so phases that alternate soon get no more trials.
 * Times are seconds on any one clock. A casebook outlasts the profiles that its methods are from.
 */
#pragma once

#include "profile/profile.h"

typedef enum {
    TROUBLE_STALE,
    TROUBLE_STUCK,
} Trouble;

typedef struct {
    Trouble trouble;
    bool is_open, is_certain, is_told;
    double opened_at, seen_at;
    double share;  /* of the samples, those that showed the trouble */
    uint64_t code; /* the address of the body; 0 for whichever is seen next */
    guint excuses; /* closer looks that found nothing */
    double excused_until;
    guint trials;
    bool was_kept; /* the last trial's code */
} Case;

typedef struct Casebook Casebook;

Casebook *casebook_new(void);
void casebook_free(Casebook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Casebook, casebook_free)

/* All instantiations of a method share a case. It is made if need be, and holds until a review. */
Case *casebook_case(Casebook *book, Trouble trouble, const Method *method);
/* Opens the case, or keeps it open. */
Case *casebook_see(Casebook *book, Trouble trouble, const CodeVersion *code, double share,
                   double now);
/* After all that so many samples since `from` showed was seen at `now`: closes the cases that they
 * would have shown too, and forgets those that are long past. */
void casebook_review(Casebook *book, Trouble trouble, double from, double now, guint samples);
guint casebook_size(const Casebook *book);

bool case_is_excused(const Case *one, double now);
/* A closer look bore it out, or did not. */
void case_confirm(Case *one);
void case_excuse(Case *one, double now);

/* How long its trouble must last before the next trial. */
double case_patience(const Case *one);
bool case_is_due(const Case *one, double now);
void case_tried(Case *one, bool kept, double now);
