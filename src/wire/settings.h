/* The JIT's settings that are worth varying for one method. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *value;   /* decimal, or "all" for a list of methods */
    double impact;       /* as in Decision */
    const char *meaning; /* of that value, as an imperative */
    bool experimental;   /* may miscompile: it is tried only on request, and no plan applies it */
} Setting;

/* It ends with a row of NULLs. */
extern const Setting SETTINGS[];

#define SETTING_IS_UNSAFE "is an experimental setting, under which the JIT can miscompile"

/* The row with this name and value, or with any value for NULL. NULL if there is none. */
const Setting *setting_find(const char *name, const char *value);
/* Whether the table has it, and not as experimental. */
bool setting_is_safe(const char *name, const char *value);
