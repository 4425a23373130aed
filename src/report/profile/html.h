/* The page of `report`, `phases` and `explain`, which differ only in what comes first. */
#pragma once

#include <stdio.h>

#include "explain/finding.h"
#include "pgo/phases.h"
#include "profile/summary.h"
#include "symbols/catalog.h"

void html_profile_write(FILE *out, const Summary *summary, const Phases *phases, Catalog *catalog,
                        bool phases_first);
void html_explanation_write(FILE *out, const Explanation *explanation, const SampleFilter *filter,
                            Catalog *catalog);
