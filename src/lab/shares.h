/* A method's share of a profile, as far as its own decisions can change it: its own samples, those
 * of the stubs and helpers that it calls, and those of the small callees that it might inline. A
 * small callee keeps its samples too, so shares can add up to more than the whole. */
#pragma once

#include "profile/tally.h"
#include "symbols/catalog.h"

/* tally_new, with those samples added to `code_weight`. Without stacks there are none. */
Tally *shares_tally_new(const Profile *profile, const SampleFilter *filter, Catalog *catalog);

/* Whether any few hundredths of a second, since the code was compiled, hold the same part of it as
 * any other, and leave a rest beside it. Otherwise only whole operations can be compared. */
bool shares_are_even(const Profile *profile, const SampleFilter *filter, Catalog *catalog,
                     const CodeVersion *code);

/* Whether much of the time is in Tier1 code whose caller has yet to reach that tier, and may then
 * inline it. `promoted_ns` is when such a caller had half of the calls that this takes, or 0. */
bool shares_await_caller(const Profile *profile, const SampleFilter *filter, Catalog *catalog,
                         uint64_t *promoted_ns);
