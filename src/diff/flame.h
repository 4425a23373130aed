/* The two sides' stacks as one tree, with inlined calls put back so that the trees are alike. */
#pragma once

#include "diff/ledger.h"

/* `named` holds the Twin of each of the difference's methods. Its total must be set. */
void flame_fill(Difference *difference, const Ledger *ledger, GPtrArray *named);
