/*
 * A document is looked for by the path rules, at its own path, and then by ever shorter tails of
 * that path under the source roots and the current folder, which finds a checkout of what a build
 * server compiled. The checksum decides, so a wrong guess is never shown.
 */
#include "symbols/source/source_file.h"

#include <string.h>

#include "symbols/bytes.h"

enum {
    MAX_SOURCE_SIZE = 256 * 1024 * 1024,
};

static GBytes *with_line_ending(GBytes *source, const char *ending)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(source, &size);
    GString *converted = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n')
            g_string_append(converted, ending);
        else if (text[i] != '\r' || i + 1 == size || text[i + 1] != '\n')
            g_string_append_c(converted, text[i]);
    }
    return g_string_free_to_bytes(converted);
}

/* Git gives each system its own line endings, which changes the checksum but no line's number. */
static bool is_compiled_text(const char *checksum, GBytes *source)
{
    static const char *const ENDINGS[] = {"\r\n", "\n"};
    if (g_bytes_get_size(source) > MAX_SOURCE_SIZE)
        return false;
    if (pdb_checksum_matches(checksum, source))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        g_autoptr(GBytes) converted = with_line_ending(source, ENDINGS[i]);
        if (pdb_checksum_matches(checksum, converted))
            return true;
    }
    return false;
}

GBytes *source_file_read(SourceFile *file, const char *checksum, const PathMap *map)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    path_map_candidates(map, file->path, candidates);
    guint stated = candidates->len;
    path_map_tails(map, file->path, checksum != NULL, candidates);

    for (guint i = 0; i < candidates->len; i++) {
        const char *path = candidates->pdata[i];
        g_autoptr(GError) error = NULL;
        g_autoptr(GBytes) source = bytes_map_file(path, &error);
        if (source && is_compiled_text(checksum, source)) {
            g_free(file->path);
            file->path = g_strdup(path);
            return g_steal_pointer(&source);
        }
        if (i >= stated || file->problem)
            continue;
        file->has_changed = source != NULL;
        if (source)
            file->problem = g_strdup_printf(
                "%s has changed since it was compiled, so its text is not shown.", path);
        else if (error->domain == G_FILE_ERROR)
            file->problem = g_strdup_printf("%s.", error->message);
    }
    return NULL;
}

bool source_breaks_line(gunichar character)
{
    return character == '\r' || character == '\n' || character == 0x85 || character == 0x2028 ||
           character == 0x2029;
}

/* The size of the line break at this place; 0 if there is none. */
static size_t line_break_size(const char *at)
{
    if (at[0] == '\r' && at[1] == '\n')
        return 2;
    return source_breaks_line(g_utf8_get_char(at)) ? (size_t)(g_utf8_next_char(at) - at) : 0;
}

/* The compilers read UTF-16 by its byte-order mark, in either order. */
static bool is_utf16(GBytes *source)
{
    Cursor start = bytes_cursor(source);
    uint16_t mark = cursor_u16(&start);
    return mark == 0xfeff || mark == 0xfffe;
}

/* NULL for what is not text. */
static char *decode(GBytes *source)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(source, &size);
    if (is_utf16(source))
        return g_convert(data, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, NULL);
    if (size == 0)
        return g_strdup("");
    return memchr(data, '\0', size) ? NULL : g_utf8_make_valid(data, (gssize)size);
}

static void split_lines(SourceFile *file, GBytes *source)
{
    char *at = file->text = decode(source);
    if (!at) {
        file->problem = g_strdup_printf("%s is neither UTF-8 nor UTF-16, so its text is not shown.",
                                        file->path);
        return;
    }
    if (g_str_has_prefix(at, BYTE_ORDER_MARK))
        at += strlen(BYTE_ORDER_MARK);
    g_ptr_array_add(file->lines, at);
    while (*at) {
        size_t ending = line_break_size(at);
        if (ending) {
            *at = '\0';
            g_ptr_array_add(file->lines, at + ending);
        }
        at = ending ? at + ending : g_utf8_next_char(at);
    }
}

SourceFile *source_file_new(const char *path, GBytes *source)
{
    SourceFile *file = g_new0(SourceFile, 1);
    file->path = g_strdup(path);
    file->lines = g_ptr_array_new();
    if (source)
        split_lines(file, source);
    return file;
}

static void absence_explain(SourceFile *file, const Pdb *pdb, uint32_t document)
{
    g_autofree char *why = g_steal_pointer(&file->problem);
    if (!why)
        why = g_strdup_printf(
            "%s was not found; --path-map FROM=TO or --source-root DIR says where the sources are.",
            file->path);
    g_autofree char *url = pdb_document_url(pdb, document);
    file->problem = g_strconcat(why, url ? " Source Link has it at " : NULL, url, NULL);
}

SourceFile *source_file_find(const Pdb *pdb, uint32_t document, const PathMap *map)
{
    g_autofree char *path = pdb_document_path(pdb, document);
    SourceFile *file = source_file_new(path && *path ? path : "(unnamed)", NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *checksum = pdb_document_checksum(pdb, document);
    g_autoptr(GBytes) source = source_file_read(file, checksum, map);
    file->plain_on_disk = source && !is_utf16(source);
    if (!source)
        source = pdb_document_embedded(pdb, document, &error);
    if (source && g_bytes_get_size(source) <= MAX_SOURCE_SIZE) {
        g_clear_pointer(&file->problem, g_free);
        split_lines(file, source);
    } else if (!file->problem && (source || error)) {
        file->problem = g_strdup_printf("The PDB's copy of %s is not shown: %s.", file->path,
                                        error ? error->message : "it is larger than 256 MiB");
    } else {
        absence_explain(file, pdb, document);
    }
    return file;
}

void source_file_free(SourceFile *file)
{
    if (!file)
        return;
    g_free(file->path);
    g_free(file->problem);
    g_ptr_array_unref(file->lines);
    g_free(file->text);
    g_free(file);
}

const char *source_file_line(const SourceFile *file, uint32_t number)
{
    return number >= 1 && number <= file->lines->len ? file->lines->pdata[number - 1] : NULL;
}
