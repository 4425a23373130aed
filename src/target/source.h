/* A non-blocking descriptor and the bytes read from it that have not been handed out yet: a
 * program's output, taken by the line, or an agent's socket, taken by the message. */
#pragma once

#include "target/event.h"

typedef struct {
    int fd;
    bool ended; /* Nothing more will be read. */
    Writer bytes;
    size_t taken;
    uint64_t read_ns;
    bool is_cutting; /* The rest of an overlong line is being dropped. */
} Source;

/* Reads once, and returns the new bytes. This ends the life of lines and messages taken before. */
Cursor source_fill(Source *source);
/* Reads what a socket already holds, and ends the source. */
void source_read_rest(Source *source);
void source_clear(Source *source);

/* The next whole line, or the last one unfinished once the source has ended; or NULL. */
const char *source_take_line(Source *source);
DecodeResult source_take_message(Source *source, Message *message);
