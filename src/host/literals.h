/* The strings that a .NET assembly spells, found without reading its metadata. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool assembly_has_literal(GMappedFile *assembly, const char *ascii, size_t length);
