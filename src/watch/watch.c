/* Once a watch has begun, nothing but the end of its process ends it. Whatever breaks an
 * attachment, such as another command or a debugger, is waited out. */
#include "watch/watch.h"

#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "watch/lookout.h"
#include "watch/ward.h"

#include <malloc.h>
#include <poll.h>
#include <unistd.h>

enum {
    NAP_MS = 100,
    LOOK_SECONDS_SAVED = 30,
    PHASE_LINES_SAVED = 10,
};

static const double LOOKING_SHARE = 0.02, PHASE_LINES_A_SECOND = 1.0 / 60;
/* A runtime takes no agent in its first moments, which on a busy machine are long. */
static const double SLOWEST_START_SECONDS = 120;
static const double YOUNGEST_SECONDS = 0.4, STARTING_SECONDS = 5, SEARCH_SECONDS = 0.3;
static const double RETRY_SECONDS = 4, ENDING_SECONDS = 0.3, UNFOUND_SECONDS = 20;

/* Returns whether the watch goes on. */
static bool ward_await(const Ward *ward, double seconds)
{
    double deadline = clock_now_seconds() + seconds;
    while (!interrupt_signal() && ward_lives(ward)) {
        if (clock_now_seconds() >= deadline)
            return true;
        poll(NULL, 0, NAP_MS);
    }
    return false;
}

static Attachment *attachment_begin(const Ward *ward, Doubts *notes, GError **error)
{
    ward_await(ward, YOUNGEST_SECONDS - ward_age(ward));
    while (ward_age(ward) < SLOWEST_START_SECONDS && ward_is_starting(ward) &&
           ward_await(ward, SEARCH_SECONDS))
        continue;
    double patience = ward_age(ward) < SLOWEST_START_SECONDS ? STARTING_SECONDS : 0;
    for (double deadline = clock_now_seconds() + patience;;) {
        g_autoptr(GError) failure = NULL;
        Attachment *attachment = attachment_open_yielding(ward->pid, notes, &failure);
        if (attachment)
            return attachment;
        if (clock_now_seconds() >= deadline || !ward_await(ward, SEARCH_SECONDS)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
}

/* Takes the attachment. */
static void vigil_keep(Vigil *vigil, const Ward *ward, Attachment *attachment, Doubts *notes)
{
    bool is_away = false;
    for (;; attachment = attachment_open_yielding(ward->pid, notes, NULL)) {
        if (attachment && is_away)
            vigil_note(vigil, "watching process %d again", ward->pid);
        is_away &= !attachment;
        bool renews = attachment && lookout_keep(vigil, attachment, NULL);
        attachment_free(attachment);
        malloc_trim(0);
        if (!ward_await(ward, renews ? 0 : ENDING_SECONDS))
            return;
        if (!renews && !is_away)
            vigil_note(vigil,
                       "process %d is busy with another command, or does not answer. The "
                       "watch goes on when it can",
                       ward->pid);
        is_away = !renews;
        if (is_away && !ward_await(ward, RETRY_SECONDS))
            return;
    }
}

static bool process_watch(const WatchOptions *options, pid_t pid, double start, GError **error)
{
    g_auto(Ward) ward = WARD_NONE;
    if (!ward_find(&ward, pid, error) || !ward_reserve(&ward, error))
        return false;
    g_autoptr(Doubts) notes = doubts_new();
    Attachment *attachment = attachment_begin(&ward, notes, error);
    if (!attachment)
        return false;
    g_autoptr(Casebook) cases = casebook_new();
    Vigil vigil = {pid,
                   options->mends,
                   options->sink,
                   start,
                   cases,
                   allowance_full(LOOKING_SHARE, LOOK_SECONDS_SAVED),
                   allowance_full(PHASE_LINES_A_SECOND, PHASE_LINES_SAVED)};
    if (!options->is_launcher)
        vigil_note(&vigil, "watching process %d", pid);
    for (guint i = 0; i < notes->len; i++)
        vigil_note(&vigil, "%s", notes->items[i].text);
    vigil_keep(&vigil, &ward, attachment, notes);
    return true;
}

static bool launcher_watch(const WatchOptions *options, double start, GError **error)
{
    g_auto(Ward) launcher = WARD_NONE;
    if (!ward_find(&launcher, options->pid, NULL))
        return true;
    for (bool is_told = false; ward_await(&launcher, SEARCH_SECONDS);) {
        g_auto(Ward) program = WARD_NONE;
        if (ward_find_program(&program, &launcher)) {
            is_told = true;
            g_autoptr(GError) failure = NULL;
            if (!process_watch(options, program.pid, start, &failure) &&
                ward_await(&program, ENDING_SECONDS))
                return error_set(error, JITSCOPE_ERROR_FAILED,
                                 "%s\nThe program runs on, unwatched.", failure->message);
        } else if (!is_told && clock_now_seconds() > start + UNFOUND_SECONDS) {
            is_told = true;
            options->sink.note("the command has started no .NET program yet, so nothing is watched",
                               options->sink.data);
        }
    }
    return true;
}

bool watch_run(const WatchOptions *options, GError **error)
{
    double start = clock_now_seconds();
    return options->is_launcher ? launcher_watch(options, start, error)
                                : process_watch(options, options->pid, start, error);
}
