/* The CodeView and embedded-PDB entries of the debug directory. */
#include "symbols/source/pdb_link.h"

#include <string.h>

#include "symbols/assembly_internal.h"
#include "symbols/bytes.h"

enum {
    CODEVIEW_MAGIC = 0x53445352,    /* "RSDS" */
    CODEVIEW_PORTABLE = 0x504d,     /* as the entry's minor version */
    EMBEDDED_PDB_MAGIC = 0x4244504d /* "MPDB" */
};

static bool read_codeview(PeDebugEntry *entry, PdbLink *link)
{
    if (entry->type != PE_DEBUG_CODEVIEW || cursor_u32(&entry->data) != CODEVIEW_MAGIC)
        return false;
    uint32_t stamp = GUINT32_TO_LE(entry->stamp);
    cursor_copy(&entry->data, link->id, METADATA_GUID_SIZE);
    memcpy(link->id + METADATA_GUID_SIZE, &stamp, sizeof stamp);
    cursor_u32(&entry->data); /* the age */
    link->path = cursor_string(&entry->data);
    link->portable = entry->minor_version == CODEVIEW_PORTABLE;
    return !entry->data.failed;
}

/* A ReadyToRun image also has a Windows entry, for its native code, so a portable one wins. */
bool pdb_link_read(const Assembly *assembly, PdbLink *link)
{
    bool found = false;
    PeDebugEntry entry;
    for (uint32_t i = 0; pe_debug_entry(&assembly->pe, i, &entry); i++) {
        PdbLink candidate;
        if (read_codeview(&entry, &candidate) && (!found || !link->portable)) {
            *link = candidate;
            found = true;
        }
    }
    return found;
}

GBytes *pdb_link_embedded(const Assembly *assembly, GError **error)
{
    PeDebugEntry entry;
    for (uint32_t i = 0; pe_debug_entry(&assembly->pe, i, &entry); i++) {
        if (entry.type == PE_DEBUG_EMBEDDED_PDB && cursor_u32(&entry.data) == EMBEDDED_PDB_MAGIC) {
            uint32_t size = cursor_u32(&entry.data);
            return bytes_inflate(entry.data, size, error);
        }
    }
    return NULL;
}
