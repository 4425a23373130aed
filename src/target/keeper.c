/* The keeper is a fork without an exec, so it keeps to async-signal-safe calls. As a subreaper it
 * inherits the program's orphans, which is how it finds descendants that left the process group.
 *
 * It says three things, in order: the program's pid, the result of exec, and a TargetExit. */
#include "target/keeper.h"

#include "host/clock.h"
#include "host/error.h"
#include "target/leftovers.h"
#include "target/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_CANNOT_RUN = 127,
    SHELL_SIGNAL_BASE = 128,
    SWEEP_SECONDS = 10
};

/* What we say to the keeper. The first order releases the program, whatever it holds. */
typedef struct {
    int signal;
    uint64_t grace_ns;
} Order;

typedef struct {
    int socket;
    pid_t program;
    bool has_own_group;
    const char *temporary;
    uint64_t kill_at_ns; /* 0 for never. */
    TargetExit exit;
} Watch;

static bool packet_receive(int socket, void *packet, size_t size)
{
    return TEMP_FAILURE_RETRY(recv(socket, packet, size, 0)) == (ssize_t)size;
}

static void packet_send(int socket, const void *packet, size_t size)
{
    (void)TEMP_FAILURE_RETRY(send(socket, packet, size, MSG_NOSIGNAL));
}

static uint64_t seconds_to_ns(double seconds)
{
    return (uint64_t)(CLAMP(seconds, 0, G_MAXINT32) * NS_PER_SECOND);
}

static bool streams_redirect(const KeeperPlan *plan)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return dup2(plan->output, STDOUT_FILENO) >= 0 && dup2(plan->errors, STDERR_FILENO) >= 0 &&
           dup2(nothing, STDIN_FILENO) >= 0 && fcntl(STDIN_FILENO, F_SETFD, 0) == 0;
}

/* Waits at the gate, and reports through it only a failure: exec closes it. */
G_GNUC_NORETURN static void program_run(const KeeperPlan *plan, int gate, const sigset_t *mask)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char go = 0;
    if (!packet_receive(gate, &go, sizeof go))
        _exit(EXIT_CANNOT_RUN);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction ours;
        if (sigaction(number, NULL, &ours) == 0 &&
            (ours.sa_handler != SIG_IGN || number == SIGPIPE || number == SIGXFSZ))
            signal(number, SIG_DFL);
    }
    sigprocmask(SIG_SETMASK, mask, NULL);
    if ((plan->output < 0 || streams_redirect(plan)) &&
        (!plan->directory || chdir(plan->directory) == 0)) {
        if (plan->accesses)
            access_watch_enter(plan->accesses);
        execvpe(plan->argv[0], (char *const *)plan->argv, plan->environment);
    }
    int cause = errno;
    packet_send(gate, &cause, sizeof cause);
    _exit(EXIT_CANNOT_RUN);
}

static void program_signal(const Watch *watch, int signal)
{
    if (!watch->has_own_group || kill(-watch->program, signal) != 0 || signal == SIGKILL)
        kill(watch->program, signal);
}

static pid_t pid_parse(const char *text)
{
    pid_t pid = 0;
    for (; g_ascii_isdigit(*text); text++)
        pid = pid * 10 + (*text - '0');
    return pid;
}

/* Not every kernel lists a process's children, so each process is asked after: waitid answers only
 * for our own, whose ids cannot be given out again before we have collected them. */
static void children_kill(void)
{
    int processes = open("/proc", O_RDONLY | O_DIRECTORY);
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; (size = getdents64(processes, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            at += entry->d_reclen;
            pid_t pid = pid_parse(entry->d_name);
            siginfo_t unused;
            if (pid > 0 && waitid(P_PID, (id_t)pid, &unused, WEXITED | WNOHANG | WNOWAIT) == 0)
                kill(pid, SIGKILL);
        }
    }
    close(processes);
}

typedef struct {
    uint64_t time_ns;
    int status;
    struct rusage usage;
} Ending;

/* Returns a child that has ended, 0 if none has, or -1 if there are no children. */
static pid_t child_collect(const Watch *watch, Ending *ending)
{
    siginfo_t child = {0};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0)
        return -1;
    if (child.si_pid == 0)
        return 0;
    ending->time_ns = clock_now_ns();
    leftovers_remove(watch->temporary, child.si_pid);
    return wait4(child.si_pid, &ending->status, 0, &ending->usage);
}

/* Each death hands us the next generation. One that we may not signal is given up on. */
static void descendants_sweep(const Watch *watch)
{
    uint64_t deadline = clock_now_ns() + SWEEP_SECONDS * NS_PER_SECOND;
    Ending unused;
    for (pid_t ended; (ended = child_collect(watch, &unused)) >= 0 && clock_now_ns() < deadline;) {
        if (ended == 0) {
            children_kill();
            poll(NULL, 0, 1);
        }
    }
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

/* Collects whoever has ended, and says whether the program has. */
static bool program_collect(Watch *watch)
{
    Ending ending;
    for (pid_t ended; (ended = child_collect(watch, &ending)) > 0;) {
        if (ended != watch->program)
            continue;
        TargetExit *exit = &watch->exit;
        exit->end_ns = ending.time_ns;
        exit->signal = WIFSIGNALED(ending.status) ? WTERMSIG(ending.status) : 0;
        exit->status = exit->signal ? SHELL_SIGNAL_BASE + exit->signal : WEXITSTATUS(ending.status);
        exit->user_ns = timeval_ns(ending.usage.ru_utime);
        exit->system_ns = timeval_ns(ending.usage.ru_stime);
        exit->peak_memory_bytes = (uint64_t)ending.usage.ru_maxrss * 1024;
        return true;
    }
    return false;
}

G_GNUC_NORETURN static void keeper_abandon(const Watch *watch)
{
    program_signal(watch, SIGKILL);
    descendants_sweep(watch);
    _exit(0);
}

static void order_obey(Watch *watch)
{
    Order order;
    if (!packet_receive(watch->socket, &order, sizeof order))
        keeper_abandon(watch);
    watch->exit.stopped = !watch->exit.timed_out;
    uint64_t kill_at_ns = clock_now_ns() + order.grace_ns;
    if (!watch->kill_at_ns || kill_at_ns < watch->kill_at_ns)
        watch->kill_at_ns = kill_at_ns;
    program_signal(watch, order.signal);
}

static void program_watch(Watch *watch)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    int signals = signalfd(-1, &child_ended, SFD_NONBLOCK);
    while (!program_collect(watch)) {
        uint64_t now = clock_now_ns();
        if (watch->kill_at_ns && now >= watch->kill_at_ns) {
            watch->exit.timed_out |= !watch->exit.stopped;
            watch->kill_at_ns = 0;
            program_signal(watch, SIGKILL);
        }
        uint64_t wait_ms = MIN((watch->kill_at_ns - now) / NS_PER_MS + 1, G_MAXINT);
        struct pollfd waits[] = {{signals, POLLIN, 0}, {watch->socket, POLLIN, 0}};
        poll(waits, G_N_ELEMENTS(waits), watch->kill_at_ns ? (int)wait_ms : -1);
        struct signalfd_siginfo unused;
        if (read(signals, &unused, sizeof unused) < 0 && waits[1].revents)
            order_obey(watch);
    }
}

/* Closes all else, so that the keeper holds open no pipe, lock or other keeper's socket. */
static void descriptors_keep(int *first, int *second)
{
    int copies[] = {fcntl(*first, F_DUPFD, 2), fcntl(*second, F_DUPFD, 2)};
    *first = dup2(copies[0], 0);
    *second = dup2(copies[1], 1);
    closefrom(2);
}

static void program_release(Watch *watch, int gate, double timeout_s)
{
    Order order;
    if (!packet_receive(watch->socket, &order, sizeof order))
        keeper_abandon(watch);
    watch->exit.start_ns = clock_now_ns();
    if (timeout_s > 0)
        watch->kill_at_ns = watch->exit.start_ns + seconds_to_ns(timeout_s);
    packet_send(gate, "", 1);
    int cause = 0;
    packet_receive(gate, &cause, sizeof cause);
    packet_send(watch->socket, &cause, sizeof cause);
}

/* All signals are blocked. It leaves our process group, so that it outlives a kill of that group.
 */
G_GNUC_NORETURN static void keeper_run(const KeeperPlan *plan, int socket, const sigset_t *mask)
{
    Watch watch = {.socket = socket,
                   .has_own_group = plan->output >= 0,
                   .temporary = environment_temporary_folder(plan->environment)};
    prctl(PR_SET_NAME, "jitscope-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate) != 0 ||
        (watch.program = fork()) < 0)
        _exit(errno);
    if (watch.program == 0) {
        close(gate[0]);
        close(socket);
        program_run(plan, gate[1], mask);
    }
    if (watch.has_own_group)
        setpgid(watch.program, watch.program);
    setpgid(0, 0);
    descriptors_keep(&watch.socket, &gate[0]);
    packet_send(watch.socket, &watch.program, sizeof watch.program);
    program_release(&watch, gate[0], plan->timeout_s);
    program_watch(&watch);
    if (watch.has_own_group || watch.exit.stopped || watch.exit.timed_out)
        descendants_sweep(&watch);
    packet_send(watch.socket, &watch.exit, sizeof watch.exit);
    /* Closing with an order unread would discard the report. */
    shutdown(watch.socket, SHUT_RD);
    for (Order late; packet_receive(watch.socket, &late, sizeof late);) {
    }
    _exit(0);
}

bool keeper_start(Keeper *keeper, const KeeperPlan *plan, GError **error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return error_set_errno(error, "cannot start %s", plan->argv[0]);
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    pid_t pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        keeper_run(plan, sockets[1], &mask);
    }
    int cause = pid < 0 ? errno : EAGAIN;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    close(sockets[1]);
    *keeper = (Keeper){.pid = pid, .socket = sockets[0]};
    if (packet_receive(keeper->socket, &keeper->program, sizeof keeper->program))
        return true;
    keeper_clear(keeper);
    errno = cause;
    return error_set_errno(error, "cannot start %s", plan->argv[0]);
}

int keeper_release(const Keeper *keeper)
{
    packet_send(keeper->socket, &(Order){0}, sizeof(Order));
    int cause = 0;
    return packet_receive(keeper->socket, &cause, sizeof cause) ? cause : ECHILD;
}

void keeper_stop(const Keeper *keeper, int signal, double grace_s)
{
    packet_send(keeper->socket, &(Order){signal, seconds_to_ns(grace_s)}, sizeof(Order));
}

void keeper_read_exit(const Keeper *keeper, TargetExit *exit)
{
    if (packet_receive(keeper->socket, exit, sizeof *exit))
        return;
    /* Someone killed the keeper, and the kernel then killed the program. */
    uint64_t now = clock_now_ns();
    *exit = (TargetExit){
        .status = SHELL_SIGNAL_BASE + SIGKILL, .signal = SIGKILL, .start_ns = now, .end_ns = now};
}

void keeper_clear(Keeper *keeper)
{
    if (keeper->pid == 0)
        return;
    /* Another program that is being held may have a copy of the descriptor. */
    shutdown(keeper->socket, SHUT_RDWR);
    close(keeper->socket);
    if (keeper->pid > 0)
        (void)TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
    *keeper = (Keeper){0};
}
