/* The conversations with the agents: one Link for each, from its HELLO to its last message. */
#include "target/target.h"
#include "target/target_private.h"

#include "host/clock.h"
#include "target/process.h"
#include "target/sdk_role.h"
#include "wire/address.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#define SYNC_AFTER_RUNDOWN UINT32_MAX

void link_free(gpointer data)
{
    Link *link = data;
    /* A program that is being held may have a copy of the descriptor. */
    shutdown(link->source.fd, SHUT_RDWR);
    source_clear(&link->source);
    writer_clear(&link->unsent);
    g_free(link);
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
    target_poll_change(target, EPOLL_CTL_MOD, link->source.fd,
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
    target_poll_change(target, EPOLL_CTL_DEL, target->rundown.stream.fd, 0);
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
    if (link->state == LINK_NEW && target->keeper.pid &&
        sdk_process_builds(link->pid, target->pid)) {
        link_drop(link);
        target->builds = true;
        *event = (TargetEvent){TARGET_BUILDER, link->pid, clock_now_ns()};
        return true;
    }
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

bool links_take(Target *target, TargetEvent *event)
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
        target_poll_change(target, EPOLL_CTL_DEL, link->source.fd, 0);
        g_ptr_array_remove_index(target->links, i);
        if (was_announced)
            return true;
    }
    return false;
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

void links_serve(Target *target, int fd, uint32_t events)
{
    for (guint i = 0; i < target->links->len; i++) {
        Link *link = target->links->pdata[i];
        if (fd == link->source.fd && events & EPOLLOUT)
            link_flush(target, link);
        if (fd == link->source.fd && !link->source.ended)
            source_fill(&link->source);
    }
    if (fd == target->listener)
        caller_accept(target);
    else if (fd == target->rundown.stream.fd)
        rundown_serve(target);
}
