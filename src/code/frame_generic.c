/* On other CPUs every frame is taken to be chained. */
#include "code/frame.h"

#include <glib.h>

const int FRAME_DWARF_STACK_POINTER = -1, FRAME_DWARF_FRAME_POINTER = -1;
const uint64_t FRAME_PERF_REGISTERS = 0;

FrameRule frame_rule(G_GNUC_UNUSED CodeBytes code, G_GNUC_UNUSED uint32_t offset,
                     G_GNUC_UNUSED bool interrupted)
{
    return (FrameRule){FRAME_CHAINED};
}

bool frame_follows_call(G_GNUC_UNUSED CodeBytes code, G_GNUC_UNUSED uint32_t offset)
{
    return false;
}

uint64_t frame_call_target(G_GNUC_UNUSED CodeBytes code, G_GNUC_UNUSED uint32_t offset)
{
    return 0;
}

bool frame_call_is_dispatched(G_GNUC_UNUSED CodeBytes code, G_GNUC_UNUSED uint32_t offset)
{
    return false;
}

uint64_t frame_call_argument(G_GNUC_UNUSED CodeBytes code, G_GNUC_UNUSED uint32_t offset)
{
    return 0;
}
