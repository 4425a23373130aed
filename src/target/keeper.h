/* The keeper is a small process between us and a launched program. It times the program, enforces
 * its time-out, and ends it with all its descendants when our end of its socket closes, which the
 * kernel sees to even if we are killed. */
#pragma once

#include "target/accesses.h"
#include "target/event.h"

typedef struct {
    const char *const *argv;
    char **environment;
    const char *directory;
    int output, errors; /* The program's streams, or both -1 for STREAMS_INHERITED. */
    double timeout_s;
    const AccessWatch *accesses; /* Or NULL. */
} KeeperPlan;

typedef struct {
    pid_t pid, program;
    int socket; /* Readable once the program has ended. */
} Keeper;

/* The program exists on return, but has not run exec. */
bool keeper_start(Keeper *keeper, const KeeperPlan *plan, GError **error);
/* Lets it exec, and returns 0 or the errno of its failure. */
int keeper_release(const Keeper *keeper);
void keeper_stop(const Keeper *keeper, int signal, double grace_s);
void keeper_read_exit(const Keeper *keeper, TargetExit *exit);
/* Ends whatever is left, and waits for that. */
void keeper_clear(Keeper *keeper);
