/* A module's metadata, opened without slowing the runtime's own use of it. */
#pragma once

#include "clr.h"
#include "wire/messages.h"

typedef struct OpenMetadata OpenMetadata;

enum {
    METADATA_BUCKETS = 61
};

/* Lists that only grow, so reading them needs no lock. */
typedef struct {
    OpenMetadata *_Atomic buckets[METADATA_BUCKETS];
} MetadataCache;

/* NULL on failure; com_release it. */
MetadataImport *metadata_open(ModuleId module);
bool metadata_read_mvid(ModuleId module, uint8_t mvid[MVID_SIZE]);
