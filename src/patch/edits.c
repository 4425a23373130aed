#include "patch/edits.h"

#include "host/format.h"
#include "symbols/source/source_file.h"

#include <string.h>

enum {
    CONTEXT_LINES = 3
};

typedef struct {
    guint start, end;
    char *text;
} Edit;

static void edit_clear(void *data)
{
    g_free(((Edit *)data)->text);
}

Edits *edits_new(const char *text, guint size)
{
    Edits *edits = g_new(Edits, 1);
    *edits = (Edits){text, size, g_array_new(false, false, sizeof(Edit))};
    g_array_set_clear_func(edits->items, edit_clear);
    return edits;
}

void edits_free(Edits *edits)
{
    if (edits)
        g_array_unref(edits->items);
    g_free(edits);
}

static const Edit *edit_at(const Edits *edits, guint index)
{
    return &g_array_index(edits->items, Edit, index);
}

/* As git sees it. */
static guint line_start(const Edits *edits, guint offset)
{
    while (offset > 0 && edits->text[offset - 1] != '\n')
        offset--;
    return offset;
}

guint edits_line_start(const Edits *edits, guint offset)
{
    guint start = line_start(edits, offset), mark = strlen(BYTE_ORDER_MARK);
    return start == 0 && offset >= mark && memcmp(edits->text, BYTE_ORDER_MARK, mark) == 0 ? mark
                                                                                           : start;
}

guint edits_line_end(const Edits *edits, guint offset)
{
    while (offset < edits->size && edits->text[offset++] != '\n') {
    }
    return offset;
}

static guint lines_in(const char *text, gsize size)
{
    guint count = 0;
    for (gsize i = 0; i < size; i++)
        count += text[i] == '\n' || i + 1 == size;
    return count;
}

guint edits_line_number(const Edits *edits, guint offset)
{
    return 1 + lines_in(edits->text, line_start(edits, offset));
}

char *edits_indent(const Edits *edits, guint offset)
{
    guint start = edits_line_start(edits, offset);
    g_autofree char *indent = g_strndup(edits->text + start, offset - start);
    return indent[strspn(indent, " \t")] ? NULL : g_steal_pointer(&indent);
}

/* The last line may have no ending, and then the one before it tells. */
static bool ends_in_crlf(const Edits *edits, guint offset)
{
    guint end = line_start(edits, edits_line_end(edits, offset));
    return end >= 2 && edits->text[end - 2] == '\r';
}

void edits_replace(Edits *edits, guint start, guint end, const char *format, ...)
{
    g_autofree char *plain = FORMAT_ARGUMENTS(format);
    g_autoptr(GString) text = g_string_new(plain);
    if (ends_in_crlf(edits, start))
        g_string_replace(text, "\n", "\r\n", 0);
    guint place = 0;
    for (; place < edits->items->len && edit_at(edits, place)->start <= start; place++) {
        const Edit *other = edit_at(edits, place);
        if (other->start == start && other->end == end && g_str_equal(other->text, text->str))
            return;
    }
    Edit edit = {start, end, g_strdup(text->str)};
    g_array_insert_val(edits->items, place, edit);
}

static guint lines_write(GString *out, char mark, const char *text, gsize size)
{
    for (gsize i = 0; i < size; i++) {
        if (i == 0 || text[i - 1] == '\n')
            g_string_append_c(out, mark);
        g_string_append_c(out, text[i]);
    }
    if (size > 0 && text[size - 1] != '\n')
        g_string_append(out, "\n\\ No newline at end of file\n");
    return lines_in(text, size);
}

/* Whole lines, and what they become. */
typedef struct {
    guint start, end;
    GString *text;
} Block;

/* Takes the edits from `*next` on that share their lines. */
static Block block_take(const Edits *edits, guint *next)
{
    guint at = line_start(edits, edit_at(edits, *next)->start);
    Block block = {at, edit_at(edits, *next)->start + 1, g_string_new(NULL)};
    for (; *next < edits->items->len && edit_at(edits, *next)->start < block.end; ++*next) {
        const Edit *edit = edit_at(edits, *next);
        g_string_append_len(block.text, edits->text + at, MAX(edit->start, at) - at);
        g_string_append(block.text, edit->text);
        at = MAX(edit->end, at);
        bool whole = at == line_start(edits, at) &&
                     (block.text->len == 0 || block.text->str[block.text->len - 1] == '\n');
        block.end = whole ? at : edits_line_end(edits, at);
    }
    g_string_append_len(block.text, edits->text + at, MAX(block.end, at) - at);
    return block;
}

static guint lines_after(const Edits *edits, guint offset, guint count)
{
    for (; count > 0; count--)
        offset = edits_line_end(edits, offset);
    return offset;
}

/* `*growth` is how many lines the earlier hunks added. */
static void hunk_write(const Edits *edits, guint *next, int *growth, GString *out)
{
    guint start = line_start(edits, edit_at(edits, *next)->start), same = 0, removed = 0, added = 0;
    for (guint i = 0; i < CONTEXT_LINES && start > 0; i++)
        start = line_start(edits, start - 1);
    g_autoptr(GString) lines = g_string_new(NULL);
    guint at = start;
    do {
        Block block = block_take(edits, next);
        g_autoptr(GString) text = block.text;
        same += lines_write(lines, ' ', edits->text + at, block.start - at);
        removed += lines_write(lines, '-', edits->text + block.start, block.end - block.start);
        added += lines_write(lines, '+', text->str, text->len);
        at = block.end;
    } while (*next < edits->items->len && line_start(edits, edit_at(edits, *next)->start) <=
                                              lines_after(edits, at, 2 * CONTEXT_LINES));
    same += lines_write(lines, ' ', edits->text + at, lines_after(edits, at, CONTEXT_LINES) - at);
    int first = (int)edits_line_number(edits, start);
    g_string_append_printf(out, "@@ -%d,%u +%d,%u @@\n", first, same + removed, first + *growth,
                           same + added);
    g_string_append_len(out, lines->str, (gssize)lines->len);
    *growth += (int)added - (int)removed;
}

/* git reads a name in quotes as C does. */
static char *name_quote(const char *side, const char *path)
{
    g_autofree char *name = g_strconcat(side, path, NULL), *escaped = g_strescape(name, NULL);
    return g_str_equal(name, escaped) && !strchr(name, ' ') ? g_steal_pointer(&name)
                                                            : g_strdup_printf("\"%s\"", escaped);
}

void edits_write_diff(const Edits *edits, const char *path, GString *out)
{
    if (edits->items->len == 0)
        return;
    g_autofree char *before = name_quote("a/", path), *after = name_quote("b/", path);
    g_string_append_printf(out, "diff --git %s %s\n--- %s\n+++ %s\n", before, after, before, after);
    int growth = 0;
    for (guint next = 0; next < edits->items->len;)
        hunk_write(edits, &next, &growth, out);
}
