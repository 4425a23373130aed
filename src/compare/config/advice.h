/* How to make a configuration permanent. */
#pragma once

#include "compare/config/known.h"

/* Arrays of lines. `csproj` and `runtimeconfig` are two ways of saying the same; `variables` are
 * the settings that neither can express, and are needed with either. */
typedef struct {
    GPtrArray *csproj;
    GPtrArray *runtimeconfig;
    GPtrArray *variables;
} Advice;

/* With `known`, a property that the runtime does not read becomes a variable. It may be NULL. */
Advice *advice_new(const Config *config, const KnownSettings *known);
void advice_free(Advice *advice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Advice, advice_free)
