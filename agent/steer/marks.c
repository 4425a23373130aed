#include "steer/marks.h"

#include "id_set.h"

#include <pthread.h>
#include <stdatomic.h>

static struct {
    atomic_bool kept;
    pthread_mutex_t lock;
    IdSet callees;
} marks = {.lock = PTHREAD_MUTEX_INITIALIZER};

void marks_keep(void)
{
    marks.kept = true;
}

void marks_forget(void)
{
    marks.kept = false;
    pthread_mutex_lock(&marks.lock);
    id_set_clear(&marks.callees);
    pthread_mutex_unlock(&marks.lock);
}

bool marks_are_kept(void)
{
    return marks.kept;
}

void marks_add(FunctionId callee)
{
    pthread_mutex_lock(&marks.lock);
    id_set_add(&marks.callees, callee);
    pthread_mutex_unlock(&marks.lock);
}

bool marks_have(FunctionId callee)
{
    if (!marks.kept)
        return false;
    pthread_mutex_lock(&marks.lock);
    bool found = id_set_has(&marks.callees, callee);
    pthread_mutex_unlock(&marks.lock);
    return found;
}
