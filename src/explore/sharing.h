/* An exploration as files made for sharing may have it; see host/secrets.h. */
#pragma once

#include "explore/result.h"

/* As result_load, with the command line and all that quotes the program masked. */
Result *result_load_shareable(Store *store, gint64 id, GError **error);
