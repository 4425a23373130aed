/* The worker's side of `reprofile`: recompiles methods on trial, and puts their old code back
 * unless the command says in time that it wants the new. wire/messages.h has the steps. */
#pragma once

#include "clr.h"
#include "wire/messages.h"

/* The caller has enabled recompilation, and holds unloading back. */
HResult renew_obey(const RenewMessage *request);
/* When renew_check_deadline is next due, or 0. */
uint64_t renew_deadline_ns(void);
void renew_check_deadline(void);
/* For the end of a conversation: puts back all that is on trial. */
void renew_abandon(void);

/* Whether a method may yet be compiled in our way, for which the JIT's callbacks are needed. */
bool renew_needs_callbacks(void);
