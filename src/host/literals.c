#include "host/literals.h"

#include <string.h>

/* A string literal is its size in bytes plus one, and then UTF-16 (ECMA-335 II.24.2.4). */
bool assembly_has_literal(GMappedFile *assembly, const char *ascii, size_t length)
{
    g_autofree char *literal = g_malloc0(2 * length + 1);
    literal[0] = (char)(2 * length + 1);
    for (size_t i = 0; i < length; i++)
        literal[1 + 2 * i] = ascii[i];
    gsize size = g_mapped_file_get_length(assembly);
    return size > 0 && memmem(g_mapped_file_get_contents(assembly), size, literal, 2 * length + 1);
}
