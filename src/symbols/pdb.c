/* The Document, MethodDebugInformation, LocalScope and CustomDebugInformation tables. */
#include "symbols/pdb.h"

#include <jansson.h>
#include <string.h>

#include "host/error.h"
#include "symbols/bytes.h"
#include "symbols/metadata.h"
#include "symbols/source/path_map.h"

enum {
    HIDDEN_LINE = 0xfeefee,
    MAX_LINE = 0x20000000,
    MAX_IL_OFFSET = 0x20000000,
    MAX_PATH_SIZE = 32 * 1024, /* Windows' own limit */
};

_Static_assert((int)PDB_ID_SIZE == METADATA_PDB_ID_SIZE, "the id is the metadata's");

typedef uint8_t Guid[METADATA_GUID_SIZE];

static const Guid KIND_EMBEDDED_SOURCE = {0x1b, 0x57, 0x8a, 0x0e, 0x26, 0x69, 0x6e, 0x46,
                                          0xb4, 0xad, 0x8a, 0xb0, 0x46, 0x11, 0xf5, 0xfe};

static const Guid KIND_SOURCE_LINK = {0x56, 0x05, 0x11, 0xcc, 0x91, 0xa0, 0x38, 0x4d,
                                      0x9f, 0xec, 0x25, 0xab, 0x9a, 0x35, 0x1a, 0x6a};

static const Guid KIND_COMPILER_OPTIONS = {0x05, 0xec, 0xfe, 0xb5, 0xd0, 0x8c, 0x83, 0x4a,
                                           0x96, 0xda, 0x46, 0x62, 0x84, 0xbb, 0x4b, 0xd8};

static const struct {
    GChecksumType type;
    Guid guid;
} HASHES[] = {
    {G_CHECKSUM_SHA256,
     {0x0f, 0xd0, 0x29, 0x88, 0xb8, 0x11, 0x13, 0x42, 0x87, 0x8b, 0x77, 0x0e, 0x85, 0x97, 0xac,
      0x16}},
    {G_CHECKSUM_SHA1,
     {0xec, 0x16, 0x18, 0xff, 0x5e, 0xaa, 0x10, 0x4d, 0x87, 0xf7, 0x6f, 0x49, 0x63, 0x83, 0x34,
      0x60}},
};

struct Pdb {
    GBytes *bytes;
    Metadata metadata;
};

static bool is_windows_pdb(GBytes *bytes)
{
    static const char MAGIC[] = "Microsoft C/C++";
    Cursor file = bytes_cursor(bytes);
    const uint8_t *start = cursor_bytes(&file, strlen(MAGIC));
    return start && memcmp(start, MAGIC, strlen(MAGIC)) == 0;
}

Pdb *pdb_open_bytes(GBytes *bytes, GError **error)
{
    g_autoptr(Pdb) pdb = g_new0(Pdb, 1);
    pdb->bytes = g_bytes_ref(bytes);
    if (is_windows_pdb(bytes)) {
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "it is a Windows PDB; build with <DebugType>portable</DebugType>");
        return NULL;
    }
    if (!metadata_parse(&pdb->metadata, bytes_cursor(bytes), error))
        return NULL;
    if (!pdb->metadata.pdb_id) {
        error_set(error, JITSCOPE_ERROR_DAMAGED, "it is not a portable PDB");
        return NULL;
    }
    return g_steal_pointer(&pdb);
}

void pdb_free(Pdb *pdb)
{
    if (!pdb)
        return;
    g_bytes_unref(pdb->bytes);
    g_free(pdb);
}

const uint8_t *pdb_id(const Pdb *pdb)
{
    return pdb->metadata.pdb_id;
}

/* ECMA-335 II.23.2: the sign is rotated into the lowest bit of a field of 7, 14 or 29 bits. */
static int32_t read_signed(Cursor *blob)
{
    static const uint8_t BITS_BY_SIZE[] = {1, 7, 14, 1, 29};
    size_t start = blob->offset;
    uint32_t rotated = cursor_compressed(blob);
    if (blob->failed)
        return 0;
    int32_t value = (int32_t)(rotated >> 1);
    return rotated & 1 ? value - (1 << (BITS_BY_SIZE[blob->offset - start] - 1)) : value;
}

/* A span's start is relative to that of the last visible point, which is 0 before the first. */
static bool read_span(Cursor *blob, SequencePoint *visible, SequencePoint *point)
{
    int64_t lines = cursor_compressed(blob);
    int64_t columns = lines == 0 ? (int64_t)cursor_compressed(blob) : read_signed(blob);
    point->hidden = lines == 0 && columns == 0;
    if (point->hidden)
        return true;

    bool first = visible->line == 0;
    int64_t line = first ? cursor_compressed(blob) : (int64_t)visible->line + read_signed(blob);
    int64_t column = first ? cursor_compressed(blob) : (int64_t)visible->column + read_signed(blob);
    if (line < 0 || line + lines >= MAX_LINE || column < 0 || column > MAX_LINE)
        return false;
    visible->line = (uint32_t)MAX(line, 1);
    visible->column = (uint32_t)column;

    point->hidden = line == 0 || line == HIDDEN_LINE;
    if (!point->hidden) {
        point->line = (uint32_t)line;
        point->column = (uint32_t)column;
        point->end_line = (uint32_t)(line + lines);
        point->end_column = (uint32_t)MAX(column + columns, 0);
    }
    return true;
}

static bool read_points(const Pdb *pdb, Cursor blob, uint32_t document, GArray *points)
{
    cursor_compressed(&blob); /* the signature of the locals */
    if (document == 0)
        document = cursor_compressed(&blob);

    SequencePoint visible = {0};
    uint32_t il_offset = 0;
    while (cursor_remaining(&blob)) {
        uint32_t step = cursor_compressed(&blob);
        if (step == 0 && points->len > 0) {
            document = cursor_compressed(&blob);
            continue;
        }
        il_offset += step;
        SequencePoint point = {.il_offset = il_offset, .document = document};
        if (il_offset >= MAX_IL_OFFSET || document < 1 || document > pdb_document_count(pdb) ||
            !read_span(&blob, &visible, &point))
            return false;
        g_array_append_val(points, point);
    }
    return !blob.failed;
}

GArray *pdb_sequence_points(const Pdb *pdb, uint32_t token, GError **error)
{
    const Metadata *metadata = &pdb->metadata;
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(SequencePoint));
    uint32_t row = token_table(token) == TABLE_METHOD_DEF ? token_row(token) : 0;
    if (metadata_number(metadata, METHOD_DEBUG_SEQUENCE_POINTS, row) != 0 &&
        !read_points(pdb, metadata_blob(metadata, METHOD_DEBUG_SEQUENCE_POINTS, row),
                     metadata_number(metadata, METHOD_DEBUG_DOCUMENT, row), points)) {
        error_set(error, JITSCOPE_ERROR_DAMAGED, "its sequence points are damaged");
        return NULL;
    }
    return g_steal_pointer(&points);
}

/* A scope owns the variables from its first up to the next scope's first. */
static const char *scope_variable(const Metadata *metadata, uint32_t scope, uint32_t slot)
{
    uint32_t end = metadata_count(metadata, TABLE_LOCAL_VARIABLE) + 1;
    if (scope < metadata_count(metadata, TABLE_LOCAL_SCOPE))
        end = MIN(end, metadata_number(metadata, LOCAL_SCOPE_FIRST_VARIABLE, scope + 1));
    uint32_t first = metadata_number(metadata, LOCAL_SCOPE_FIRST_VARIABLE, scope);
    for (uint32_t row = MAX(first, 1); row < end; row++)
        if (metadata_number(metadata, LOCAL_VARIABLE_SLOT, row) == slot)
            return metadata_string(metadata, LOCAL_VARIABLE_NAME, row);
    return NULL;
}

/* Inner scopes come after those around them. */
const char *pdb_local_name(const Pdb *pdb, uint32_t token, uint32_t il_offset, uint32_t slot)
{
    const Metadata *metadata = &pdb->metadata;
    uint32_t first = 0;
    for (uint32_t n = metadata_find(metadata, LOCAL_SCOPE_METHOD, token, &first); n-- > 0;) {
        uint32_t start = metadata_number(metadata, LOCAL_SCOPE_START, first + n);
        uint32_t size = metadata_number(metadata, LOCAL_SCOPE_SIZE, first + n);
        const char *name = il_offset >= start && il_offset - start < size
                               ? scope_variable(metadata, first + n, slot)
                               : NULL;
        if (name && *name)
            return name;
    }
    return NULL;
}

uint32_t pdb_document_count(const Pdb *pdb)
{
    return metadata_count(&pdb->metadata, TABLE_DOCUMENT);
}

/* A path is a separator and a list of blobs, so that documents share their folders' names. */
char *pdb_document_path(const Pdb *pdb, uint32_t document)
{
    Cursor name = metadata_blob(&pdb->metadata, DOCUMENT_NAME, document);
    g_autoptr(GString) path = g_string_new(NULL);
    char separator = (char)cursor_u8(&name);
    for (bool first = true; cursor_remaining(&name); first = false) {
        Cursor part = metadata_heap_entry(&pdb->metadata.blobs, cursor_compressed(&name));
        if (part.failed || path->len + part.size > MAX_PATH_SIZE)
            return NULL;
        if (separator && !first)
            g_string_append_c(path, separator);
        g_string_append_len(path, (const char *)part.data, (gssize)part.size);
    }
    return name.failed ? NULL : g_utf8_make_valid(path->str, (gssize)path->len);
}

static bool guid_equal(const uint8_t *found, const Guid wanted)
{
    return found && memcmp(found, wanted, METADATA_GUID_SIZE) == 0;
}

char *pdb_document_checksum(const Pdb *pdb, uint32_t document)
{
    const uint8_t *algorithm = metadata_guid(&pdb->metadata, DOCUMENT_HASH_ALGORITHM, document);
    Cursor digest = metadata_blob(&pdb->metadata, DOCUMENT_HASH, document);
    for (size_t i = 0; i < G_N_ELEMENTS(HASHES); i++) {
        if (!guid_equal(algorithm, HASHES[i].guid) ||
            (gssize)digest.size != g_checksum_type_get_length(HASHES[i].type))
            continue;
        GString *text = g_string_new(NULL);
        while (cursor_remaining(&digest))
            g_string_append_printf(text, "%02x", cursor_u8(&digest));
        return g_string_free(text, false);
    }
    return NULL;
}

/* Its length tells its kind. */
bool pdb_checksum_matches(const char *checksum, GBytes *source)
{
    for (size_t i = 0; checksum && i < G_N_ELEMENTS(HASHES); i++) {
        if ((gssize)strlen(checksum) == 2 * g_checksum_type_get_length(HASHES[i].type)) {
            g_autofree char *actual = g_compute_checksum_for_bytes(HASHES[i].type, source);
            return g_str_equal(actual, checksum);
        }
    }
    return !checksum;
}

/* A failed cursor if the parent has none of that kind. */
static Cursor custom_information(const Metadata *metadata, uint32_t parent, const Guid kind)
{
    uint32_t first = 0;
    uint32_t count = metadata_find(metadata, CUSTOM_DEBUG_PARENT, parent, &first);
    for (uint32_t row = first; row < first + count; row++)
        if (guid_equal(metadata_guid(metadata, CUSTOM_DEBUG_KIND, row), kind))
            return metadata_blob(metadata, CUSTOM_DEBUG_VALUE, row);
    return (Cursor){.failed = true};
}

/* The options are pairs of strings. */
uint32_t pdb_language_version(const Pdb *pdb)
{
    Cursor options =
        custom_information(&pdb->metadata, token_make(TABLE_MODULE, 1), KIND_COMPILER_OPTIONS);
    while (cursor_remaining(&options)) {
        const char *name = cursor_string(&options), *value = cursor_string(&options);
        if (g_str_equal(name, "language-version"))
            return (uint32_t)g_ascii_strtoull(value, NULL, 10);
    }
    return 0;
}

uint32_t pdb_state_machine(const Pdb *pdb, uint32_t token)
{
    const Metadata *metadata = &pdb->metadata;
    for (uint32_t row = metadata_count(metadata, TABLE_STATE_MACHINE_METHOD); row > 0; row--)
        if (metadata_token(metadata, STATE_MACHINE_KICKOFF, row) == token)
            return metadata_token(metadata, STATE_MACHINE_MOVE_NEXT, row);
    return 0;
}

/* A pattern is a path, or the start of one and a star, which the URL's star stands for. */
static char *url_expand(const char *given_pattern, const char *url, const char *given_path)
{
    g_autofree char *pattern = path_with_slashes(given_pattern),
                    *path = path_with_slashes(given_path);
    size_t fixed = strcspn(pattern, "*");
    const char *star = strchr(url, '*');
    if (g_ascii_strncasecmp(pattern, path, fixed) != 0 || (!pattern[fixed] && path[fixed]))
        return NULL;
    if (!star)
        return g_strdup(url);
    g_autofree char *escaped = g_uri_escape_string(path + fixed, "/", false);
    return g_strdup_printf("%.*s%s%s", (int)(star - url), url, escaped, star + 1);
}

/* The longest pattern that fits decides. */
char *pdb_document_url(const Pdb *pdb, uint32_t document)
{
    Cursor text = custom_information(&pdb->metadata, token_make(TABLE_MODULE, 1), KIND_SOURCE_LINK);
    g_autofree char *path = text.failed ? NULL : pdb_document_path(pdb, document);
    if (!path)
        return NULL;
    size_t mark = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_auto_t *map = json_loadb((const char *)text.data + mark, text.size - mark, 0, NULL);
    json_t *documents = json_object_get(map, "documents"), *url;
    const char *pattern;
    char *best = NULL;
    size_t longest = 0;
    json_object_foreach(documents, pattern, url)
    {
        char *found = json_is_string(url) && strlen(pattern) > longest
                          ? url_expand(pattern, json_string_value(url), path)
                          : NULL;
        if (found) {
            g_free(best);
            best = found;
            longest = strlen(pattern);
        }
    }
    return best;
}

GBytes *pdb_document_embedded(const Pdb *pdb, uint32_t document, GError **error)
{
    Cursor value = custom_information(&pdb->metadata, token_make(TABLE_DOCUMENT, document),
                                      KIND_EMBEDDED_SOURCE);
    if (value.failed)
        return NULL;
    uint32_t inflated_size = cursor_u32(&value); /* 0 if it is stored as it is */
    if (inflated_size != 0)
        return bytes_inflate(value, inflated_size, error);
    size_t size = cursor_remaining(&value);
    return g_bytes_new(cursor_bytes(&value, size), size);
}
