#include "agent.h"

#include <dlfcn.h>
#include <sys/uio.h>
#include <unistd.h>

Agent agent = {
    .unloading = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
    .listener = -1,
    .helpers.once = PTHREAD_ONCE_INIT,
    .references.lock = PTHREAD_MUTEX_INITIALIZER,
    .channel = {.lock = PTHREAD_MUTEX_INITIALIZER, .socket = -1, .wake = -1},
};

const char *runtime_path(void)
{
    Dl_info runtime;
    return dladdr(agent.info->slots, &runtime) ? runtime.dli_fname : NULL;
}

/* A single-file application has the runtime in its executable. */
void *runtime_symbol(const char *name)
{
    return dlsym(dlopen(runtime_path(), RTLD_LAZY | RTLD_NOLOAD), name);
}

static void *host_thread_run(void *job)
{
    pthread_sigmask(SIG_SETMASK, &agent.host_signals, NULL);
    ((void (*)(void))job)();
    return NULL;
}

bool host_thread_start(pthread_t *thread, void (*job)(void))
{
    return pthread_create(thread, NULL, host_thread_run, (void *)job) == 0;
}

/* The kernel does the copy, so a bad address is an error and not a fault. */
bool memory_read(uintptr_t address, void *destination, size_t size)
{
    struct iovec to = {destination, size};
    struct iovec from = {(void *)address, size};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

uintptr_t memory_read_pointer(uintptr_t address)
{
    uintptr_t pointer = 0;
    return memory_read(address, &pointer, sizeof pointer) ? pointer : 0;
}
