/* Picks the code version that a user means by a part of a name, a tier or a number. */
#pragma once

#include "profile/tally.h"

typedef struct {
    const char *pattern; /* NULL for the hottest managed method */
    Tier tier;           /* TIER_UNKNOWN for any */
    int number;          /* from 1, in Method.versions; 0 for the hottest */
} CodeChoice;

/* Accepts the spellings of tier_name() in any letter case. The error lists them. */
bool code_choice_parse_tier(CodeChoice *choice, const char *text, GError **error);

/*
 * The methods that the pattern names, hottest first and never empty. An async method's name also
 * names its state machine. The error says what became of a method that has no code: which caller
 * inlined it, or that it is not managed.
 */
GPtrArray *code_choice_methods(const CodeChoice *choice, const Profile *profile, const Tally *tally,
                               GError **error);

/* The hottest version that suits the choice, or the latest if none of them has samples. */
const CodeVersion *code_choice_version(const CodeChoice *choice, const Method *method,
                                       const Tally *tally, GError **error);

/* The hottest code of another method that inlined this one, or NULL. */
const CodeVersion *code_hottest_inliner(const Profile *profile, const Tally *tally,
                                        const Method *method);
