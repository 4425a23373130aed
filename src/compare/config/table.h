/* The runtime settings that people vary most, and their other names. Any setting that the runtime
 * knows can be compared; these can also be checked, and recommended as project settings. */
#pragma once

#include <stdbool.h>

typedef enum {
    VALUE_SWITCH,  /* 0 or 1 in the environment; false or true elsewhere */
    VALUE_NUMBER,  /* hexadecimal in the environment; decimal elsewhere */
    VALUE_DECIMAL, /* decimal everywhere */
} ValueKind;

typedef struct {
    const char *key;
    ValueKind kind;
    const char *json;     /* its name in runtimeconfig.json, or NULL */
    const char *property; /* its MSBuild property, or NULL */
    const char *nickname; /* what people call it, or NULL */
} SettingRow;

/* NULL if the table does not have it. */
const SettingRow *setting_row(const char *key);
/* By any of its names, in any letter case. */
const SettingRow *setting_row_by_alias(const char *name);

/* A variable's value as runtimeconfig.json and a project spell it. The caller frees it. */
char *setting_row_value(const SettingRow *row, const char *value);
