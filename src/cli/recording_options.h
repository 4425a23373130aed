/* The options of the commands that read a recording: the file, the event, and which samples.
 */
#pragma once

#include "profile/tally.h"

typedef struct {
    char *path;
    char *event;
    double from_s, to_s;
    bool iterations;
    int pid;
    GOptionEntry table[7];
} RecordingOptions;

/* The table for command_parse. The options must start out zeroed, and must not move. */
const GOptionEntry *recording_options_table(RecordingOptions *options);

/* Loads the recording, and sets the filter that the options ask for. */
Profile *recording_options_load(const RecordingOptions *options, SampleFilter *filter,
                                GError **error);

/* Its first and last step, for a profile that comes from no file. */
bool recording_options_check(const RecordingOptions *options, GError **error);
bool recording_options_filter(const RecordingOptions *options, const Profile *profile,
                              SampleFilter *filter, GError **error);

/* Of the Methods that METHOD matches the first is taken; this lists the rest on stderr. */
void recording_print_other_matches(const GPtrArray *methods);

void recording_options_clear(RecordingOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordingOptions, recording_options_clear)
