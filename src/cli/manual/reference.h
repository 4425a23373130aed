/* Every command with its options, as the commands themselves declare them. The manual page and the
 * shells' completions are made from this, so they cannot disagree with --help. */
#pragma once

#include "cli/command.h"

#define JITSCOPE_PURPOSE                                                                           \
    "Shows what the .NET JIT did with a program's hot code, and finds by experiment\n"             \
    "what it should have done."

typedef enum {
    VALUE_NONE,
    VALUE_TEXT,
    VALUE_FILE,
    VALUE_FOLDER,
    VALUE_PROCESS,
    VALUE_CHOICE, /* its name is the choices, joined by bars */
} ValueKind;

/* The commands in alphabetical order, ending in NULL. */
extern const Command *const reference_commands[];

/* Its visible GOptionEntry items, --help last. Only their text may be used. */
GArray *reference_options(const Command *command);
ValueKind reference_value(const GOptionEntry *option);
