/* Running totals by which the command judges what a change costs the host: its requests, its CPU
 * time, and how long callers have had to wait for recompilations. Any thread may call. */
#pragma once

#include "wire/messages.h"

void meter_take_request(void);
void meter_recompilation_started(void);
void meter_recompilation_finished(void);

MeterMessage meter_read(void);
