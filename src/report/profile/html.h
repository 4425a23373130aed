/* The page of `report --html` and `phases --html`, which differ only in what comes first. */
#pragma once

#include <stdio.h>

#include "pgo/phases.h"
#include "profile/summary.h"
#include "symbols/catalog.h"

void html_profile_write(FILE *out, const Summary *summary, const Phases *phases, Catalog *catalog,
                        bool phases_first);
