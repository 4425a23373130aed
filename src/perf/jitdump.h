/* Reads perf's jitdump format (tools/perf/Documentation/jitdump-specification.txt in Linux): a
 * header, then one record for each piece of generated code, with its name and bytes.
 *
 * Runtimes bend the format. Records are unpadded and not in time order, some have no bytes,
 * addresses are used again, and the last record may be cut off. All of that is read. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "wire/cursor.h"

enum {
    JITDUMP_MAGIC = 0x4a695444,
    JITDUMP_VERSION = 1,
    JITDUMP_HEADER_SIZE = 40,
    JITDUMP_PREFIX_SIZE = 16,
    JITDUMP_CODE_LOAD = 0,
    JITDUMP_DEBUG_INFO = 2,
};

/* Holds from `address` up to the next entry. */
typedef struct {
    uint64_t address;
    uint32_t line;
    const char *file;
} JitdumpLine;

typedef struct {
    uint64_t time;
    uint64_t address;
    uint64_t size;
    uint64_t index; /* the N in the jitted-PID-N.so that perf inject makes of it */
    const char *name;
    const uint8_t *bytes;     /* NULL if the record has none */
    const JitdumpLine *lines; /* by address */
    guint line_count;
} JitdumpCode;

typedef enum {
    JITDUMP_WHOLE,
    JITDUMP_CUT_OFF,
    JITDUMP_STUB_FAULT, /* .NET 10 gave up on a block of stubs that it could not read */
} JitdumpEnd;

typedef struct {
    GArray *codes; /* JitdumpCode, oldest first */
    JitdumpEnd end;
    GBytes *contents;
    GPtrArray *line_tables;
} Jitdump;

Jitdump *jitdump_open(const char *path, GError **error);
/* Keeps a reference to the bytes, and points into them. */
Jitdump *jitdump_parse(GBytes *contents, GError **error);
void jitdump_free(Jitdump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Jitdump, jitdump_free)

/* The code with bytes that covers this range: the newest of those that fit exactly, or else the
 * newest of all. NULL if there is none. */
const JitdumpCode *jitdump_find_range(const Jitdump *dump, uint64_t start, uint64_t stop);
const JitdumpCode *jitdump_find_index(const Jitdump *dump, uint64_t index);

/* The entry that covers an address, or NULL. */
const JitdumpLine *jitdump_line_at(const JitdumpCode *code, uint64_t address);
