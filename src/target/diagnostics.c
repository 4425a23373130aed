/* Each request takes a connection of its own, and gets a header and one number in reply. */
#include "target/diagnostics.h"

#include "host/error.h"
#include "host/interrupt.h"
#include "host/paths.h"
#include "target/process.h"
#include "wire/address.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#define IPC_MAGIC "DOTNET_IPC_V1"
#define CORPROF_E_PROFILER_ALREADY_ACTIVE 0x8013136au
#define E_NOINTERFACE 0x80004002u

enum {
    ANSWER_TIMEOUT_MS = 20000,
    IPC_HEADER_SIZE = sizeof IPC_MAGIC + 6
};

/* The command set in the low byte, and the command in the high one. */
enum {
    IPC_STOP_TRACING = 0x0102,
    IPC_COLLECT_TRACING2 = 0x0302,
    IPC_ATTACH_PROFILER = 0x0103,
    IPC_REPLY_OK = 0x00ff,
};

bool answer_await(pid_t pid, int socket, GError **error)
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

int socket_keep_if_served_by(int socket, pid_t pid)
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

static int socket_find(pid_t pid, char **environment)
{
    const char *temporary = environment_temporary_folder(environment);
    g_autofree char *folder =
        g_strdup_printf("/proc/%d/%s/%s", pid, *temporary == '/' ? "root" : "cwd", temporary);
    g_autofree char *prefix = g_strdup_printf("dotnet-diagnostic-%d-", process_own_pid(pid));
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

static bool no_socket_explain(pid_t pid, char **environment, GError **error)
{
    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", pid);
    ProgramKind kind = program_recognise(executable);
    if (kind != PROGRAM_DOTNET && !process_has_runtime(pid))
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE, "process %d is not a .NET process",
                         pid);
    return environment_check_diagnostics(environment, "IPC", error) &&
           error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                     "process %d has no diagnostics socket: it is still starting, has diagnostics "
                     "off, or lost the socket from its TMPDIR. Try again, or restart it.",
                     pid);
}

static bool request_send(pid_t pid, Source *connection, uint16_t command, const Writer *body,
                         GError **error)
{
    g_auto(GStrv) environment = process_environment(pid);
    *connection = (Source){.fd = socket_find(pid, environment)};
    if (connection->fd < 0)
        return no_socket_explain(pid, environment, error);
    WRITER_AUTO(request);
    writer_string(&request, IPC_MAGIC);
    writer_u16(&request, (uint16_t)(IPC_HEADER_SIZE + body->size));
    writer_u16(&request, command);
    writer_u16(&request, 0);
    writer_bytes(&request, body->data, body->size);
    send(connection->fd, request.data, request.size, MSG_NOSIGNAL);
    return true;
}

typedef struct {
    bool ok;
    uint64_t value; /* An HRESULT, or a session. */
} Reply;

static bool reply_await(pid_t pid, Source *connection, Reply *reply, GError **error)
{
    while (!connection->ended) {
        if (!answer_await(pid, connection->fd, error))
            return false;
        source_fill(connection);
        Cursor in = cursor_make(connection->bytes.data, connection->bytes.size);
        cursor_skip(&in, sizeof IPC_MAGIC);
        uint16_t size = cursor_u16(&in);
        reply->ok = cursor_u16(&in) == IPC_REPLY_OK;
        cursor_u16(&in);
        Cursor body = cursor_take(&in, (uint16_t)(size - IPC_HEADER_SIZE));
        reply->value = body.size == sizeof(uint64_t) ? cursor_u64(&body) : cursor_u32(&body);
        if (!body.failed) {
            connection->taken = in.offset;
            return true;
        }
    }
    return error_set(error, JITSCOPE_ERROR_FAILED, "process %d ended while we attached to it", pid);
}

static void body_add_text(Writer *body, const char *text)
{
    glong length = 0;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree gunichar2 *units = g_utf8_to_utf16(valid, -1, NULL, &length, NULL);
    writer_u32(body, (uint32_t)length + 1);
    writer_bytes(body, units, ((size_t)length + 1) * sizeof *units);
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

bool diagnostics_load_agent(pid_t pid, GError **error)
{
    static const Guid class_id = AGENT_CLSID_FIELDS;
    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", pid);
    if (program_recognise(executable) == PROGRAM_NATIVE_AOT)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d is a NativeAOT program, which has no JIT", pid);
    g_auto(GStrv) environment = process_environment(pid);
    if (!environment_check_diagnostics(environment, "Profiler", error))
        return false;
    g_autofree char *agent = paths_support_file(AGENT_FILE, error);
    if (!agent)
        return false;
    WRITER_AUTO(body);
    writer_u32(&body, ANSWER_TIMEOUT_MS);
    writer_bytes(&body, &class_id, sizeof class_id);
    body_add_text(&body, agent);
    writer_u32(&body, 0); /* No data for the agent. */
    Source connection;
    Reply reply;
    bool answered = request_send(pid, &connection, IPC_ATTACH_PROFILER, &body, error) &&
                    reply_await(pid, &connection, &reply, error);
    source_clear(&connection);
    return answered && attach_status_check(pid, (uint32_t)reply.value, agent, error);
}

/* The runtime lists its code as a session stops, so one is started only to be stopped. */
bool diagnostics_start_rundown(pid_t pid, Source *stream, Source *stopper, GError **error)
{
    enum {
        BUFFER_MB = 512,
        FORMAT_NETTRACE = 1
    };
    WRITER_AUTO(body);
    writer_u32(&body, BUFFER_MB);
    writer_u32(&body, FORMAT_NETTRACE);
    writer_u8(&body, true); /* With a rundown. */
    writer_u32(&body, 1);   /* One provider, which has no events: keywords, level, name, filter. */
    writer_u64(&body, 0);
    writer_u32(&body, 0);
    body_add_text(&body, "jitscope");
    writer_u32(&body, 0);
    Reply reply;
    if (!request_send(pid, stream, IPC_COLLECT_TRACING2, &body, error) ||
        !reply_await(pid, stream, &reply, error))
        return false;
    if (!reply.ok)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d refused an event session (0x%08x)", pid,
                         (uint32_t)reply.value);
    writer_reset(&body);
    writer_u64(&body, reply.value);
    return request_send(pid, stopper, IPC_STOP_TRACING, &body, error);
}
