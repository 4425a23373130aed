#include "jit/unroller.h"

bool unroller_find(const JitImage *image, Unroller *unroller)
{
    (void)image;
    (void)unroller;
    return false;
}

bool unroller_set(const JitImage *copy, const JitImage *original, const Unroller *unroller,
                  unsigned rounds)
{
    (void)copy;
    (void)original;
    (void)unroller;
    (void)rounds;
    return false;
}
