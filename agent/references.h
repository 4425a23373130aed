/* Names what compiled code points at, while the process is still there to ask. */
#pragma once

#include "wire/messages.h"

/* Queues a SYMBOL for each address in the code's bytes that is new and can be named. */
void references_describe(const CodeMessage *code);
