/* A launched program's captured output: its lines, and the last few for a message. */
#include "target/target.h"
#include "target/target_private.h"

#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>

enum {
    TAIL_BYTES = 2000,
    TAIL_LINES = 15
};

static void tail_append(GString *tail, const char *line)
{
    if (tail->len > 4 * TAIL_BYTES)
        g_string_erase(tail, 0, (gssize)(tail->len - TAIL_BYTES));
    g_string_append_len(tail, line, (gssize)strnlen(line, TAIL_BYTES / 2));
    g_string_append_c(tail, '\n');
}

char *target_output_tail(const Target *target)
{
    const GString *tail = target->tail;
    size_t start = tail->len;
    for (size_t at = tail->len, lines = 0; at-- > 0 && lines < TAIL_LINES;) {
        if ((at == 0 || tail->str[at - 1] == '\n') && tail->len - at < TAIL_BYTES) {
            start = at;
            lines++;
        }
    }
    return g_strchomp(g_utf8_make_valid(tail->str + start, -1));
}

bool streams_take(Target *target, TargetEvent *event)
{
    for (int i = 0; i < STREAM_COUNT; i++) {
        const char *line = source_take_line(&target->streams[i]);
        if (!line)
            continue;
        tail_append(target->tail, line);
        *event = (TargetEvent){TARGET_LINE, target->pid, target->streams[i].read_ns, .line = line,
                               .is_stderr = i == STREAM_ERRORS};
        return true;
    }
    return false;
}

void stream_fill(Target *target, Source *stream)
{
    Cursor fresh = source_fill(stream);
    if (target->echo)
        fwrite(fresh.data, 1, fresh.size, stderr);
    stream->ended |= target->is_over && fresh.size == 0;
    if (stream->ended)
        target_poll_change(target, EPOLL_CTL_DEL, stream->fd, 0);
}
