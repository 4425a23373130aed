/* Reads a recording file into a Profile. docs/internals/recording-format.md has the format. */
#pragma once

#include "profile/profile.h"

#define RECORDING_DEFAULT_PATH "jitscope.rec"

/* A recording that was cut short loads as far as it goes, with a note. */
Profile *recording_load(const char *path, GError **error);

/* The same from memory. It opens no file that the recording names. */
Profile *recording_parse(const uint8_t *data, size_t size, GError **error);
