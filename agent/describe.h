/* Tells the command about modules and methods, each once in a conversation. */
#pragma once

#include "clr.h"
#include "names.h"
#include "wire/runtime_events.h"

void describe_module(ModuleId module, uint64_t time_ns);
void describe_loaded_modules(void);
void describe_module_unload(ModuleId module);

void describe_type(ClassId type);

/* For a method with metadata; false for any other. Its module is described first. */
bool describe_method(FunctionId function);
/* The same, for a caller that has the name already. */
void describe_named_method(FunctionId function, MethodName *method);
/* For the others. They are described every time, because their ids are given out again. */
void describe_method_from_event(const MethodEvent *event);

/* Between these the worker may use ids that it did not get in a callback: no module unloads. */
void unloading_hold(void);
/* For the host's threads, which may have a lock that the worker is waiting for. It gives up soon.
 */
bool unloading_try_hold(void);
void unloading_release(void);

/* Whether the methods of a module that the command names can be recompiled. Hold unloading. */
bool module_allows_rejit(ModuleId module);
