/*
 * A portable PDB: which source line each piece of a method's IL came from, and perhaps the source
 * files themselves. It is ECMA-335 metadata with tables of its own, in a file beside the assembly
 * or compressed inside it. catalog.h finds the right one for an assembly.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PDB_ID_SIZE = 20
};

typedef struct Pdb Pdb;

/* From this IL offset on, up to the next point, the IL came from this span of source. */
typedef struct {
    uint32_t il_offset;
    bool hidden;       /* compiler-made code, with no span: the lines and columns are 0 */
    uint32_t document; /* from 1 */
    uint32_t line, column;
    uint32_t end_line, end_column;
} SequencePoint;

/* Keeps a reference to the bytes. */
Pdb *pdb_open_bytes(GBytes *bytes, GError **error);
void pdb_free(Pdb *pdb);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pdb, pdb_free)

/* The GUID and stamp that the assembly's debug directory repeats. */
const uint8_t *pdb_id(const Pdb *pdb);

/*
 * A MethodDef's SequencePoints in IL order, empty for a method without source. NULL if they are
 * damaged. The caller frees the array.
 */
GArray *pdb_sequence_points(const Pdb *pdb, uint32_t token, GError **error);
/* The name of the local variable that a slot holds at an IL offset, or NULL. Borrowed. */
const char *pdb_local_name(const Pdb *pdb, uint32_t token, uint32_t il_offset, uint32_t slot);
/* The MoveNext that holds the code of an async method or an iterator; 0 for any other MethodDef. */
uint32_t pdb_state_machine(const Pdb *pdb, uint32_t token);
/* The major version of the language that it was compiled as; 0 if the PDB does not say. */
uint32_t pdb_language_version(const Pdb *pdb);

uint32_t pdb_document_count(const Pdb *pdb);
/* The path on the machine that compiled it, or NULL. The caller frees it. */
char *pdb_document_path(const Pdb *pdb, uint32_t document);
/* In hexadecimal; the caller frees it. NULL for a file that a #line directive named, and for a
 * checksum of an unknown kind. */
char *pdb_document_checksum(const Pdb *pdb, uint32_t document);
/* Whether these bytes are the file that was compiled. True for a NULL checksum. */
bool pdb_checksum_matches(const char *checksum, GBytes *source);
/* Where Source Link says that the file can be had, or NULL. The caller frees it. */
char *pdb_document_url(const Pdb *pdb, uint32_t document);
/* The copy of the file inside the PDB. NULL without an error if there is none. */
GBytes *pdb_document_embedded(const Pdb *pdb, uint32_t document, GError **error);
