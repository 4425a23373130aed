/* Tells the command about modules and methods, each once in a conversation. */
#pragma once

#include "clr.h"
#include "wire/runtime_events.h"

void describe_module(ModuleId module, uint64_t time_ns);
void describe_loaded_modules(void);
void describe_module_unload(ModuleId module);

/* For a method with metadata; false for any other. Its module is described first. */
bool describe_method(FunctionId function);
/* For any method that has code. One without metadata is named by the event, every time, because
 * its id is given out again once it is collected. */
void describe_compiled_method(const MethodEvent *event);
