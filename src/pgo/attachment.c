#include "pgo/attachment.h"

#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "listing/stale.h"
#include "record/recorder.h"

#include <poll.h>
#include <string.h>

enum {
    FREQUENCY = 1999,
    ENOUGH_SAMPLES = 600,
    MAX_STRETCH = 4,
    MAX_SUSPECT_STRETCH = 12,
    ANSWER_SECONDS = 60,
    HOLD_MS = RENEW_LEASE_MS / 6,
    TURN_MS = 50, /* the longest that recorder_poll waits */
    UNANSWERED = -1,
};

/* An assembly can be loaded more than once, in several contexts. */
typedef struct {
    uint8_t mvid[MVID_SIZE];
    RejitMethod copy;
} KnownMethod;

struct Attachment {
    pid_t pid;
    Doubts *notes;
    Target *target;
    Recorder *recorder;
    GArray *methods;   /* KnownMethod */
    GArray *receivers; /* uint64_t, the newest first */
    GArray *inlinees;  /* StaleInlineeMessage */
    bool is_ready, is_synced;
    uint32_t request; /* the last that is waited for; those that only hold the lease are 0 */
    int64_t status;
    uint64_t hold_at_ns; /* 0 between trials */
};

static void attachment_listen(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *data)
{
    Attachment *attachment = data;
    const Message *message = &event->message;
    if (event->kind != TARGET_MESSAGE)
        return;
    attachment->is_ready |= message->type == MESSAGE_READY;
    attachment->is_synced |=
        message->type == MESSAGE_SYNC && message->sync.request == attachment->request;
    if (message->type == MESSAGE_NOTE && message->note.kind != NOTE_SAMPLES_LOST)
        doubts_add(attachment->notes, "agent-limited", "%s", message->note.text);
    if (message->type == MESSAGE_REJIT_DONE && message->rejit_done.request == attachment->request)
        attachment->status = message->rejit_done.status;
    if (message->type == MESSAGE_STALE_INLINEE)
        g_array_append_val(attachment->inlinees, message->inlinee);
    if (message->type == MESSAGE_METHOD && message->method.token) {
        KnownMethod known = {.copy = {message->method.module, message->method.token}};
        memcpy(known.mvid, message->method.mvid, MVID_SIZE);
        g_array_append_val(attachment->methods, known);
    }
    for (guint i = attachment->methods->len; message->type == MESSAGE_MODULE_UNLOAD && i-- > 0;)
        if (g_array_index(attachment->methods, KnownMethod, i).copy.module == message->unload.id)
            g_array_remove_index_fast(attachment->methods, i);
}

static void lease_hold(Attachment *attachment)
{
    if (!attachment->hold_at_ns || clock_now_ns() < attachment->hold_at_ns)
        return;
    target_send(attachment->target, 0, &(Message){MESSAGE_RENEW, .renew.step = RENEW_HOLD});
    attachment->hold_at_ns = clock_now_ns() + HOLD_MS * NS_PER_MS;
}

bool attachment_wait(Attachment *attachment, AttachmentCondition *condition, void *data,
                     double seconds, GError **error)
{
    double deadline = clock_now_seconds() + seconds;
    while (!(condition && condition(attachment, data)) && clock_now_seconds() < deadline) {
        bool finished = false;
        lease_hold(attachment);
        if (!recorder_poll(attachment->recorder, attachment->target, &finished, error) ||
            !interrupt_check(error))
            return false;
        if (finished)
            return error_set(error, JITSCOPE_ERROR_FAILED, "process %d ended", attachment->pid);
    }
    return true;
}

static int milliseconds_until(double deadline)
{
    return (int)MAX(0, 1000 * (deadline - clock_now_seconds()));
}

bool attachment_rest(Attachment *attachment, double seconds, GError **error)
{
    double deadline = clock_now_seconds() + seconds;
    while (milliseconds_until(deadline) > 2 * TURN_MS) {
        if (!attachment_wait(attachment, NULL, NULL, 1e-3, error))
            return false;
        struct pollfd news[] = {{target_fd(attachment->target), POLLIN},
                                {recorder_fd(attachment->recorder), POLLIN}};
        if (poll(news, G_N_ELEMENTS(news), milliseconds_until(deadline)) == 0)
            break;
    }
    poll(NULL, 0, milliseconds_until(deadline));
    return interrupt_check(error);
}

void attachment_set_sampling(Attachment *attachment, bool on)
{
    recorder_set_sampling(attachment->recorder, on);
}

void attachment_trim_samples(Attachment *attachment, uint64_t before_ns)
{
    recorder_trim_samples(attachment->recorder, before_ns);
}

static bool flag_is_set(G_GNUC_UNUSED Attachment *attachment, void *flag)
{
    return *(const bool *)flag;
}

static bool flag_await(Attachment *attachment, bool *flag, GError **error)
{
    return attachment_wait(attachment, flag_is_set, flag, ANSWER_SECONDS, error) &&
           (*flag || error_set(error, JITSCOPE_ERROR_TIMEOUT,
                               "process %d did not answer within %d s. Is it stopped?",
                               attachment->pid, ANSWER_SECONDS));
}

static Attachment *attachment_new(pid_t pid, uint32_t watch, Doubts *notes, GError **error)
{
    g_autoptr(Attachment) attachment = g_new(Attachment, 1);
    *attachment =
        (Attachment){pid, notes, .methods = g_array_new(false, false, sizeof(KnownMethod)),
                     .receivers = g_array_new(false, false, sizeof(uint64_t)),
                     .inlinees = g_array_new(false, false, sizeof(StaleInlineeMessage))};
    RecorderOptions options = {.frequency = FREQUENCY, .stacks = true};
    if (!(attachment->recorder = recorder_new(&options, error)) ||
        !(attachment->target = target_attach(pid, watch, error)) ||
        !recorder_start(attachment->recorder, attachment->target, error))
        return NULL;
    target_subscribe(attachment->target, attachment_listen, attachment);
    return flag_await(attachment, &attachment->is_ready, error) ? g_steal_pointer(&attachment)
                                                                : NULL;
}

Attachment *attachment_open(pid_t pid, Doubts *notes, GError **error)
{
    return attachment_new(pid, WATCH_CODE | WATCH_DETAIL, notes, error);
}

Attachment *attachment_open_yielding(pid_t pid, Doubts *notes, GError **error)
{
    return attachment_new(pid, WATCH_CODE | WATCH_DETAIL | WATCH_YIELDING, notes, error);
}

void attachment_free(Attachment *attachment)
{
    if (!attachment)
        return;
    recorder_free(attachment->recorder);
    target_free(attachment->target);
    g_array_unref(attachment->methods);
    g_array_unref(attachment->receivers);
    g_array_unref(attachment->inlinees);
    g_free(attachment);
}

const Profile *attachment_profile(Attachment *attachment)
{
    return recorder_profile(attachment->recorder);
}

Profile *attachment_finish(Attachment *attachment, GError **error)
{
    return recorder_finish(attachment->recorder, error);
}

guint attachment_count_samples(Attachment *attachment, const SampleFilter *window)
{
    const Profile *profile = attachment_profile(attachment);
    return sample_filter_end(window, profile) - profile_first_sample_at(profile, window->from);
}

static bool has_enough_samples(Attachment *attachment, void *window)
{
    return attachment_count_samples(attachment, window) >= ENOUGH_SAMPLES;
}

/* One is worth waiting for only while nothing is known to be stale, and if it would have enough
 * samples by the end. */
static bool has_suspect(Attachment *attachment, const SampleFilter *window, uint64_t end)
{
    g_autoptr(GArray) found = stale_search(attachment_profile(attachment), window);
    double growth = (double)(end - window->from) / (double)(clock_now_ns() - window->from);
    bool has_any = false;
    for (guint i = 0; i < found->len; i++) {
        StaleMethod suspect = g_array_index(found, StaleMethod, i);
        if (stale_is_certain(&suspect))
            return false;
        suspect.fallback_samples = (uint64_t)(growth * (double)suspect.fallback_samples);
        has_any |= stale_is_certain(&suspect);
    }
    return has_any;
}

bool attachment_sample(Attachment *attachment, double seconds, SampleFilter *window, GError **error)
{
    *window = (SampleFilter){.from = clock_now_ns()};
    if (!attachment_wait(attachment, NULL, NULL, seconds, error) ||
        !attachment_wait(attachment, has_enough_samples, window, seconds * (MAX_STRETCH - 1),
                         error))
        return false;
    uint64_t end = window->from + (uint64_t)(seconds * MAX_SUSPECT_STRETCH * NS_PER_SECOND);
    while (clock_now_ns() < end && has_suspect(attachment, window, end))
        if (!attachment_wait(attachment, NULL, NULL, seconds / 2, error))
            return false;
    window->to = clock_now_ns();
    return true;
}

static GArray *method_copies(const Attachment *attachment, const Method *method)
{
    GArray *copies = g_array_new(false, false, sizeof(RejitMethod));
    g_autoptr(GHashTable) modules = g_hash_table_new(NULL, NULL);
    for (guint i = 0; method && i < attachment->methods->len; i++) {
        const KnownMethod *known = &g_array_index(attachment->methods, KnownMethod, i);
        if (known->copy.token == method->token &&
            memcmp(known->mvid, method->module->mvid, MVID_SIZE) == 0 &&
            g_hash_table_add(modules, GSIZE_TO_POINTER(known->copy.module)))
            g_array_append_val(copies, known->copy);
    }
    return copies;
}

/* An agent that does not know the request still answers the SYNC behind it. */
bool attachment_renew(Attachment *attachment, RenewStep step, const Method *method,
                      uint32_t *status, GError **error)
{
    g_autoptr(GArray) copies = method_copies(attachment, method);
    RenewMessage request = {++attachment->request,
                            step,
                            copies->len,
                            (const RejitMethod *)copies->data,
                            attachment->receivers->len,
                            (const UnalignedAddress *)attachment->receivers->data};
    bool ends = step == RENEW_KEEP || step == RENEW_ABANDON;
    attachment->hold_at_ns = ends ? 0 : clock_now_ns() + HOLD_MS * NS_PER_MS;
    attachment->status = UNANSWERED;
    attachment->is_synced = false;
    target_send(attachment->target, 0, &(Message){MESSAGE_RENEW, .renew = request});
    target_send(attachment->target, 0, &(Message){MESSAGE_SYNC, .sync = {request.request}});
    if (!flag_await(attachment, &attachment->is_synced, error))
        return false;
    if (attachment->status == UNANSWERED)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d holds the agent of an older jitscope, which cannot unload and "
                         "cannot put code back. Restart the process.",
                         attachment->pid);
    if (attachment->status == RENEW_LAPSED)
        return error_set(error, JITSCOPE_ERROR_TIMEOUT,
                         "process %d heard nothing from jitscope for %d s, and put its old code "
                         "back. Try again.",
                         attachment->pid, RENEW_LEASE_MS / 1000);
    if (status)
        *status = (uint32_t)attachment->status;
    return true;
}

void attachment_trace_receiver(Attachment *attachment, uint64_t receiver)
{
    GArray *receivers = attachment->receivers;
    if (!receiver)
        return;
    g_array_prepend_val(receivers, receiver);
    g_array_set_size(receivers, MIN(receivers->len, RENEW_MAX_RECEIVERS));
}

void attachment_trace_nothing(Attachment *attachment)
{
    g_array_set_size(attachment->receivers, 0);
    g_array_set_size(attachment->inlinees, 0);
}

static const Method *method_by_id(const Profile *profile, uint64_t id)
{
    const Method *method = NULL;
    for (guint i = 0; !method && i < profile->processes->len; i++)
        method = profile_method_by_id(profile, profile->processes->pdata[i], id);
    return method;
}

bool attachment_take_stale_inlinee(Attachment *attachment, const Method **inliner,
                                   const Method **inlinee)
{
    const Profile *profile = attachment_profile(attachment);
    while (attachment->inlinees->len > 0) {
        StaleInlineeMessage told = g_array_index(attachment->inlinees, StaleInlineeMessage, 0);
        g_array_remove_index(attachment->inlinees, 0);
        if ((*inliner = method_by_id(profile, told.inliner)) &&
            (*inlinee = method_by_id(profile, told.inlinee)))
            return true;
    }
    return false;
}
