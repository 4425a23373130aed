/* Scripts that teach a shell the commands, their options and what kind of value each takes. */
#pragma once

#include <stdio.h>

void completion_print_bash(FILE *out);
void completion_print_zsh(FILE *out);
