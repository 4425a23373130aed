/* An abstract address is a NUL followed by the name, with no terminator. */
#include "wire/address.h"

#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

void agent_socket_name(char name[SOCKET_NAME_SIZE], uint64_t pid_namespace, int pid)
{
    snprintf(name, SOCKET_NAME_SIZE, "jitscope-agent-%" PRIu64 "-%d", pid_namespace, pid);
}

static int socket_open(const char *name, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strnlen(name, SOCKET_NAME_SIZE);
    memcpy(address.sun_path + 1, name, length);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    if (listening ? bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0
                  : connect(fd, (struct sockaddr *)&address, size) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int socket_listen(const char *name)
{
    return socket_open(name, true);
}

int socket_connect(const char *name)
{
    return socket_open(name, false);
}

int socket_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

struct ucred socket_peer(int socket)
{
    struct ucred peer = {.uid = (uid_t)-1, .gid = (gid_t)-1};
    socklen_t size = sizeof peer;
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}
