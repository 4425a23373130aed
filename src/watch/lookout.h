/* One attachment's part of a watch: it glances at the process about once a second, looks closer at
 * what seems wrong, tells of it, and has it mended. */
#pragma once

#include "watch/vigil.h"

#include "pgo/attachment.h"

/* Returns true when it has grown, and a fresh attachment should take over. False if the stay cannot
 * go on, as when the process ends or another command attaches. */
bool lookout_keep(Vigil *vigil, Attachment *attachment, GError **error);
