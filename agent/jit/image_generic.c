/* Only x86-64 machine code can be searched yet. Elsewhere CSEs cannot be steered, and neither can
 * the very first method that a process compiles. */
#include "jit/image.h"

JitCompiler *jit_image_predict_compiler(const JitImage *image)
{
    (void)image;
    return NULL;
}

uintptr_t *jit_image_find_name_slot(const JitImage *image, const char *name)
{
    (void)image;
    (void)name;
    return NULL;
}

int32_t *jit_image_find_setting(const JitImage *image, const char *name)
{
    (void)image;
    (void)name;
    return NULL;
}
