/* Names for the methods that the runtime implements in native code, which optimised code calls
 * directly. Its stripped library gives none, but it keeps a list by which to bind them. */
#pragma once

#include "wire/writer.h"

/* Appends "System.Threading.Monitor.Exit_FastPath" or the like. False if this is none of them, or
 * if several share the code. */
bool internal_call_name(Writer *name, uintptr_t address);
