/* See seccomp_unotify(2). Every call goes on as it was made, unless a guard objects. */
#include "target/accesses.h"

#include "host/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <unistd.h>

struct AccessWatch {
    AccessListener listener;
    int ours, theirs; /* the socket over which the program hands us its filter */
    GThread *thread;
    guint32 first; /* the process that was launched */
};

enum {
    NONE = -1
};

/* The last three are positions among the call's arguments. */
typedef struct {
    int number;
    AccessKind kind; /* unless open's flags or the program to be run say otherwise */
    int folder, path, flags;
} Call;

static const Call calls[] = {
    {SYS_openat, ACCESS_READ, 0, 1, 2},           {SYS_openat2, ACCESS_READ, 0, 1, NONE},
    {SYS_execve, ACCESS_HINDERED, NONE, 0, NONE}, {SYS_newfstatat, ACCESS_LOOK, 0, 1, NONE},
    {SYS_statx, ACCESS_LOOK, 0, 1, NONE},         {SYS_faccessat, ACCESS_LOOK, 0, 1, NONE},
    {SYS_faccessat2, ACCESS_LOOK, 0, 1, NONE},    {SYS_mkdirat, ACCESS_WRITE, 0, 1, NONE},
    {SYS_mknodat, ACCESS_WRITE, 0, 1, NONE},      {SYS_unlinkat, ACCESS_WRITE, 0, 1, NONE},
    {SYS_renameat, ACCESS_WRITE, 2, 3, NONE},     {SYS_renameat2, ACCESS_WRITE, 2, 3, NONE},
    {SYS_linkat, ACCESS_WRITE, 2, 3, NONE},       {SYS_connect, ACCESS_TCP, 0, 1, NONE},
#ifdef SYS_open /* Newer CPUs have only the calls above. */
    {SYS_open, ACCESS_READ, NONE, 0, 1},          {SYS_stat, ACCESS_LOOK, NONE, 0, NONE},
    {SYS_lstat, ACCESS_LOOK, NONE, 0, NONE},      {SYS_access, ACCESS_LOOK, NONE, 0, NONE},
    {SYS_mkdir, ACCESS_WRITE, NONE, 0, NONE},     {SYS_unlink, ACCESS_WRITE, NONE, 0, NONE},
    {SYS_rename, ACCESS_WRITE, NONE, 1, NONE},    {SYS_link, ACCESS_WRITE, NONE, 1, NONE},
#endif
};

/* The calls that a guard holds and has no need to look into. */
typedef struct {
    int number;
    const char *what;
    int argument; /* NONE, or one that must have any of these bits */
    guint32 bits;
} Claim;

#define WRITES "changes files"
#define SHARES "shares memory or messages with other processes"
#define LEAVES "leaves its process group"

static const Claim claims[] = {
    {SYS_socket, "opens a network socket", 0, ~(guint32)AF_UNIX},
    {SYS_flock, "locks a file", 1, LOCK_EX},
    {SYS_openat2, WRITES, NONE},
    {SYS_truncate, WRITES, NONE},
    {SYS_symlinkat, WRITES, NONE},
    {SYS_io_uring_setup, "uses io_uring, which cannot be watched", NONE},
    {SYS_shmget, SHARES, NONE},
    {SYS_semget, SHARES, NONE},
    {SYS_msgget, SHARES, NONE},
    {SYS_mq_open, SHARES, NONE},
    {SYS_kill, "signals a process", 1, G_MAXUINT32},
    {SYS_setsid, LEAVES, NONE},
    {SYS_setpgid, LEAVES, NONE},
    {SYS_bind, NULL, NONE}, /* its address says what it does */
#ifdef SYS_open
    {SYS_creat, WRITES, NONE},
    {SYS_rmdir, WRITES, NONE},
    {SYS_symlink, WRITES, NONE},
    {SYS_mknod, WRITES, NONE},
#endif
};

enum {
    WRITING_FLAGS = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC,
    LONGEST_RULE = 5
};

typedef struct {
    struct sock_filter code[LONGEST_RULE * (G_N_ELEMENTS(calls) + G_N_ELEMENTS(claims)) + 2];
    unsigned short length;
} Filter;

static void filter_add(Filter *filter, struct sock_filter instruction)
{
    filter->code[filter->length++] = instruction;
}

/* The low half of an argument comes first on the CPUs that .NET runs on. */
static void filter_hold(Filter *filter, int number, int argument, guint32 bits)
{
    filter_add(filter, (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0,
                                                    argument == NONE ? 1 : LONGEST_RULE - 1));
    if (argument != NONE) {
        filter_add(filter, (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                                                        offsetof(struct seccomp_data, args) +
                                                            argument * sizeof(__u64)));
        filter_add(filter, (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET, bits, 1, 0));
        filter_add(filter, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    }
    filter_add(filter, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
}

/* Returns the descriptor on which the held calls arrive, or -1. */
static int filter_install(bool guards)
{
    Filter filter = {{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))}, 1};
    for (size_t i = 0; guards && i < G_N_ELEMENTS(claims); i++)
        filter_hold(&filter, claims[i].number, claims[i].argument, claims[i].bits);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (!guards || calls[i].kind != ACCESS_LOOK)
            filter_hold(&filter, calls[i].number, guards ? calls[i].flags : NONE, WRITING_FLAGS);
    filter_add(&filter, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    /* Without SPEC_ALLOW, some kernels slow a filtered process down against Spectre. */
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                        &(struct sock_fprog){filter.length, filter.code});
}

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} Descriptor;

void access_watch_enter(const AccessWatch *watch)
{
    int filter = watch->thread ? filter_install(watch->listener.objects != NULL) : -1;
    char byte = 0;
    Descriptor control = {.header = {CMSG_LEN(sizeof filter), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &filter, sizeof filter);
    sendmsg(watch->theirs,
            &(struct msghdr){.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = filter < 0 ? 0 : sizeof control},
            MSG_NOSIGNAL);
    if (filter < 0 && watch->listener.objects)
        raise(SIGKILL);
}

static void tell(const AccessWatch *watch, AccessKind kind, const char *name)
{
    watch->listener.notice(kind, name, watch->listener.data);
}

static int filter_receive(const AccessWatch *watch)
{
    int filter = -1;
    char byte;
    Descriptor control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(watch->ours, &message, MSG_CMSG_CLOEXEC) <= 0)
        return -1;
    if (message.msg_controllen > 0)
        memcpy(&filter, CMSG_DATA(&control.header), sizeof filter);
    else
        tell(watch, ACCESS_UNSEEN, "this system allows no seccomp filter");
    return filter;
}

/* A filtered process gains no privilege, as `sudo` and the launcher of a snap must. */
static bool program_gains_privilege(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (status.st_mode & (S_ISUID | S_ISGID) ||
            getxattr(path, "security.capability", NULL, 0) > 0);
}

static void path_tell(const AccessWatch *watch, AccessKind kind, guint32 thread, int folder,
                      const char *name)
{
    g_autofree char *link = folder == AT_FDCWD ? g_strdup_printf("/proc/%u/cwd", thread)
                                               : g_strdup_printf("/proc/%u/fd/%d", thread, folder);
    g_autofree char *base = *name == '/' ? g_strdup("/") : g_file_read_link(link, NULL);
    if (!*name || !base || *base != '/')
        return;
    /* After a link, ".." does not lead where it seems to. */
    g_autofree char *path = strstr(name, "..") ? g_build_filename(base, name, NULL)
                                               : g_canonicalize_filename(name, base);
    bool is_ordinary = kind == ACCESS_HINDERED && !program_gains_privilege(path);
    if (!is_ordinary || !watch->listener.objects)
        tell(watch, is_ordinary ? ACCESS_READ : kind, path);
}

static void connection_tell(const AccessWatch *watch, guint32 thread, int socket,
                            const struct sockaddr *address)
{
    g_autofree char *link = g_strdup_printf("/proc/%u/fd/%d", thread, socket);
    char protocol[32] = "", host[NI_MAXHOST], port[NI_MAXSERV];
    getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1);
    const char *path = ((const struct sockaddr_un *)address)->sun_path;
    if (address->sa_family == AF_UNIX && !*path && watch->listener.objects) {
        g_autofree char *abstract = g_strconcat("@", path + 1, NULL);
        tell(watch, ACCESS_READ, abstract);
    } else if (address->sa_family == AF_UNIX) {
        path_tell(watch, ACCESS_READ, thread, AT_FDCWD, path);
    } else if (strstr(protocol, "TCP") &&
               getnameinfo(address, sizeof(struct sockaddr_storage), host, sizeof host, port,
                           sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) == 0) {
        g_autofree char *name = g_strdup_printf("port %s of %s", port, host);
        tell(watch, ACCESS_TCP, name);
    }
}

/* False if the caller's memory cannot be read. */
static bool call_tell(const AccessWatch *watch, const Call *call, const struct seccomp_notif *held)
{
    const __u64 *arguments = held->data.args;
    g_autofree char *path = g_strdup_printf("/proc/%u/mem", held->pid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return false;
    _Alignas(struct sockaddr_storage) char name[PATH_MAX + 1] = "";
    size_t size = call->kind == ACCESS_TCP ? MIN((socklen_t)arguments[2], PATH_MAX) : PATH_MAX;
    bool got = pread(memory, name, size, (off_t)arguments[call->path]) > 0;
    close(memory);

    int folder = call->folder == NONE ? AT_FDCWD : (int)arguments[call->folder];
    int flags = call->flags == NONE ? 0 : (int)arguments[call->flags];
    if (got && call->kind == ACCESS_TCP)
        connection_tell(watch, held->pid, folder, (const struct sockaddr *)name);
    else if (got &&
             !(flags & (watch->listener.objects ? WRITING_FLAGS : O_WRONLY | O_TRUNC | O_EXCL)))
        path_tell(watch, flags & O_PATH ? ACCESS_LOOK : call->kind, held->pid, folder, name);
    if (got && (flags & WRITING_FLAGS))
        path_tell(watch, ACCESS_WRITE, held->pid, folder, name);
    return true;
}

/* False if the caller's memory cannot be read. */
static bool held_tell(AccessWatch *watch, const struct seccomp_notif *held)
{
    static const Call binding = {SYS_bind, ACCESS_TCP, 0, 1, NONE};
    watch->first = watch->first ? watch->first : held->pid;
    for (size_t i = 0; watch->listener.objects && i < G_N_ELEMENTS(claims); i++) {
        if (claims[i].number != held->data.nr)
            continue;
        if (!claims[i].what)
            return call_tell(watch, &binding, held);
        tell(watch, ACCESS_CLAIM, claims[i].what);
        return true;
    }
    if (watch->listener.objects && held->data.nr == SYS_execve && held->pid != watch->first)
        tell(watch, ACCESS_CLAIM, "starts another process");
    const Call *call = calls;
    while (call->number != held->data.nr)
        call++;
    return call_tell(watch, call, held);
}

static void call_serve(AccessWatch *watch, int filter)
{
    struct seccomp_notif held = {0};
    if (ioctl(filter, SECCOMP_IOCTL_NOTIF_RECV, &held) != 0)
        return;
    /* A caller that has gone has no memory to read, and its id may be another's by now. */
    bool told = held_tell(watch, &held);
    if (ioctl(filter, SECCOMP_IOCTL_NOTIF_ID_VALID, &held.id) != 0)
        return;
    if (!told)
        tell(watch, ACCESS_UNSEEN, "its memory may not be read");
    struct seccomp_notif_resp answer = {.id = held.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (watch->listener.objects && watch->listener.objects(watch->listener.data)) {
        kill((pid_t)held.pid, SIGKILL);
        answer = (struct seccomp_notif_resp){.id = held.id, .error = -EPERM};
    }
    ioctl(filter, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

static void *watch_run(void *data)
{
    AccessWatch *watch = data;
    int filter = filter_receive(watch);
    if (filter < 0)
        return NULL;
    struct pollfd waits[] = {{filter, POLLIN, 0}, {watch->ours, POLLIN, 0}};
    while (TEMP_FAILURE_RETRY(poll(waits, G_N_ELEMENTS(waits), -1)) > 0 && !waits[1].revents &&
           !(waits[0].revents & POLLHUP))
        call_serve(watch, filter);
    close(filter);
    return NULL;
}

/* Before Linux 5.5 a filter could hold a call, but not let it go on. */
static bool kernel_can_continue(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "5.5") >= 0;
}

AccessWatch *access_watch_new(AccessListener listener)
{
    AccessWatch *watch = g_new0(AccessWatch, 1);
    int ends[2] = {-1, -1};
    const char *obstacle = NULL;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        obstacle = g_strerror(errno);
    else if (!kernel_can_continue())
        obstacle = "that takes Linux 5.5";
    *watch = (AccessWatch){listener, ends[0], ends[1]};
    if (obstacle)
        tell(watch, ACCESS_UNSEEN, obstacle);
    else
        watch->thread = interrupt_spare_thread("accesses", watch_run, watch);
    return watch;
}

void access_watch_free(AccessWatch *watch)
{
    if (!watch)
        return;
    shutdown(watch->theirs, SHUT_RDWR);
    if (watch->thread)
        g_thread_join(watch->thread);
    close(watch->ours);
    close(watch->theirs);
    g_free(watch);
}
