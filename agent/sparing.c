#include "sparing.h"

#include "agent.h"
#include "host/clock.h"

#include <poll.h>
#include <string.h>
#include <sys/prctl.h>

#define BACKGROUND_COMPILER ".NET Tiered Com" /* as the kernel cuts the name */

enum {
    REST_FOR_WORK = 12,
    LONGEST_REST_MS = 400,
    EXPECTING_SECONDS = 15,
    EXPECTED_MS = 500, /* of compiling. More is the program's own warming up, which must not wait */
};

static _Atomic uint64_t expecting_until_ns, compiled_ns;
static _Thread_local uint64_t worked_ns, compiling_since_ns;

void sparing_rest(uint64_t start_ns)
{
    worked_ns += clock_now_ns() - start_ns;
    if (worked_ns < NS_PER_MS)
        return;
    uint64_t rest_ms = REST_FOR_WORK * worked_ns / NS_PER_MS;
    worked_ns = 0;
    if (agent.watch & WATCH_SPARING)
        poll(NULL, 0, rest_ms < LONGEST_REST_MS ? (int)rest_ms : LONGEST_REST_MS);
}

void sparing_expect_compilations(void)
{
    compiled_ns = 0;
    expecting_until_ns = clock_now_ns() + EXPECTING_SECONDS * NS_PER_SECOND;
}

void sparing_compilation_started(void)
{
    char name[sizeof BACKGROUND_COMPILER] = "";
    uint64_t now = expecting_until_ns ? clock_now_ns() : 0;
    if (now < expecting_until_ns)
        prctl(PR_GET_NAME, name);
    compiling_since_ns = strcmp(name, BACKGROUND_COMPILER) == 0 ? now : 0;
}

void sparing_compilation_finished(void)
{
    if (!compiling_since_ns)
        return;
    compiled_ns += clock_now_ns() - compiling_since_ns;
    if (compiled_ns < EXPECTED_MS * NS_PER_MS)
        sparing_rest(compiling_since_ns);
    else
        expecting_until_ns = 0;
    compiling_since_ns = 0;
}
