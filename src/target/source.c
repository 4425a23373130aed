/* Lines and messages are handed out in place, and their room is reclaimed at the next read. */
#include "target/source.h"

#include "host/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024
};

Cursor source_fill(Source *source)
{
    writer_consume(&source->bytes, source->taken);
    source->taken = 0;
    /* One more, so that a last line without an end can be given its terminator. */
    uint8_t *room = writer_extend(&source->bytes, READ_SIZE + 1);
    if (!room) {
        source->ended = true;
        return cursor_make(NULL, 0);
    }
    ssize_t result = TEMP_FAILURE_RETRY(read(source->fd, room, READ_SIZE));
    source->ended |= result == 0 || (result < 0 && errno != EAGAIN);
    size_t size = result > 0 ? (size_t)result : 0;
    source->bytes.size -= READ_SIZE + 1 - size;
    if (size > 0)
        source->read_ns = clock_now_ns();
    return cursor_make(room, size);
}

void source_read_rest(Source *source)
{
    shutdown(source->fd, SHUT_RD);
    while (!source->ended && source_fill(source).size > 0) {
    }
    source->ended = true;
}

void source_clear(Source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    writer_clear(&source->bytes);
    *source = (Source){.fd = -1, .ended = true};
}

const char *source_take_line(Source *source)
{
    while (source->taken < source->bytes.size) {
        char *line = (char *)source->bytes.data + source->taken;
        size_t left = source->bytes.size - source->taken;
        const char *newline = memchr(line, '\n', left);
        if (!newline && !source->ended && left <= TARGET_MAX_LINE)
            return NULL;
        size_t length = newline ? (size_t)(newline - line) : left;
        source->taken += newline ? length + 1 : length;
        bool is_rest = source->is_cutting;
        source->is_cutting = !newline;
        if (is_rest)
            continue;
        if (length > 0 && line[length - 1] == '\r')
            length--;
        line[MIN(length, TARGET_MAX_LINE)] = '\0';
        return line;
    }
    return NULL;
}

DecodeResult source_take_message(Source *source, Message *message)
{
    Cursor in = cursor_make(source->bytes.data, source->bytes.size);
    cursor_seek(&in, source->taken);
    DecodeResult result = message_decode(&in, message);
    source->taken = in.offset;
    return result;
}
