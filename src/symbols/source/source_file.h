/* The text of one of a PDB's documents, from a file that matches its checksum or from the PDB. */
#pragma once

#include "symbols/pdb.h"
#include "symbols/source/path_map.h"

typedef struct {
    char *path;       /* where it was found, or else where it was compiled */
    char *problem;    /* a sentence on why there are no lines, or NULL */
    GPtrArray *lines; /* const char *, pointing into the text */
    char *text;
    bool plain_on_disk; /* other tools can read this very text at `path` */
} SourceFile;

/* From bytes, or with no lines for NULL. */
SourceFile *source_file_new(const char *path, GBytes *source);
/* Never NULL. */
SourceFile *source_file_find(const Pdb *pdb, uint32_t document, const PathMap *map);
void source_file_free(SourceFile *file);

/* From 1, without its ending; NULL if there is no such line. */
const char *source_file_line(const SourceFile *file, uint32_t number);
