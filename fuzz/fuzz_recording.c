/* Reads a recording, and writes every form of its report. */
#include <stdio.h>

#include "profile/recording.h"
#include "report/profile/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Profile) profile = recording_parse(data, size, NULL);
    if (!profile || profile->events->len == 0)
        return 0;
    SampleFilter filter = {.event = profile->events->len - 1, .iterations_only = size % 7 == 0};
    g_autoptr(Summary) summary = summary_new(profile, &filter);
    json_decref(profile_json(summary));
    g_ptr_array_unref(tally_find_methods(summary->tally, profile, "a::b("));
    FILE *out = fopen("/dev/null", "w");
    profile_print(out, summary, 0);
    profile_write_csv(out, summary);
    profile_write_folded(out, summary);
    fclose(out);
    return 0;
}
