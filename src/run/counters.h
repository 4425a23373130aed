/* Counts events over one process and all that it starts, as `perf stat` does. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct Counters Counters;

/* `events` holds EventSpecs. The counting begins when `pid`, which is being held, calls exec. Where
 * the kernel's part may not be counted, it is left out. */
Counters *counters_open(const GArray *events, pid_t pid, GError **error);

/* One total for each event, scaled up if the hardware had to take turns; NAN if it never had one.
 */
void counters_read(const Counters *counters, double *totals);

void counters_free(Counters *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counters, counters_free)
