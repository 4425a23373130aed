/* Set in a process that compiles from a recorded PGO profile: see agent/replay.h. */
#pragma once

#define REPLAY_VARIABLE "JITSCOPE_REPLAY"
