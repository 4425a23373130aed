/* Attaching: call the agent if it is there; if not, have the runtime load it, and call it then. */
#include "target/target.h"
#include "target/target_private.h"

#include "host/error.h"
#include "target/diagnostics.h"
#include "target/process.h"
#include "wire/address.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* 0 if it cannot be read. */
static uint64_t namespace_of(pid_t pid, const char *kind)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/%s", pid, kind);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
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

/* Sets the socket, to -1 if nothing listens. False if another process does. */
static bool agent_call(pid_t pid, int *socket, GError **error)
{
    char name[SOCKET_NAME_SIZE];
    agent_socket_name(name, namespace_of(pid, "pid"), process_own_pid(pid));
    int listener = socket_connect(name);
    *socket = socket_keep_if_served_by(listener, pid);
    return listener < 0 || *socket >= 0 ||
           error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                     "another process holds the socket @%s, which the agent in process %d needs. "
                     "`ss -xlp` names it.",
                     name, pid);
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
    int socket;
    if (!agent_call(pid, &socket, error))
        return NULL;
    if (socket < 0) {
        /* If loading fails because another command has just done it, the second call finds that. */
        g_autoptr(GError) failure = NULL;
        diagnostics_load_agent(pid, &failure);
        if (!agent_call(pid, &socket, error))
            return NULL;
        if (socket < 0 && failure)
            g_propagate_error(error, g_steal_pointer(&failure));
        else if (socket < 0)
            error_set(error, JITSCOPE_ERROR_FAILED, "the agent in process %d does not answer", pid);
    }
    if (socket < 0 || !hello_await(pid, &target_add_link(target, socket)->source, error))
        return NULL;
    return g_steal_pointer(&target);
}
