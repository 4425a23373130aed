#include "host/interrupt.h"

#include <signal.h>

#include "host/error.h"

static volatile sig_atomic_t caught;

static void on_signal(int number)
{
    caught = number;
}

void interrupt_catch(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction before;
        sigaction(signals[i], NULL, &before);
        /* nohup's choice stands. */
        if (signals[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
}

int interrupt_signal(void)
{
    return caught;
}

bool interrupt_check(GError **error)
{
    return !caught || error_set(error, JITSCOPE_ERROR_INTERRUPTED, "interrupted");
}

void interrupt_clear(void)
{
    caught = 0;
}

GThread *interrupt_spare_thread(const char *name, GThreadFunc run, void *data)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    GThread *thread = g_thread_new(name, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}
