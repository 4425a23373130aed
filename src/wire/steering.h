/* What the command and the agent say to each other about steering the JIT. */
#pragma once

#define STEERING_HOLD "hold="
#define STEERING_HOLD_SEPARATOR "."

enum {
    STEERING_MAX_CHANGES = 512,
    STEERING_MAX_CHANGE_TEXT = 4096,
};
