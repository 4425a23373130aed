/* libpfm knows the CPU at hand and its event tables. It is started only for a name that nothing
 * else knows, since starting it scans the machine. */
#include "record/events_vendor.h"

#include <perfmon/pfmlib_perf_event.h>

bool vendor_event_find(const char *name, VendorEvent *event)
{
    if (pfm_initialize() != PFM_SUCCESS)
        return false;
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};
    int status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    pfm_terminate();
    *event = (VendorEvent){attr.type, attr.config, attr.config1};
    return status == PFM_SUCCESS;
}
