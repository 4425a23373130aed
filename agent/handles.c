/* The runtime crashes if it is handed a wrong id, and the addresses found in code may be anything.
 * So an address is only ever read through the kernel, and becomes an id only once the runtime's own
 * structures have been seen to point back at it. A layout that changes in a later runtime makes
 * those checks fail, and costs names, not the process. */
#include "handles.h"

#include "agent.h"
#include "snapshot.h"

/* The starts of the runtime's MethodTable, EEClass, MethodDesc and MethodDescChunk. */
typedef struct {
    uint32_t flags, base_size, more_flags;
    uint16_t virtual_count, interface_count;
    uintptr_t parent, module, auxiliary;
    uintptr_t class_or_canonical; /* Tagged if it is the table that this one shares code with. */
} MethodTable;

typedef struct {
    uintptr_t guid, optional_fields, method_table;
} ClassRecord;

typedef struct {
    uint16_t token_and_flags;
    uint8_t chunk_index; /* The distance from the chunk's first method, in words. */
} MethodRecord;

typedef struct {
    uintptr_t method_table, next;
    uint8_t last_word, last_method; /* Its size in words and its count of methods, less one. */
} MethodChunk;

enum {
    CANONICAL_TAG_MASK = 3
};

static bool record_read(uintptr_t address, void *record, size_t size)
{
    return address && address % sizeof(uintptr_t) == 0 && snapshot_read(address, record, size);
}

static bool method_table_read(uintptr_t address, MethodTable *table)
{
    return record_read(address, table, sizeof *table) &&
           channel_has_told(TOLD_MODULE, table->module);
}

/* Other structures of the runtime point at each other just as a table and its class do, so the
 * table and its parent must also name modules that are loaded. */
bool handle_is_type(uintptr_t address)
{
    MethodTable table, parent;
    if (!method_table_read(address, &table) ||
        (table.parent && !method_table_read(table.parent, &parent)))
        return false;
    MethodTable canonical = table;
    if (table.class_or_canonical & CANONICAL_TAG_MASK) {
        address = table.class_or_canonical & ~(uintptr_t)CANONICAL_TAG_MASK;
        if (!method_table_read(address, &canonical) ||
            canonical.virtual_count != table.virtual_count ||
            canonical.base_size != table.base_size)
            return false;
    }
    ClassRecord class;
    return record_read(canonical.class_or_canonical, &class, sizeof class) &&
           class.method_table == address;
}

/* Each read is a system call, and a program's methods belong to far fewer types. */
static bool owner_is_type(uintptr_t address)
{
    if (channel_has_told(TOLD_OWNER, address))
        return true;
    bool is_type = handle_is_type(address);
    if (is_type)
        channel_tell_once(TOLD_OWNER, address, NULL);
    return is_type;
}

ClassId handle_method_owner(uintptr_t address)
{
    MethodRecord method;
    MethodChunk chunk;
    bool is_method = record_read(address, &method, sizeof method) &&
                     record_read(address - method.chunk_index * sizeof(uintptr_t) - sizeof chunk,
                                 &chunk, sizeof chunk) &&
                     method.chunk_index <= chunk.last_word &&
                     chunk.last_method <= chunk.last_word &&
                     (!chunk.next || snapshot_read_pointer(chunk.next) == chunk.method_table) &&
                     owner_is_type(chunk.method_table);
    return is_method ? chunk.method_table : 0;
}
