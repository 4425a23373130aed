/* Samples what a program throws, waits for and allocates, each with its managed stack.
 *
 * A program may do any of these without pause, and the runtime's news of each costs it time. So
 * only a few a second are told, and the news itself is turned off for most of the time: that of
 * exceptions while there are many, and that of allocations except in short bursts. */
#pragma once

#include "clr.h"
#include "wire/cursor.h"

enum {
    INCIDENTS_STEP_MS = 25
};

/* From the runtime's callbacks and events. */
void incidents_take_throw(ObjectId exception);
void incidents_take_wait(Cursor payload);
void incidents_take_allocation(Cursor payload);
void incidents_take_collection(void);

/* These are for the worker. At the start of a conversation: */
void incidents_begin(void);
/* Every step. True if the answer below has changed. */
bool incidents_step(void);
bool incidents_want_exceptions(void);
