/* Messages are written to the socket by the thread that made them, so that what a process did
 * just before it crashed or was killed has already left it. */
#include "agent.h"
#include "host/clock.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MAX_BACKLOG = 64 << 20, /* A command that has stopped reading must not exhaust the host. */
    MAX_QUEUED = 64 << 10,
    MAX_IDLE = 256 << 10, /* of an empty backlog */
    MAX_NOTE = 512,
};

static Channel *channel_lock(void)
{
    pthread_mutex_lock(&agent.channel.lock);
    return &agent.channel;
}

static void channel_unlock(Channel *const *channel)
{
    pthread_mutex_unlock(&(*channel)->lock);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a variable */
#define CHANNEL_LOCKED(name) __attribute__((cleanup(channel_unlock))) Channel *name = channel_lock()

void channel_open(int socket)
{
    CHANNEL_LOCKED(channel);
    channel->socket = socket;
    channel->given_up = channel->congested = false;
}

void channel_close(void)
{
    CHANNEL_LOCKED(channel);
    if (channel->socket >= 0)
        close(channel->socket);
    channel->socket = -1;
    channel->sent = 0;
    writer_clear(&channel->backlog);
    for (int kind = 0; kind < TOLD_KIND_COUNT; kind++)
        id_set_clear(&channel->told[kind]);
}

void channel_abandon(void)
{
    CHANNEL_LOCKED(channel);
    channel->socket = channel->wake = -1;
}

static void backlog_write(Channel *channel)
{
    Writer *backlog = &channel->backlog;
    int host_errno = errno;
    while (channel->sent < backlog->size) {
        ssize_t written = send(channel->socket, backlog->data + channel->sent,
                               backlog->size - channel->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (written < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        channel->given_up |= written < 0;
        channel->sent = written < 0 ? backlog->size : channel->sent + (size_t)written;
    }
    if (channel->sent >= backlog->size / 2) {
        writer_consume(backlog, channel->sent);
        channel->sent = 0;
    }
    bool congested = backlog->size > 0;
    if (!congested && backlog->capacity > MAX_IDLE)
        writer_clear(backlog);
    if (congested && !channel->congested)
        eventfd_write(channel->wake, 1);
    channel->congested = congested;
    errno = host_errno;
}

static void channel_give_up(Channel *channel, const char *reason)
{
    message_encode(&channel->backlog, &(Message){.type = MESSAGE_NOTE,
                                                 .time_ns = clock_now_ns(),
                                                 .note = {NOTE_STOOD_DOWN, 0, reason}});
    channel->given_up = true;
    eventfd_write(channel->wake, 1);
}

static void backlog_append(Channel *channel, const Message *message)
{
    if (channel->socket < 0 || channel->given_up)
        return;
    Writer *backlog = &channel->backlog;
    size_t before = backlog->size;
    message_encode(backlog, message);
    if (backlog->failed || backlog->size - before > MESSAGE_MAX_BODY) {
        backlog->size = before;
        backlog->failed = false;
        channel_give_up(channel, "the agent had no room for a message, and stood down");
    } else if (backlog->size - channel->sent > MAX_BACKLOG) {
        channel_give_up(channel, "jitscope fell 64 MB behind the agent, which stood down");
    } else if (backlog->size / MAX_QUEUED != before / MAX_QUEUED) {
        backlog_write(channel);
    }
}

void channel_queue(const Message *message)
{
    CHANNEL_LOCKED(channel);
    backlog_append(channel, message);
}

void channel_flush(void)
{
    CHANNEL_LOCKED(channel);
    if (channel->socket >= 0)
        backlog_write(channel);
}

void channel_send(const Message *message)
{
    channel_queue(message);
    channel_flush();
}

void channel_note(const char *format, ...)
{
    char text[MAX_NOTE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    channel_send(&(Message){
        .type = MESSAGE_NOTE, .time_ns = clock_now_ns(), .note = {NOTE_LIMITED, 0, text}});
}

bool channel_has_told(ToldKind kind, uint64_t id)
{
    CHANNEL_LOCKED(channel);
    return id_set_has(&channel->told[kind], id);
}

void channel_tell_once(ToldKind kind, uint64_t id, const Message *message)
{
    CHANNEL_LOCKED(channel);
    if (channel->socket < 0 || id_set_has(&channel->told[kind], id))
        return;
    id_set_add(&channel->told[kind], id);
    if (message)
        backlog_append(channel, message);
}

void channel_forget(uint64_t module)
{
    CHANNEL_LOCKED(channel);
    id_set_remove(&channel->told[TOLD_MODULE], module);
    id_set_clear(&channel->told[TOLD_METHOD]);
    id_set_clear(&channel->told[TOLD_SYMBOL]);
    id_set_clear(&channel->told[TOLD_PROFILE]);
    id_set_clear(&channel->told[TOLD_OWNER]);
}

ChannelState channel_drain(void)
{
    CHANNEL_LOCKED(channel);
    if (channel->socket < 0)
        return CHANNEL_OVER;
    backlog_write(channel);
    if (channel->congested)
        return CHANNEL_CONGESTED;
    return channel->given_up ? CHANNEL_OVER : CHANNEL_CLEAR;
}
