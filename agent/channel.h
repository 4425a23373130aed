/* The agent's end of the conversation. Any thread may send, and none ever waits for the command:
 * what the socket does not take at once is kept for the worker. With no command, sending is a
 * no-op. The channel also remembers what this conversation has been told. */
#pragma once

#include "id_set.h"
#include "wire/messages.h"

#include <pthread.h>

typedef enum {
    TOLD_MODULE,
    TOLD_METHOD,
    TOLD_SYMBOL,
    TOLD_CODE,
    TOLD_PROFILE,
    TOLD_OWNER, /* a type that was checked, of which no message tells */
    TOLD_KIND_COUNT
} ToldKind;

typedef struct {
    pthread_mutex_t lock;
    int socket;     /* -1 between conversations. */
    int wake;       /* An eventfd that rouses the worker when there is a backlog. */
    bool given_up;  /* Nothing more is taken; the backlog still drains. */
    bool congested; /* The socket was full, and the worker is watching it. */
    Writer backlog;
    size_t sent; /* Of the backlog. */
    IdSet told[TOLD_KIND_COUNT];
} Channel;

void channel_open(int socket);
void channel_close(void);
/* Lets go of the descriptors without closing them, since their numbers are no longer ours. */
void channel_abandon(void);

/* Sends a message as it is; its time is the caller's to set. An opaque one is
 * `(Message){.type = MESSAGE_STEERING_FIRST, .body = cursor_make(bytes, size)}`. */
void channel_send(const Message *message);
/* The same, but it goes out with the next channel_send or channel_flush. */
void channel_queue(const Message *message);
void channel_flush(void);
/* Sends a NOTE_LIMITED. */
void channel_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

bool channel_has_told(ToldKind kind, uint64_t id);
/* Queues the message unless `id` was told already. With NULL, only marks it as told. */
void channel_tell_once(ToldKind kind, uint64_t id, const Message *message);
/* After a module unloads, its id and any other may come to mean something else. */
void channel_forget(uint64_t module);

typedef enum {
    CHANNEL_CLEAR,
    CHANNEL_CONGESTED,
    CHANNEL_OVER
} ChannelState;
/* For the worker: writes what the socket will take. */
ChannelState channel_drain(void);
