#include "host/kernel_file.h"

#include "host/format.h"

char *kernel_file_read(const char *format, ...)
{
    g_autofree char *path = FORMAT_ARGUMENTS(format);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}
