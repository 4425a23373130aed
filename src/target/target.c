/* One epoll set holds every descriptor. target_next hands out all that has been read before it
 * reads again, once from each ready source, so no source can starve another, and memory stays
 * bounded however much a program prints. */
#include "target/target_private.h"

#include "host/clock.h"
#include "host/error.h"
#include "target/process.h"
#include "wire/address.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    MAX_READY = 64,
    TAIL_BYTES = 2000,
    TAIL_LINES = 15,
    HANG_UP_SECONDS = 2
};

#define SYNC_AFTER_RUNDOWN UINT32_MAX

typedef struct {
    TargetListener listener;
    void *data;
} Subscriber;

static void link_free(gpointer data)
{
    Link *link = data;
    /* A program that is being held may have a copy of the descriptor. */
    shutdown(link->source.fd, SHUT_RDWR);
    source_clear(&link->source);
    writer_clear(&link->unsent);
    g_free(link);
}

Target *target_new(uint32_t watch, GError **error)
{
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll < 0) {
        error_set_errno(error, "cannot watch a process");
        return NULL;
    }
    Target *target = g_new(Target, 1);
    *target = (Target){
        .epoll = epoll,
        .watch = watch,
        .links = g_ptr_array_new_with_free_func(link_free),
        .subscribers = g_array_new(false, false, sizeof(Subscriber)),
        .listener = -1,
        .streams = {{.fd = -1, .ended = true}, {.fd = -1, .ended = true}},
        .tail = g_string_new(NULL),
        .hang_up_timer = -1,
        .rundown = RUNDOWN_NONE,
    };
    return target;
}

void target_free(Target *target)
{
    if (!target)
        return;
    keeper_clear(&target->keeper);
    g_ptr_array_unref(target->links);
    g_array_unref(target->subscribers);
    rundown_clear(&target->rundown);
    for (int i = 0; i < STREAM_COUNT; i++)
        source_clear(&target->streams[i]);
    const int descriptors[] = {target->listener, target->hang_up_timer, target->epoll};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    g_string_free(target->tail, true);
    g_free(target->command);
    g_free(target);
}

pid_t target_pid(const Target *target)
{
    return target->pid;
}

int target_fd(const Target *target)
{
    return target->epoll;
}

const TargetExit *target_exit(const Target *target)
{
    return target->has_exited ? &target->exit : NULL;
}

static void poll_change(Target *target, int operation, int fd, uint32_t events)
{
    epoll_ctl(target->epoll, operation, fd, &(struct epoll_event){events, {.fd = fd}});
}

void target_poll_descriptor(Target *target, int fd)
{
    poll_change(target, EPOLL_CTL_ADD, fd, EPOLLIN);
}

static void source_read_rest(Source *source)
{
    shutdown(source->fd, SHUT_RD);
    while (!source->ended && source_fill(source).size > 0) {
    }
    source->ended = true;
}

Link *target_add_link(Target *target, int socket)
{
    Link *link = g_new0(Link, 1);
    link->pid = socket_peer(socket).pid;
    link->source.fd = socket;
    /* After an exec, what the old program said comes before the new one's HELLO. */
    for (guint i = 0; i < target->links->len; i++) {
        Link *old = target->links->pdata[i];
        if (old->pid == link->pid)
            source_read_rest(&old->source);
    }
    g_ptr_array_add(target->links, link);
    target_poll_descriptor(target, socket);
    return link;
}

static void link_flush(Target *target, Link *link)
{
    ssize_t written = send(link->source.fd, link->unsent.data + link->sent,
                           link->unsent.size - link->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    link->sent += written > 0 ? (size_t)written : 0;
    if (link->sent == link->unsent.size || (written < 0 && errno != EAGAIN)) {
        writer_clear(&link->unsent);
        link->sent = 0;
    }
    poll_change(target, EPOLL_CTL_MOD, link->source.fd,
                link->unsent.size ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

static void link_send(Target *target, Link *link, const Message *message)
{
    message_encode(&link->unsent, message);
    link_flush(target, link);
}

bool target_send(Target *target, pid_t pid, const Message *message)
{
    bool sent = false;
    for (guint i = 0; i < target->links->len; i++) {
        Link *link = target->links->pdata[i];
        if ((pid == 0 || link->pid == pid) && link->state != LINK_NEW && !link->source.ended) {
            link_send(target, link, message);
            sent = true;
        }
    }
    return sent;
}

/* The socket stays readable, so a caller's poll wakes for the disconnection. */
static void link_drop(Link *link)
{
    shutdown(link->source.fd, SHUT_RDWR);
    link->source.ended = true;
    link->source.taken = link->source.bytes.size;
}

void target_dismiss(Target *target, pid_t pid)
{
    for (guint i = 0; i < target->links->len; i++) {
        Link *link = target->links->pdata[i];
        if (link->pid == pid && link->state != LINK_NEW)
            link_drop(link);
    }
}

void target_sample(Target *target, uint32_t frequency, bool stacks)
{
    target->sampling = (SamplingMessage){frequency, stacks};
    Message message = {.type = MESSAGE_SAMPLING, .sampling = target->sampling};
    for (guint i = 0; i < target->links->len; i++) {
        Link *link = target->links->pdata[i];
        if (link->state == LINK_STARTED)
            link_send(target, link, &message);
    }
}

void target_add_watch(Target *target, uint32_t watch)
{
    target->watch |= watch;
}

void target_subscribe(Target *target, TargetListener listener, void *data)
{
    g_array_append_vals(target->subscribers, &(Subscriber){listener, data}, 1);
}

void target_unsubscribe(Target *target, TargetListener listener, void *data)
{
    for (guint i = target->subscribers->len; i-- > 0;) {
        const Subscriber *subscriber = &g_array_index(target->subscribers, Subscriber, i);
        if (subscriber->listener == listener && subscriber->data == data)
            g_array_remove_index(target->subscribers, i);
    }
}

static void link_start(Target *target, Link *link)
{
    link->state = LINK_STARTED;
    link_send(target, link,
              &(Message){.type = MESSAGE_START, .start = {WIRE_VERSION, target->watch}});
    if (target->sampling.frequency)
        link_send(target, link, &(Message){.type = MESSAGE_SAMPLING, .sampling = target->sampling});
}

static bool link_greet(Target *target, Link *link, const Message *message)
{
    bool is_hello = message->type == MESSAGE_HELLO;
    if (!is_hello || message->hello.version != WIRE_VERSION) {
        target->heard_other_version |= is_hello;
        return false;
    }
    link->state = LINK_GREETED;
    target->heard_hello = true;
    return true;
}

/* An attached agent's READY is held back until the older code has been described too: it is
 * replaced by the answer to a SYNC that follows the rundown. False if it is to be dropped. */
static bool ready_postpone(Target *target, Link *link, Message *message)
{
    if (message->type == MESSAGE_SYNC && message->sync.request == SYNC_AFTER_RUNDOWN) {
        *message = (Message){.type = MESSAGE_READY, .time_ns = message->time_ns};
        return true;
    }
    if (message->type != MESSAGE_READY || target->keeper.pid || !(target->watch & WATCH_CODE))
        return true;
    if (rundown_start(&target->rundown, target->pid, message)) {
        target_poll_descriptor(target, target->rundown.stream.fd);
        return false;
    }
    link_send(target, link, &(Message){.type = MESSAGE_SYNC, .sync = {SYNC_AFTER_RUNDOWN}});
    return true;
}

static void rundown_serve(Target *target)
{
    source_fill(&target->rundown.stream);
    if (!target->rundown.stream.ended || target->links->len == 0)
        return;
    poll_change(target, EPOLL_CTL_DEL, target->rundown.stream.fd, 0);
    Link *link = target->links->pdata[0];
    rundown_finish(&target->rundown, &link->unsent);
    link_send(target, link, &(Message){.type = MESSAGE_SYNC, .sync = {SYNC_AFTER_RUNDOWN}});
}

static bool link_take_message(Target *target, Link *link, TargetEvent *event)
{
    if (link->state == LINK_GREETED)
        link_start(target, link);
    DecodeResult result = DECODE_OK;
    do
        result = source_take_message(&link->source, &event->message);
    while (result == DECODE_OK && link->state != LINK_NEW &&
           !ready_postpone(target, link, &event->message));
    if (result == DECODE_INCOMPLETE)
        return false;
    if (link->state == LINK_NEW &&
        (result == DECODE_MALFORMED || !link_greet(target, link, &event->message))) {
        link_drop(link);
        return false;
    }
    if (result == DECODE_MALFORMED) {
        link_drop(link);
        event->message = (Message){
            .type = MESSAGE_NOTE,
            .time_ns = clock_now_ns(),
            .note = {NOTE_STOOD_DOWN, 0, "the agent sent a damaged message, and was cut off"}};
    }
    event->kind = TARGET_MESSAGE;
    event->pid = link->pid;
    event->time_ns = event->message.time_ns;
    return true;
}

static bool links_take(Target *target, TargetEvent *event)
{
    for (guint i = 0; i < target->links->len;) {
        Link *link = target->links->pdata[i];
        if (link_take_message(target, link, event))
            return true;
        if (!link->source.ended) {
            i++;
            continue;
        }
        bool was_announced = link->state != LINK_NEW;
        *event = (TargetEvent){TARGET_DISCONNECTED, link->pid, clock_now_ns()};
        poll_change(target, EPOLL_CTL_DEL, link->source.fd, 0);
        g_ptr_array_remove_index(target->links, i);
        if (was_announced)
            return true;
    }
    return false;
}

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

static bool streams_take(Target *target, TargetEvent *event)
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

static void stream_fill(Target *target, Source *stream)
{
    Cursor fresh = source_fill(stream);
    if (target->echo)
        fwrite(fresh.data, 1, fresh.size, stderr);
    stream->ended |= target->is_over && fresh.size == 0;
    if (stream->ended)
        poll_change(target, EPOLL_CTL_DEL, stream->fd, 0);
}

/* A wrapper such as sudo or setpriv may have changed the program's user. */
static void caller_accept(Target *target)
{
    int socket = socket_accept(target->listener);
    if (socket < 0)
        return;
    struct ucred peer = socket_peer(socket);
    if (peer.uid == geteuid() || process_descends_from(peer.pid, target->keeper.pid))
        target_add_link(target, socket);
    else
        close(socket);
}

static void descriptor_serve(Target *target, const struct epoll_event *ready)
{
    int fd = ready->data.fd;
    for (int i = 0; i < STREAM_COUNT; i++)
        if (fd == target->streams[i].fd)
            stream_fill(target, &target->streams[i]);
    for (guint i = 0; i < target->links->len; i++) {
        Link *link = target->links->pdata[i];
        if (fd == link->source.fd && ready->events & EPOLLOUT)
            link_flush(target, link);
        if (fd == link->source.fd && !link->source.ended)
            source_fill(&link->source);
    }
    if (fd == target->listener) {
        caller_accept(target);
    } else if (fd == target->rundown.stream.fd) {
        rundown_serve(target);
    } else if (fd == target->hang_up_timer) {
        target->is_over = true;
    } else if (target->keeper.pid && fd == target->keeper.socket) {
        keeper_read_exit(&target->keeper, &target->exit);
        target->has_exited = target->is_over = true;
    }
}

/* Once the program has ended, nobody who still holds a descriptor is waited for. */
static bool leftovers_read(Target *target)
{
    bool any = target->links->len > 0;
    for (guint i = 0; i < target->links->len; i++)
        source_read_rest(&((Link *)target->links->pdata[i])->source);
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (!target->streams[i].ended) {
            stream_fill(target, &target->streams[i]);
            any = true;
        }
    }
    return any;
}

static bool sources_read(Target *target, int timeout_ms)
{
    struct epoll_event ready[MAX_READY];
    int count = epoll_wait(target->epoll, ready, MAX_READY, timeout_ms);
    for (int i = 0; i < count; i++)
        descriptor_serve(target, &ready[i]);
    return count > 0;
}

static TargetEventKind event_publish(Target *target, const TargetEvent *event)
{
    for (guint i = 0; i < target->subscribers->len; i++) {
        Subscriber subscriber = g_array_index(target->subscribers, Subscriber, i);
        subscriber.listener(target, event, subscriber.data);
    }
    return event->kind;
}

TargetEventKind target_next(Target *target, int timeout_ms, TargetEvent *event)
{
    uint64_t deadline = timeout_ms > 0 ? clock_now_ns() + (uint64_t)timeout_ms * NS_PER_MS : 0;
    TargetEventKind kind = TARGET_IDLE;
    for (;;) {
        *event = (TargetEvent){0};
        if (links_take(target, event) || streams_take(target, event))
            return event_publish(target, event);
        target->is_over |= !target->keeper.pid && target->links->len == 0;
        if (target->is_over) {
            if (leftovers_read(target))
                continue;
            kind = TARGET_FINISHED;
            break;
        }
        uint64_t now = clock_now_ns();
        int left_ms = now < deadline ? (int)((deadline - now + NS_PER_MS - 1) / NS_PER_MS) : 0;
        if (!sources_read(target, timeout_ms < 0 ? -1 : left_ms))
            break;
    }
    *event = (TargetEvent){kind, target->pid, clock_now_ns()};
    return kind;
}

/* The agent answers the end of our sending by finishing its own. A stopped process cannot. */
static void attached_hang_up(Target *target)
{
    for (guint i = 0; i < target->links->len; i++)
        shutdown(((Link *)target->links->pdata[i])->source.fd, SHUT_WR);
    if (target->hang_up_timer >= 0)
        return;
    target->hang_up_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    target->is_over |= target->hang_up_timer < 0;
    timerfd_settime(target->hang_up_timer, 0, &(struct itimerspec){.it_value = {HANG_UP_SECONDS}},
                    NULL);
    target_poll_descriptor(target, target->hang_up_timer);
}

void target_stop(Target *target, int signal, double grace_s)
{
    if (!target->keeper.pid) {
        attached_hang_up(target);
        return;
    }
    if (target->is_held) {
        kill(target->pid, SIGKILL);
        target_release(target, NULL);
    }
    keeper_stop(&target->keeper, signal, grace_s);
}

void target_wait(Target *target)
{
    for (TargetEvent event; target_next(target, -1, &event) != TARGET_FINISHED;) {
    }
}
