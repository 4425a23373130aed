/* Merging stores, with copies of one exploration that were each continued on their own. */
#pragma once

#include "store/store.h"

/* As store_merge. Two such copies become one that has every trial of both, once. */
bool explorations_merge(Store *store, const char *other_folder, const char *key,
                        MergeCounts *counts, GError **error);
