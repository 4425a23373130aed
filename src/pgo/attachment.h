/* A stay in a running process: samples it with stacks, and takes its agent through the steps of a
 * renewal (wire/messages.h). Time passes only in the functions that wait, and those keep the
 * trial's lease alive. Freeing it hangs up, upon which the agent puts back what is on trial. */
#pragma once

#include "host/doubts.h"
#include "profile/tally.h"

#include <sys/types.h>

typedef struct Attachment Attachment;

/* Returns once the process has described its code. What its agent cannot do is added to `notes`. */
Attachment *attachment_open(pid_t pid, Doubts *notes, GError **error);
/* The same for a long stay, which any other command ends by attaching between two trials. */
Attachment *attachment_open_yielding(pid_t pid, Doubts *notes, GError **error);
void attachment_free(Attachment *attachment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attachment, attachment_free)

/* The profile so far; and the whole, for the caller to free, after which only freeing may follow.
 */
const Profile *attachment_profile(Attachment *attachment);
Profile *attachment_finish(Attachment *attachment, GError **error);

typedef bool AttachmentCondition(Attachment *attachment, void *data);

/* Until the condition, if any, holds or the time is up. False if the stay cannot go on. */
bool attachment_wait(Attachment *attachment, AttachmentCondition *condition, void *data,
                     double seconds, GError **error);
/* Samples for so long, or for up to four times that in a mostly idle process, or twelve while a
 * guard seems to fail. */
bool attachment_sample(Attachment *attachment, double seconds, SampleFilter *window,
                       GError **error);
guint attachment_count_samples(Attachment *attachment, const SampleFilter *window);

/* For a long stay. Sampling is on from the start, and costs the process nothing while it is off. */
void attachment_set_sampling(Attachment *attachment, bool on);
/* Between trials: lets just so much time pass, waking only when there is news. */
bool attachment_rest(Attachment *attachment, double seconds, GError **error);
void attachment_trim_samples(Attachment *attachment, uint64_t before_ns);

/* Takes a step for a method, in every copy of its assembly that has used it, or with NULL for the
 * trial as a whole. The status is the agent's; a trial that has lapsed is an error. */
bool attachment_renew(Attachment *attachment, RenewStep step, const Method *method,
                      uint32_t *status, GError **error);

/* From now on, compilations tell which of their inlinees has this receiver in its profile. */
void attachment_trace_receiver(Attachment *attachment, uint64_t receiver);
/* Forgets those receivers, and what was told of them. */
void attachment_trace_nothing(Attachment *attachment);
/* Takes the next such pair that was told of. False if there is none. */
bool attachment_take_stale_inlinee(Attachment *attachment, const Method **inliner,
                                   const Method **inlinee);
