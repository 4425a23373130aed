/* One trial of new code for a watch, whose outcome it tells and enters in the casebook. */
#pragma once

#include "pgo/reprofile.h"
#include "watch/vigil.h"

/* Tries the entries of `trial`. `window` holds samples of their present code. Sampling must be on,
 * and is off afterwards. */
bool mending_try(Vigil *vigil, Attachment *attachment, Trouble trouble, const SampleFilter *window,
                 double sample_seconds, Reprofile *trial, GError **error);
