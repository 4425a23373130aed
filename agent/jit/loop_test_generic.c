#include "jit/loop_test.h"

bool loop_test_find(const JitImage *image, LoopTest *test)
{
    (void)image;
    (void)test;
    return false;
}

bool loop_test_replace(const JitImage *copy, const LoopTest *test, LoopTestHook *hook)
{
    (void)copy;
    (void)test;
    (void)hook;
    return false;
}
