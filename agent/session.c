/* Between conversations the worker sleeps in poll and the runtime makes no callbacks, so an agent
 * that cannot unload costs nothing. A conversation ends when the socket closes, for any reason. */
#include "session.h"

#include "agent.h"
#include "code.h"
#include "describe.h"
#include "events.h"
#include "exit.h"
#include "host/clock.h"
#include "jit/trees.h"
#include "listing.h"
#include "meter.h"
#include "reasons/incidents.h"
#include "renew/trial.h"
#include "sparing.h"
#include "steer/kinds/recompile.h"
#include "steer/steer.h"
#include "wire/address.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    START_TIMEOUT_MS = 30000, /* The longest that a stopped command can delay the host's start. */
    FINISH_TIMEOUT_MS = 2000,
    RETRY_MS = 1000,
    LISTING_MS = 5000, /* Unloading is held up in such steps, while the existing code is listed. */
    READ_SIZE = 16 << 10,
    MAX_COMMAND_LINE = 4096,
};

static int milliseconds_until(uint64_t deadline_ns)
{
    uint64_t now = clock_now_ns();
    return now < deadline_ns ? (int)((deadline_ns - now) / NS_PER_MS) + 1 : 0;
}

static bool peer_is_trusted(int socket)
{
    uid_t user = socket_peer(socket).uid;
    return user == 0 || user == geteuid();
}

static HResult callbacks_request(void)
{
    uint32_t watch = agent.watch;
    uint32_t low = agent.rejit_enabled ? MONITOR_ENABLE_REJIT : 0;
    if (agent.started || steer_is_requested() || renew_needs_callbacks())
        low |= MONITOR_JIT_COMPILATION;
    if (watch & WATCH_CODE || agent.listing_until_ns)
        low |= MONITOR_MODULE_LOADS;
    if (watch & WATCH_REASONS)
        low |= MONITOR_ENABLE_STACK_SNAPSHOT;
    if (incidents_want_exceptions())
        low |= MONITOR_EXCEPTIONS;
    uint32_t high = watch & (WATCH_CODE | WATCH_ITERATIONS) ? MONITOR_HIGH_EVENT_PIPE : 0;
    if (watch & WATCH_GC)
        high |= MONITOR_HIGH_BASIC_GC;
    return clr_set_event_mask2(agent.info, low, high);
}

void session_subscribe(void)
{
    HResult result = callbacks_request();
    if (clr_failed(result))
        channel_note("the runtime refused the agent's callbacks (0x%08x)", result);
}

static void command_line_read(char text[MAX_COMMAND_LINE])
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, MAX_COMMAND_LINE);
    if (fd >= 0)
        close(fd);
    for (ssize_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = ' ';
    text[size > 0 ? size - 1 : 0] = '\0';
}

static void session_begin(int socket)
{
    char command_line[MAX_COMMAND_LINE];
    command_line_read(command_line);
    char *runtime = realpath(runtime_path(), NULL);
    channel_open(socket);
    channel_send(
        &(Message){.type = MESSAGE_HELLO,
                   .time_ns = clock_now_ns(),
                   .hello = {WIRE_VERSION, (uint32_t)getpid(), agent.attached, agent.runtime_major,
                             agent.runtime_minor, agent.runtime_patch, runtime, command_line}});
    free(runtime);
}

static void session_end(void)
{
    renew_abandon();
    steer_rest();
    jit_trees_end();
    sampler_configure(&(SamplingMessage){0});
    references_catch_up(); /* so that none is kept */
    channel_close();
    if (agent.started && !agent.shut_down) {
        agent.watch = 0;
        agent.started = false;
        events_stop();
        session_subscribe();
    }
    writer_clear(&agent.inbox);
}

/* The command has the runtime list the existing code, and then sends a SYNC. The runtime crashes if
 * it unloads assemblies meanwhile, so those wait. That goes for a command that was killed too. */
static void listing_begin(void)
{
    if (!agent.listing_until_ns)
        unloading_hold();
    listing_is_under_way(&agent.listing_ticks);
    agent.listing_until_ns = clock_now_ns() + LISTING_MS * NS_PER_MS;
}

static void listing_end(void)
{
    if (!agent.listing_until_ns)
        return;
    agent.listing_until_ns = 0;
    unloading_release();
    if (!agent.shut_down)
        session_subscribe();
}

static void listing_check_deadline(void)
{
    if (!agent.listing_until_ns || clock_now_ns() < agent.listing_until_ns)
        return;
    if (listing_is_under_way(&agent.listing_ticks))
        listing_begin();
    else
        listing_end();
}

static bool start_obey(const StartMessage *start)
{
    if (start->version != WIRE_VERSION || agent.started)
        return false;
    uint64_t start_ns = clock_now_ns();
    agent.started = true;
    incidents_begin();
    agent.watch = start->watch;
    if (agent.attached && start->watch & WATCH_CODE)
        listing_begin();
    session_subscribe();
    uintptr_t probe = 0;
    if (start->watch & WATCH_DETAIL && !memory_read((uintptr_t)&agent.info, &probe, sizeof probe))
        channel_note("process_vm_readv is not allowed here, so calls and types have no names");
    if (agent.attached && start->watch & WATCH_CODE)
        describe_loaded_modules();
    if (agent.attached && start->watch & WATCH_DETAIL && !jit_trees_begin())
        channel_note("this JIT is not recognised, so new code has no inline trees either");
    if (agent.attached && start->watch & WATCH_REQUESTS)
        sparing_expect_compilations();
    events_start();
    if (agent.attached)
        sparing_rest(start_ns);
    if (agent.listing_until_ns)
        listing_begin(); /* The command's time runs from its READY. */
    channel_send(&(Message){.type = MESSAGE_READY, .time_ns = clock_now_ns()});
    return true;
}

/* Only now is recompilation enabled, because the runtime then keeps track of every inline. */
static HResult rejit_enable(void)
{
    if (agent.rejit_enabled)
        return S_OK;
    agent.rejit_enabled = true;
    HResult result = callbacks_request();
    agent.rejit_enabled = !clr_failed(result);
    return result;
}

static HResult rejit_request(const RejitMessage *rejit)
{
    WRITER_AUTO(modules);
    WRITER_AUTO(tokens);
    for (uint32_t i = 0; i < rejit->count; i++) {
        RejitMethod method = rejit->methods[i];
        if (!module_allows_rejit(method.module))
            continue;
        writer_u64(&modules, method.module);
        writer_u32(&tokens, method.token);
    }
    if (modules.size == 0 || modules.failed || tokens.failed)
        return E_INVALIDARG;
    return clr_request_rejit(agent.info, (uint32_t)(tokens.size / sizeof(Token)),
                             (ModuleId *)modules.data, (Token *)tokens.data);
}

static void rejit_obey(const Message *message)
{
    bool renews = message->type == MESSAGE_RENEW;
    unloading_hold();
    HResult status = rejit_enable();
    if (!clr_failed(status))
        status = renews ? renew_obey(&message->renew) : rejit_request(&message->rejit);
    unloading_release();
    channel_send(&(Message){
        .type = MESSAGE_REJIT_DONE,
        .time_ns = clock_now_ns(),
        .rejit_done = {renews ? message->renew.request : message->rejit.request, status}});
}

static void recompilations_request(void)
{
    ModuleId module;
    Token token;
    while (recompile_take_due(&module, &token))
        if (!agent.shut_down && !clr_failed(rejit_enable()))
            clr_request_rejit(agent.info, 1, &module, &token);
}

static void existing_obey(const ExistingMessage *existing)
{
    uint64_t start_ns = clock_now_ns();
    unloading_hold();
    code_describe_existing(existing);
    unloading_release();
    sparing_rest(start_ns);
}

static bool command_obey(const Message *message)
{
    switch (message->type) {
    case MESSAGE_START:
        return start_obey(&message->start);
    case MESSAGE_SAMPLING:
        sampler_configure(&message->sampling);
        break;
    case MESSAGE_REJIT:
    case MESSAGE_RENEW:
        rejit_obey(message);
        break;
    case MESSAGE_EXISTING:
        existing_obey(&message->existing);
        break;
    case MESSAGE_SYNC:
        listing_end();
        sampler_drain();
        channel_send(
            &(Message){.type = MESSAGE_SYNC, .time_ns = clock_now_ns(), .sync = message->sync});
        break;
    case MESSAGE_METER:
        channel_send(
            &(Message){.type = MESSAGE_METER, .time_ns = clock_now_ns(), .meter = meter_read()});
        break;
    case MESSAGE_EXIT:
        /* Hanging up spares the command the wait for an exit that will not come. */
        return !agent.attached && exit_request();
    default:
        if (message->type >= MESSAGE_STEERING_FIRST && message->type <= MESSAGE_STEERING_LAST)
            steer_receive(message->body.data, message->body.size);
    }
    return true;
}

/* With `until_start`, what follows START is left for the worker. False ends the conversation. */
static bool inbox_obey(bool until_start)
{
    Cursor in = cursor_make(agent.inbox.data, agent.inbox.size);
    DecodeResult result = DECODE_INCOMPLETE;
    Message message;
    while (!(until_start && agent.started) && (result = message_decode(&in, &message)) == DECODE_OK)
        if (agent.shut_down || !command_obey(&message))
            return agent.shut_down;
    writer_consume(&agent.inbox, in.offset);
    return result != DECODE_MALFORMED;
}

static bool inbox_fill(void)
{
    uint8_t *room = writer_extend(&agent.inbox, READ_SIZE);
    if (!room)
        return false;
    ssize_t size = recv(agent.channel.socket, room, READ_SIZE, MSG_DONTWAIT);
    agent.inbox.size -= READ_SIZE - (size > 0 ? (size_t)size : 0);
    return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

bool session_join_launcher(void)
{
    const char *name = getenv(CHANNEL_VARIABLE);
    int socket = name && *name ? socket_connect(name) : -1;
    if (socket < 0)
        return false;
    if (!peer_is_trusted(socket)) {
        close(socket);
        return false;
    }
    session_begin(socket);
    uint64_t deadline = clock_now_ns() + START_TIMEOUT_MS * NS_PER_MS;
    while (!agent.started) {
        struct pollfd wait = {socket, POLLIN, 0};
        if (poll(&wait, 1, milliseconds_until(deadline)) == 0 || !inbox_fill() ||
            !inbox_obey(true)) {
            session_end();
            return false;
        }
    }
    return true;
}

void session_listen(void)
{
    /* Old C libraries have no stat function of this name. */
    struct stat pid_namespace = {0};
    syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &pid_namespace, 0);
    char name[SOCKET_NAME_SIZE];
    agent_socket_name(name, pid_namespace.st_ino, getpid());
    agent.listener = socket_listen(name);
}

static bool conversation_yields(void)
{
    return agent.watch & WATCH_YIELDING && !renew_deadline_ns() && !agent.listing_until_ns;
}

static void caller_accept(void)
{
    int socket = socket_accept(agent.listener);
    if (socket >= 0 && conversation_yields() && peer_is_trusted(socket))
        session_end();
    if (socket < 0) {
        poll(NULL, 0, errno == EAGAIN ? 0 : RETRY_MS); /* Out of descriptors: do not spin. */
    } else if (agent.channel.socket >= 0 || agent.shut_down || !peer_is_trusted(socket)) {
        close(socket);
    } else {
        agent.attached = true;
        session_begin(socket);
    }
}

static void conversation_step(bool readable)
{
    if (agent.channel.socket < 0)
        return;
    if (sampler_is_running())
        sampler_step();
    references_catch_up();
    if (incidents_step())
        session_subscribe();
    if ((readable && !inbox_fill()) || !inbox_obey(false) || channel_drain() == CHANNEL_OVER)
        session_end();
}

static int rest_ms(void)
{
    if (sampler_is_running())
        return SAMPLER_STEP_MS;
    if (agent.watch & WATCH_UNHURRIED)
        return REFERENCES_STEP_MS;
    if (agent.watch & WATCH_REASONS)
        return INCIDENTS_STEP_MS;
    uint64_t due = renew_deadline_ns();
    if (!due || (agent.listing_until_ns && agent.listing_until_ns < due))
        due = agent.listing_until_ns;
    uint64_t recompilation = recompile_deadline_ns();
    if (!due || (recompilation && recompilation < due))
        due = recompilation;
    return due ? milliseconds_until(due) : -1;
}

static void *worker_run(void *unused)
{
    enum {
        WAKE,
        LISTENER,
        COMMAND,
        WAIT_COUNT
    };
    pthread_setname_np(pthread_self(), "jitscope");
    conversation_step(false);
    for (;;) {
        struct pollfd waits[WAIT_COUNT] = {
            [WAKE] = {agent.channel.wake, POLLIN, 0},
            [LISTENER] = {agent.listener, POLLIN, 0},
            [COMMAND] = {agent.channel.socket, POLLIN, 0},
        };
        /* Requests wait meanwhile, since their answers would only add to the backlog. */
        if (channel_drain() == CHANNEL_CONGESTED)
            waits[COMMAND].events = POLLOUT;
        poll(waits, WAIT_COUNT, rest_ms());
        listing_check_deadline();
        /* The host has closed descriptors that were not its own. */
        if ((waits[WAKE].revents | waits[LISTENER].revents | waits[COMMAND].revents) & POLLNVAL) {
            listing_end();
            channel_abandon();
            agent.listener = -1;
            session_end();
            return unused;
        }
        eventfd_t count = 0;
        if (waits[WAKE].revents)
            eventfd_read(agent.channel.wake, &count);
        conversation_step(waits[COMMAND].revents & ~POLLOUT);
        renew_check_deadline();
        recompilations_request();
        if (waits[LISTENER].revents)
            caller_accept();
    }
}

/* A child of fork has none of our threads, may have inherited a held lock, and must not keep the
 * parent's sockets open. */
static void forked_child_reset(void)
{
    agent.shut_down = true;
    agent.watch = 0;
    close(agent.listener);
    close(agent.channel.socket);
    close(agent.channel.wake);
    agent.listener = -1;
    agent.channel = (Channel){.lock = PTHREAD_MUTEX_INITIALIZER, .socket = -1, .wake = -1};
}

void session_start_worker(void)
{
    agent.channel.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    /* The host's signals are for the host's threads. Faults stay deliverable. */
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &agent.host_signals);
    pthread_t worker;
    bool started = agent.channel.wake >= 0 && pthread_create(&worker, NULL, worker_run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &agent.host_signals, NULL);
    if (started) {
        pthread_detach(worker);
        pthread_atfork(NULL, NULL, forked_child_reset);
        return;
    }
    session_end();
    close(agent.listener);
    agent.listener = -1;
}

void session_finish(void)
{
    if (atomic_exchange(&agent.shut_down, true))
        return;
    sampler_drain();
    uint64_t deadline = clock_now_ns() + FINISH_TIMEOUT_MS * NS_PER_MS;
    while (channel_drain() == CHANNEL_CONGESTED && clock_now_ns() < deadline)
        poll(&(struct pollfd){agent.channel.socket, POLLOUT, 0}, 1, milliseconds_until(deadline));
}
