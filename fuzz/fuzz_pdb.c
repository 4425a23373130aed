/* Reads a portable PDB: its documents, their embedded text, its sequence points and its locals. */
#include "symbols/metadata.h"
#include "symbols/source/source_file.h"

enum {
    MAX_ROWS = 64,
    HIDDEN_LINE = 0xfeefee,
};

static void read_method(const Pdb *pdb, uint32_t token)
{
    g_autoptr(GArray) points = pdb_sequence_points(pdb, token, NULL);
    for (guint i = 0; points && i < points->len; i++) {
        const SequencePoint *point = &g_array_index(points, SequencePoint, i);
        g_assert_true(point->hidden || (point->line != 0 && point->line != HIDDEN_LINE));
        g_assert_true(point->end_line >= point->line);
        if (i < MAX_ROWS)
            pdb_local_name(pdb, token, point->il_offset, i % 4);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(Pdb) pdb = pdb_open_bytes(bytes, NULL);
    for (uint32_t row = 0; pdb && row < MAX_ROWS; row++) {
        read_method(pdb, token_make(TABLE_METHOD_DEF, row));
        g_free(pdb_document_path(pdb, row));
        g_free(pdb_document_url(pdb, row));
        g_autoptr(GBytes) source = pdb_document_embedded(pdb, row, NULL);
        g_autofree char *checksum = pdb_document_checksum(pdb, row);
        if (source && pdb_checksum_matches(checksum, source))
            source_file_free(source_file_new("embedded", source));
    }
    return 0;
}
