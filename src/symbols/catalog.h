/*
 * Finds and caches the files behind a profile: assemblies, their PDBs, and their source files.
 *
 * Each is checked against the one before it (MVID, PDB id, checksum). A file that does not match is
 * never used: the catalog answers as if it were absent, and keeps a sentence that says why.
 */
#pragma once

#include "symbols/assembly.h"
#include "symbols/pdb.h"
#include "symbols/readytorun/readytorun.h"

typedef struct Catalog Catalog;
/* One assembly with what belongs to it. The catalog owns it and all that it hands out. */
typedef struct CatalogModule CatalogModule;

Catalog *catalog_new(void);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

/* Adds a "FROM=TO" rule: files that were under FROM are looked for under TO first. */
bool catalog_map_path(Catalog *catalog, const char *rule, GError **error);

/* Adds a folder under which sources are looked for, by the ends of their paths. */
bool catalog_add_source_root(Catalog *catalog, const char *folder, GError **error);

/* Never NULL. A NULL or all-zero MVID accepts whatever is at the path. */
CatalogModule *catalog_module(Catalog *catalog, const char *path, const uint8_t *mvid);

/* Each is NULL when there is none that matches. */
const Assembly *catalog_assembly(CatalogModule *module);
const ReadyToRun *catalog_readytorun(CatalogModule *module);
const Pdb *catalog_pdb(CatalogModule *module);

/* A MethodDef's SequencePoints; NULL without a usable PDB. */
const GArray *catalog_sequence_points(CatalogModule *module, uint32_t token);
/* Where a document is on this machine if it was found, else the path that it was built at. */
const char *catalog_source_path(CatalogModule *module, uint32_t document);
/* One line as UTF-8, without its ending; NULL if the file is missing or has changed. */
const char *catalog_source_line(CatalogModule *module, uint32_t document, uint32_t line);
/* Whether other tools find that same text, as UTF-8, at the document's path. */
bool catalog_source_is_plain_file(CatalogModule *module, uint32_t document);

/* A sentence on why the assembly or its PDB, once asked for, was not to be had; else NULL. */
const char *catalog_problem(const CatalogModule *module);
/* The same for the text of a document. */
const char *catalog_source_problem(CatalogModule *module, uint32_t document);
