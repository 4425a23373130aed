/* A signal skips the runtime's shutdown, so managed code has to ask for it. The hosting interface
 * that libcoreclr.so exports gives a native entry point to any static method, Environment.Exit
 * among them, so no assembly of ours is loaded into the program. */
#include "exit.h"

#include "agent.h"

enum {
    DEFAULT_DOMAIN = 1
};

typedef int GetHost(const Guid *interface, void **host);
typedef int CreateDelegate(void *host, unsigned domain, const char *assembly, const char *type,
                           const char *method, void **entry);
typedef void Exit(int status);

#define GET_HOST "GetCLRRuntimeHost"

static void exit_run(void)
{
    /* ICLRRuntimeHost4, from mscoree.idl. */
    static const Guid runtime_host = {
        0x64f6d366, 0xd7c2, 0x4f1f, {0xb4, 0xb2, 0xe8, 0x16, 0x0c, 0xac, 0x43, 0xaf}};
    GetHost *get_host = (GetHost *)runtime_symbol(GET_HOST);
    CreateDelegate *create_delegate = (CreateDelegate *)runtime_symbol("coreclr_create_delegate");
    void *host = NULL, *entry = NULL;
    if (create_delegate && get_host(&runtime_host, &host) == 0 &&
        create_delegate(host, DEFAULT_DOMAIN, "System.Private.CoreLib", "System.Environment",
                        "Exit", &entry) == 0)
        ((Exit *)entry)(0);
}

bool exit_request(void)
{
    pthread_t thread;
    return runtime_symbol(GET_HOST) && host_thread_start(&thread, exit_run) &&
           pthread_detach(thread) == 0;
}
