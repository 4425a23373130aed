/* What an exploration says of the findings that led it. */
#pragma once

#include "explore/leads/leads.h"
#include "explore/result.h"

/* Gives each finding its proof. The leads are this explanation's. The result is NULL if there were
 * none, so that nothing was run. */
void proofs_give(Explanation *explanation, const Leads *leads, const Result *result);
