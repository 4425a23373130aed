/* The text of one of a PDB's documents, from a file that matches its checksum or from the PDB. */
#pragma once

#include "symbols/pdb.h"
#include "symbols/source/path_map.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    char *path;       /* where it was found, or else where it was compiled */
    char *problem;    /* a sentence on why there are no lines, or NULL */
    GPtrArray *lines; /* const char *, pointing into the text */
    char *text;
    bool plain_on_disk; /* other tools can read this very text at `path` */
    bool has_changed;   /* another text is where it should be */
} SourceFile;

/* From bytes, or with no lines for NULL. */
SourceFile *source_file_new(const char *path, GBytes *source);
/* Never NULL. */
SourceFile *source_file_find(const Pdb *pdb, uint32_t document, const PathMap *map);
/* The bytes on disk that have this checksum, whose place becomes the file's path. Otherwise NULL,
 * with a problem if a file in a stated place is at fault. */
GBytes *source_file_read(SourceFile *file, const char *checksum, const PathMap *map);
void source_file_free(SourceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFile, source_file_free)

/* By C#'s rules. */
bool source_breaks_line(gunichar character);

/* From 1, without its ending; NULL if there is no such line. */
const char *source_file_line(const SourceFile *file, uint32_t number);
