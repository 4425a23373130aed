/* How the agent and the command find each other.
 *
 * Both use Unix sockets in the abstract namespace, which leave nothing behind after a kill and
 * have no path to outgrow. Such a socket has no permissions, so each side checks who the other is.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

typedef struct {
    uint32_t a;
    uint16_t b, c;
    uint8_t d[8];
} Guid;

#define AGENT_CLSID "{6A697473-636F-4065-8A67-656E74000001}"
#define AGENT_CLSID_FIELDS                                                                         \
    {                                                                                              \
        0x6a697473, 0x636f, 0x4065,                                                                \
        {                                                                                          \
            0x8a, 0x67, 0x65, 0x6e, 0x74, 0, 0, 1                                                  \
        }                                                                                          \
    }
/* Names the socket on which the command that launched this process listens. */
#define CHANNEL_VARIABLE "JITSCOPE_CHANNEL"

enum {
    SOCKET_NAME_SIZE = 64
};

/* The socket on which every agent waits for later commands. `pid` is the process's id as it sees
 * it itself, and `pid_namespace` the inode of its namespace. */
void agent_socket_name(char name[SOCKET_NAME_SIZE], uint64_t pid_namespace, int pid);

/* These return a non-blocking descriptor that closes on exec, or -1 with errno. */
int socket_listen(const char *name);
int socket_connect(const char *name);
int socket_accept(int listener);

/* The process and user at the other end. On failure, pid 0 and a user who does not exist. */
struct ucred socket_peer(int socket);
