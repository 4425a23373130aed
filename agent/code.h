/* Gathers the events of one compilation into one CODE message.
 *
 * They arrive one after another on the compiling thread, which keeps them until the compilation
 * has finished. At that moment the code keeps alive everything that it refers to, so those things
 * can be named safely. */
#pragma once

#include "clr.h"
#include "wire/messages.h"

void code_take_method(Cursor payload);
void code_take_il_map(Cursor payload);
void code_take_inline_chunk(Cursor payload);
/* Sends what this thread has gathered about the function, and drops the rest. */
void code_finish(FunctionId function, uint64_t rejit_id);

/* For the worker, which holds off unloading meanwhile. */
void code_describe_existing(const ExistingMessage *existing);
void code_take_unload(Cursor payload);
