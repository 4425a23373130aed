/* Tells the runtime's types and methods from any other address, among modules that were told. */
#pragma once

#include "clr.h"

bool handle_is_type(uintptr_t address);
/* The type that the method at this address belongs to, or 0 if there is no method. */
ClassId handle_method_owner(uintptr_t address);
