/* Names what compiled code points at, while the process is still there to ask.
 *
 * A program waits for each method's first code. So under WATCH_UNHURRIED the addresses in code that
 * is not optimised are only noted, and the worker names them. */
#pragma once

#include "wire/messages.h"

#include <pthread.h>

enum {
    REFERENCES_STEP_MS = 25
};

typedef struct {
    pthread_mutex_t lock;
    Writer noted;
} References;

/* Queues a SYMBOL for each address in the code's bytes that is new and can be named. */
void references_describe(const CodeMessage *code);

/* Names those that were only noted: every step, and before a module or the runtime goes. */
void references_catch_up(void);
