#include "host/embedded.h"

#include <string.h>

#define EMBED(symbol, name, file)                                                                  \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" file "\"\n.byte 0\n.popsection");      \
    extern const char(symbol)[] __attribute__((visibility("hidden")));
#include "embedded.inc"
#undef EMBED

const char *embedded_text(const char *path)
{
    static const struct {
        const char *name, *text;
    } files[] = {
#define EMBED(symbol, name, file) {name, symbol},
#include "embedded.inc" /* NOLINT(readability-duplicate-include) */
        {NULL, NULL}};
    for (size_t i = 0; files[i].name; i++)
        if (strcmp(files[i].name, path) == 0)
            return files[i].text;
    return NULL;
}
