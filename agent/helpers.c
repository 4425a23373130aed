#include "helpers.h"

const char *helper_name(uintptr_t address)
{
    (void)address;
    return NULL;
}
