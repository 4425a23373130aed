/* Attaching: call the agent if it is there; if not, have the runtime load it, through the
 * diagnostics socket (ipc-protocol.md in dotnet/diagnostics), and call it then. */
#include "target/target_private.h"

#include "host/error.h"
#include "host/interrupt.h"
#include "host/paths.h"
#include "target/process.h"
#include "wire/address.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define IPC_MAGIC "DOTNET_IPC_V1"

enum {
    ANSWER_TIMEOUT_MS = 20000,
    IPC_HEADER_SIZE = sizeof IPC_MAGIC + 6,
    IPC_SET_PROFILER = 3,
    IPC_ATTACH_PROFILER = 1,
};

#define CORPROF_E_PROFILER_ALREADY_ACTIVE 0x8013136au
#define E_NOINTERFACE 0x80004002u

/* 0 if it cannot be read. */
static uint64_t namespace_of(pid_t pid, const char *kind)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/%s", pid, kind);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* In a container a process knows itself by another id. */
static pid_t own_pid_of(pid_t pid)
{
    gint64 own = process_status_number(pid, "NSpid");
    return own > 0 ? (pid_t)own : pid;
}

static bool process_check_reachable(pid_t pid, GError **error)
{
    gint64 group = pid > 0 ? process_status_number(pid, "Tgid") : -1;
    if (group < 0)
        return error_set(error, JITSCOPE_ERROR_FAILED, "there is no process %d", pid);
    if (group != pid)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "%d is a thread. Give the id of its process, %d.", pid, (pid_t)group);
    uint64_t network = namespace_of(pid, "net");
    if (!network && errno == ENOENT)
        return error_set(error, JITSCOPE_ERROR_FAILED, "process %d has ended", pid);
    if (!network)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d belongs to another user. Run jitscope as that user.", pid);
    if (network != namespace_of(getpid(), "net"))
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d is in another container or network namespace. Run jitscope "
                         "inside it.",
                         pid);
    return true;
}

static bool answer_await(pid_t pid, int socket, GError **error)
{
    int ready = 0;
    do
        ready = poll(&(struct pollfd){socket, POLLIN, 0}, 1, ANSWER_TIMEOUT_MS);
    while (ready < 0 && errno == EINTR && !interrupt_signal());
    if (!interrupt_check(error))
        return false;
    return ready > 0 || error_set(error, JITSCOPE_ERROR_TIMEOUT,
                                  "process %d did not answer within %d s. Is it stopped?", pid,
                                  ANSWER_TIMEOUT_MS / 1000);
}

/* Anyone can take a socket's name, so only one that the process itself serves is used. */
static int socket_keep_if_served_by(int socket, pid_t pid)
{
    if (socket < 0 || socket_peer(socket).pid == pid)
        return socket;
    close(socket);
    return -1;
}

/* Through a descriptor, since the path may be too long for a socket address. */
static int socket_connect_path(const char *path)
{
    int file = open(path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        fd = -1;
    }
    close(file);
    return fd;
}

static int diagnostics_connect(pid_t pid, char **environment)
{
    const char *temporary = g_environ_getenv(environment, "TMPDIR");
    if (!temporary || !*temporary)
        temporary = "/tmp";
    g_autofree char *folder =
        g_strdup_printf("/proc/%d/%s/%s", pid, *temporary == '/' ? "root" : "cwd", temporary);
    g_autofree char *prefix = g_strdup_printf("dotnet-diagnostic-%d-", own_pid_of(pid));
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    int socket = -1;
    for (const char *name; socket < 0 && entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        socket = socket_keep_if_served_by(socket_connect_path(path), pid);
    }
    return socket;
}

static bool no_diagnostics_explain(pid_t pid, ProgramKind kind, GError **error)
{
    g_autofree char *maps_path = g_strdup_printf("/proc/%d/maps", pid);
    g_autofree char *maps = NULL;
    g_file_get_contents(maps_path, &maps, NULL, NULL);
    if (kind != PROGRAM_DOTNET && !(maps && strstr(maps, "/libcoreclr.so")))
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE, "process %d is not a .NET process", pid);
    return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                     "process %d has no diagnostics socket: it is still starting, has diagnostics "
                     "off, or lost the socket from its TMPDIR. Try again, or restart it.",
                     pid);
}

static void attach_request_write(Writer *out, const char *agent)
{
    static const struct {
        uint32_t a;
        uint16_t b, c;
        uint8_t d[8];
    } class_id = AGENT_CLSID_FIELDS;
    glong length = 0;
    g_autofree char *valid = g_utf8_make_valid(agent, -1);
    g_autofree gunichar2 *path = g_utf8_to_utf16(valid, -1, NULL, &length, NULL);
    WRITER_AUTO(body);
    writer_u32(&body, ANSWER_TIMEOUT_MS);
    writer_bytes(&body, &class_id, sizeof class_id);
    writer_u32(&body, (uint32_t)length + 1);
    writer_bytes(&body, path, ((size_t)length + 1) * sizeof *path);
    writer_u32(&body, 0); /* No data for the agent. */

    writer_string(out, IPC_MAGIC);
    writer_u16(out, (uint16_t)(IPC_HEADER_SIZE + body.size));
    writer_u8(out, IPC_SET_PROFILER);
    writer_u8(out, IPC_ATTACH_PROFILER);
    writer_u16(out, 0);
    writer_bytes(out, body.data, body.size);
}

static bool attach_status_check(pid_t pid, uint32_t status, const char *agent, GError **error)
{
    if (status == CORPROF_E_PROFILER_ALREADY_ACTIVE)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d already has another profiler, and takes only one. Restart it "
                         "without that profiler.",
                         pid);
    if (status == E_NOINTERFACE)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d runs on a runtime older than .NET 8", pid);
    return status == 0 ||
           error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                     "process %d could not load the agent (0x%08x). It must use glibc, and be able "
                     "to read %s.",
                     pid, status, agent);
}

static bool attach_request(pid_t pid, Source *diagnostics, const char *agent, GError **error)
{
    WRITER_AUTO(request);
    attach_request_write(&request, agent);
    send(diagnostics->fd, request.data, request.size, MSG_NOSIGNAL);
    while (!diagnostics->ended) {
        if (!answer_await(pid, diagnostics->fd, error))
            return false;
        source_fill(diagnostics);
        Cursor reply = cursor_make(diagnostics->bytes.data, diagnostics->bytes.size);
        cursor_skip(&reply, IPC_HEADER_SIZE);
        uint32_t status = cursor_u32(&reply);
        if (!reply.failed)
            return attach_status_check(pid, status, agent, error);
    }
    return error_set(error, JITSCOPE_ERROR_FAILED, "process %d ended while we attached to it", pid);
}

static bool agent_load(pid_t pid, GError **error)
{
    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", pid);
    ProgramKind kind = program_recognise(executable);
    if (kind == PROGRAM_NATIVE_AOT)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d is a NativeAOT program, which has no JIT", pid);
    g_auto(GStrv) environment = process_environment(pid);
    if (!environment_check_diagnostics(environment, "IPC", error) ||
        !environment_check_diagnostics(environment, "Profiler", error))
        return false;
    g_autofree char *agent = paths_support_file(AGENT_FILE, error);
    if (!agent)
        return false;
    Source diagnostics = {.fd = diagnostics_connect(pid, environment)};
    bool loaded = diagnostics.fd < 0 ? no_diagnostics_explain(pid, kind, error)
                                     : attach_request(pid, &diagnostics, agent, error);
    source_clear(&diagnostics);
    return loaded;
}

static int agent_call(pid_t pid)
{
    char name[SOCKET_NAME_SIZE];
    agent_socket_name(name, namespace_of(pid, "pid"), own_pid_of(pid));
    return socket_keep_if_served_by(socket_connect(name), pid);
}

/* Looks at the HELLO, and leaves it for target_next. */
static bool hello_await(pid_t pid, Source *source, GError **error)
{
    Message message;
    DecodeResult result = DECODE_INCOMPLETE;
    while (result == DECODE_INCOMPLETE && !source->ended) {
        if (!answer_await(pid, source->fd, error))
            return false;
        source_fill(source);
        result = source_take_message(source, &message);
        source->taken = 0;
    }
    if (result == DECODE_INCOMPLETE)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d is busy with another jitscope command. Try again when that "
                         "has finished.",
                         pid);
    if (result != DECODE_OK || message.type != MESSAGE_HELLO ||
        message.hello.version != WIRE_VERSION)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d holds the agent of another version of jitscope, which cannot "
                         "unload. Use that version, or restart the process.",
                         pid);
    return true;
}

Target *target_attach(pid_t pid, uint32_t watch, GError **error)
{
    if (!process_check_reachable(pid, error))
        return NULL;
    g_autoptr(Target) target = target_new(watch, error);
    if (!target)
        return NULL;
    target->pid = pid;
    int socket = agent_call(pid);
    if (socket < 0) {
        /* If loading fails because another command has just done it, the second call finds that. */
        g_autoptr(GError) failure = NULL;
        agent_load(pid, &failure);
        socket = agent_call(pid);
        if (socket < 0 && failure)
            g_propagate_error(error, g_steal_pointer(&failure));
        else if (socket < 0)
            error_set(error, JITSCOPE_ERROR_FAILED, "the agent in process %d does not answer", pid);
    }
    if (socket < 0 || !hello_await(pid, &target_add_link(target, socket)->source, error))
        return NULL;
    return g_steal_pointer(&target);
}
