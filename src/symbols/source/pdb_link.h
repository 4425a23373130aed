/* What an assembly's debug directory says about its PDB: its identity, and where it is. */
#pragma once

#include "symbols/assembly.h"
#include "symbols/pdb.h"

/* It borrows from the assembly. */
typedef struct {
    const char *path; /* where the compiler wrote it; a bare name for an embedded one */
    uint8_t id[PDB_ID_SIZE];
    bool portable;
} PdbLink;

/* False if the assembly was built without debug information. */
bool pdb_link_read(const Assembly *assembly, PdbLink *link);
/* The PDB inside the assembly, inflated. NULL without an error if there is none. */
GBytes *pdb_link_embedded(const Assembly *assembly, GError **error);
