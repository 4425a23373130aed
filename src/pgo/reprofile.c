/* One attachment: attach, sample, choose, ask, watch the new code arrive, and sample again. */
#include "pgo/reprofile.h"

#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "pgo/inliners.h"
#include "pgo/reprofile_choice.h"
#include "pgo/stale.h"
#include "record/recorder.h"

#include <string.h>

enum {
    FREQUENCY = 1999,
    ENOUGH_SAMPLES = 600,
    FEW_SAMPLES = 300,
    MAX_STRETCH = 4, /* A mostly idle process is sampled this many times longer at most. */
    MAX_SUSPECT_STRETCH = 12,
    MAX_ROUNDS = 4,
    ANSWER_SECONDS = 60,
};

typedef struct {
    const ReprofileOptions *options;
    Reprofile *result;
    Target *target;
    Recorder *recorder;
    GArray *modules; /* ModuleMessage, without its path. */
    bool is_ready, is_answered;
    uint32_t status;
    uint64_t asked_ns;
    SampleFilter window; /* The one being sampled. */
} Attachment;

static void attachment_listen(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *data)
{
    Attachment *attachment = data;
    const Message *message = &event->message;
    if (event->kind != TARGET_MESSAGE)
        return;
    attachment->is_ready |= message->type == MESSAGE_READY;
    if (message->type == MESSAGE_NOTE && message->note.kind != NOTE_SAMPLES_LOST)
        doubts_add(attachment->result->notes, "agent-limited", "%s", message->note.text);
    if (message->type == MESSAGE_MODULE)
        g_array_append_val(attachment->modules, message->module);
    for (guint i = attachment->modules->len; message->type == MESSAGE_MODULE_UNLOAD && i-- > 0;)
        if (g_array_index(attachment->modules, ModuleMessage, i).id == message->unload.id)
            g_array_remove_index_fast(attachment->modules, i);
    if (message->type == MESSAGE_REJIT_DONE) {
        attachment->is_answered = true;
        attachment->status = message->rejit_done.status;
    }
}

typedef bool Condition(Attachment *attachment);

/* Runs until the condition holds or the time is up. False if the attachment cannot go on. */
static bool attachment_wait(Attachment *attachment, Condition *condition, double seconds,
                            GError **error)
{
    double deadline = clock_now_seconds() + seconds;
    while (!(condition && condition(attachment)) && clock_now_seconds() < deadline) {
        bool finished = false;
        if (!recorder_poll(attachment->recorder, attachment->target, &finished, error) ||
            !interrupt_check(error))
            return false;
        if (finished)
            return error_set(error, JITSCOPE_ERROR_FAILED, "process %d ended",
                             attachment->options->pid);
    }
    return true;
}

static bool attachment_await(Attachment *attachment, Condition *condition, GError **error)
{
    return attachment_wait(attachment, condition, ANSWER_SECONDS, error) &&
           (condition(attachment) ||
            error_set(error, JITSCOPE_ERROR_TIMEOUT,
                      "process %d did not answer within %d s. Is it stopped?",
                      attachment->options->pid, ANSWER_SECONDS));
}

static bool is_ready(Attachment *attachment)
{
    return attachment->is_ready;
}

static bool is_answered(Attachment *attachment)
{
    return attachment->is_answered;
}

static guint window_samples(Attachment *attachment)
{
    const Profile *profile = recorder_profile(attachment->recorder);
    return profile->samples->len - profile_first_sample_at(profile, attachment->window.from);
}

static bool has_enough_samples(Attachment *attachment)
{
    return window_samples(attachment) >= ENOUGH_SAMPLES;
}

/* It is worth waiting for only while nothing is known to be stale. */
static const Method *window_suspect(Attachment *attachment)
{
    const Profile *profile = recorder_profile(attachment->recorder);
    g_autoptr(GArray) stale = stale_find(profile, &attachment->window);
    return stale->len ? NULL : stale_find_suspect(profile, &attachment->window);
}

static bool window_sample(Attachment *attachment, GError **error)
{
    double seconds = attachment->options->sample_seconds;
    attachment->window = (SampleFilter){.from = clock_now_ns()};
    if (!attachment_wait(attachment, NULL, seconds, error) ||
        !attachment_wait(attachment, has_enough_samples, seconds * (MAX_STRETCH - 1), error))
        return false;
    uint64_t end =
        attachment->window.from + (uint64_t)(seconds * MAX_SUSPECT_STRETCH * NS_PER_SECOND);
    while (clock_now_ns() < end && window_suspect(attachment))
        if (!attachment_wait(attachment, NULL, seconds / 2, error))
            return false;
    return true;
}

/* A method without a loop is profiled for some thirty calls, which may not outweigh the old
 * profile, and a caller can be optimised before its inlinee is profiled. Another round adds more.
 */
static bool entry_needs_request(const ReprofileEntry *entry)
{
    return entry->outcome == OUTCOME_LISTED || entry->outcome == OUTCOME_STILL_STALE ||
           entry->cause == CAUSE_INLINEE;
}

/* An assembly can be loaded more than once, in several contexts. */
static bool recompilation_request(Attachment *attachment, GError **error)
{
    const GArray *entries = attachment->result->entries;
    g_autoptr(GArray) methods = g_array_new(false, false, sizeof(RejitMethod));
    for (guint i = 0; i < entries->len; i++) {
        ReprofileEntry *entry = &g_array_index(entries, ReprofileEntry, i);
        if (!entry_needs_request(entry))
            continue;
        const Method *method = entry->method;
        const CodeVersion *code = method_current_code(method);
        entry->replaced_id = code ? code->rejit_id : 0;
        for (guint j = 0; j < attachment->modules->len; j++) {
            const ModuleMessage *module = &g_array_index(attachment->modules, ModuleMessage, j);
            if (memcmp(module->mvid, method->module->mvid, MVID_SIZE) == 0)
                g_array_append_vals(methods, &(RejitMethod){module->id, method->token}, 1);
        }
    }
    if (!attachment->asked_ns)
        attachment->asked_ns = clock_now_ns();
    attachment->is_answered = false;
    target_send(
        attachment->target, 0,
        &(Message){MESSAGE_REJIT, .rejit = {1, methods->len, (RejitMethod *)methods->data}});
    return attachment_await(attachment, is_answered, error) &&
           (attachment->status == 0 ||
            error_set(
                error, JITSCOPE_ERROR_FAILED,
                "the runtime refused to recompile (0x%08x). It does so for emitted and collectible "
                "assemblies, and under a debugger or hot reload.",
                attachment->status));
}

static void entry_update(ReprofileEntry *entry, uint64_t asked_ns)
{
    const CodeVersion *code = entry->after.code = method_current_code(entry->method);
    if (!code || code->rejit_id <= entry->replaced_id) {
        entry->outcome = OUTCOME_NOT_CALLED;
    } else if (code->tier == TIER_1 || code->tier == TIER_FULL_OPTS ||
               code->tier == TIER_MIN_OPTS) {
        entry->outcome = OUTCOME_OPTIMISED;
        entry->seconds = (double)(code->load_time - asked_ns) / NS_PER_SECOND;
    } else {
        entry->outcome = OUTCOME_WARMING;
    }
}

/* A relative without samples may not be called for hours, so it is not waited for. */
static bool all_are_optimised(Attachment *attachment)
{
    bool all = true;
    for (guint i = 0; i < attachment->result->entries->len; i++) {
        ReprofileEntry *entry = &g_array_index(attachment->result->entries, ReprofileEntry, i);
        entry_update(entry, attachment->asked_ns);
        bool matters = entry->cause == CAUSE_NAMED || entry->before.share > 0;
        all &= entry->outcome == OUTCOME_OPTIMISED || !matters;
    }
    return all;
}

/* True if no method is still stale. */
static bool outcomes_judge(Attachment *attachment)
{
    bool mended = true;
    const Profile *profile = recorder_profile(attachment->recorder);
    g_autoptr(Tally) tally = tally_new(profile, &attachment->window);
    g_autoptr(GArray) stale = stale_find(profile, &attachment->window);
    for (guint i = 0; i < attachment->result->entries->len; i++) {
        ReprofileEntry *entry = &g_array_index(attachment->result->entries, ReprofileEntry, i);
        entry_update(entry, attachment->asked_ns);
        entry->after.share = reprofile_share(tally, entry->method);
        for (guint j = 0; j < stale->len && entry->outcome == OUTCOME_OPTIMISED; j++)
            if (g_array_index(stale, StaleMethod, j).code == entry->after.code)
                entry->outcome = OUTCOME_STILL_STALE;
        mended &= entry->outcome != OUTCOME_STILL_STALE;
    }
    return mended;
}

static bool attachment_run(Attachment *attachment, GError **error)
{
    const ReprofileOptions *options = attachment->options;
    Reprofile *result = attachment->result;
    if (!attachment_await(attachment, is_ready, error) || !window_sample(attachment, error))
        return false;
    result->samples = window_samples(attachment);
    if (!*options->patterns && result->samples < FEW_SAMPLES)
        doubts_add(result->notes, "few-samples",
                   "The process was nearly idle, so a stale method could have been "
                   "missed. Try under load, or with a larger --seconds.");
    const Method *suspect =
        stale_find_suspect(recorder_profile(attachment->recorder), &attachment->window);
    if (!*options->patterns && suspect)
        doubts_add(result->notes, "maybe-stale",
                   "%s may be stale, but has too few samples to tell. Name "
                   "it, or try a larger --seconds.",
                   suspect->name);
    if (!reprofile_choose(recorder_profile(attachment->recorder), &attachment->window,
                          options->patterns, result->entries, result->notes, error))
        return false;
    if (options->dry_run || result->entries->len == 0)
        return true;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        if (!recompilation_request(attachment, error) ||
            !attachment_wait(attachment, all_are_optimised, options->wait_seconds, error) ||
            !window_sample(attachment, error))
            return false;
        if (outcomes_judge(attachment))
            break;
    }
    return true;
}

static void entry_clear(gpointer entry)
{
    g_free(((ReprofileEntry *)entry)->reason);
}

Reprofile *reprofile_run(const ReprofileOptions *options, GError **error)
{
    g_autoptr(Reprofile) result = g_new(Reprofile, 1);
    *result = (Reprofile){options->pid, options->dry_run,
                          .entries = g_array_new(false, false, sizeof(ReprofileEntry)),
                          .notes = doubts_new()};
    g_array_set_clear_func(result->entries, entry_clear);
    g_autoptr(GArray) modules = g_array_new(false, false, sizeof(ModuleMessage));
    g_autoptr(Target) target = NULL;
    g_autoptr(Recorder) recorder = recorder_new(&(RecorderOptions){.frequency = FREQUENCY}, error);
    if (!recorder || !(target = target_attach(options->pid, WATCH_CODE | WATCH_DETAIL, error)) ||
        !recorder_start(recorder, target, error))
        return NULL;
    Attachment attachment = {options, result, target, recorder, modules};
    target_subscribe(target, attachment_listen, &attachment);
    if (!attachment_run(&attachment, error) ||
        !(result->profile = recorder_finish(recorder, error)))
        return NULL;
    return g_steal_pointer(&result);
}

void reprofile_free(Reprofile *reprofile)
{
    if (!reprofile)
        return;
    g_array_unref(reprofile->entries);
    doubts_free(reprofile->notes);
    profile_free(reprofile->profile);
    g_free(reprofile);
}
