/* One epoll set holds every descriptor. target_next hands out all that has been read before it
 * reads again, once from each ready source, so no source can starve another, and memory stays
 * bounded however much a program prints. */
#include "target/target.h"
#include "target/target_private.h"

#include "host/clock.h"
#include "host/error.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    MAX_READY = 64,
    HANG_UP_SECONDS = 2
};

typedef struct {
    TargetListener listener;
    void *data;
} Subscriber;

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
    access_watch_free(target->accesses);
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

void target_poll_change(Target *target, int operation, int fd, uint32_t events)
{
    epoll_ctl(target->epoll, operation, fd, &(struct epoll_event){events, {.fd = fd}});
}

void target_poll_descriptor(Target *target, int fd)
{
    target_poll_change(target, EPOLL_CTL_ADD, fd, EPOLLIN);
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

static void descriptor_serve(Target *target, const struct epoll_event *ready)
{
    int fd = ready->data.fd;
    for (int i = 0; i < STREAM_COUNT; i++)
        if (fd == target->streams[i].fd)
            stream_fill(target, &target->streams[i]);
    links_serve(target, fd, ready->events);
    if (fd == target->hang_up_timer) {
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
