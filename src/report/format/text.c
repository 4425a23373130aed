#include "report/format/text.h"

#include <string.h>
#include <unistd.h>

#include "host/format.h"

/* Embeddings, overrides and isolates reorder the text around them. */
static bool is_bidi_control(gunichar c)
{
    return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static char *without_controls(const char *text, bool keep_newlines)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '\t' || c == '\r' || (c == '\n' && !keep_newlines))
            c = ' ';
        else if (c != '\n' && (g_unichar_iscntrl(c) || is_bidi_control(c)))
            c = 0xfffd;
        g_string_append_unichar(safe, c);
    }
    return g_string_free(safe, false);
}

char *text_safe(const char *text)
{
    return without_controls(text, false);
}

char *text_fit(const char *text, int width)
{
    g_autofree char *safe = text_safe(text);
    long length = g_utf8_strlen(safe, -1);
    if (length <= width)
        return g_steal_pointer(&safe);
    if (width < 1)
        return g_strdup("");
    long head = (width - 1) / 2, tail = width - 1 - head;
    g_autofree char *start = g_utf8_substring(safe, 0, head);
    return g_strconcat(start, "…", g_utf8_offset_to_pointer(safe, length - tail), NULL);
}

GStrv text_wrap(const char *text, int width)
{
    g_autofree char *safe = text_safe(text);
    char *line = safe;
    for (char *space = strchr(safe, ' '); space; space = strchr(space + 1, ' ')) {
        const char *word_end = strchrnul(space + 1, ' ');
        if (g_utf8_strlen(line, word_end - line) > width) {
            *space = '\n';
            line = space + 1;
        }
    }
    return g_strsplit(safe, "\n", -1);
}

bool text_has_colour(FILE *out)
{
    const char *refused = g_getenv("NO_COLOR");
    return !(refused && *refused) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
           isatty(fileno(out));
}

void text_append(GString *line, TextStyle style, const char *safe)
{
    static const char *const codes[] = {
        [TEXT_BOLD] = "1",     [TEXT_DIM] = "2",    [TEXT_GOOD] = "1;32",
        [TEXT_WARNING] = "33", [TEXT_HOT] = "1;31", [TEXT_SOURCE] = "36",
    };
    if (style == TEXT_PLAIN)
        g_string_append(line, safe);
    else
        g_string_append_printf(line, "\033[%sm%s\033[0m", codes[style], safe);
}

void text_print(FILE *out, TextStyle style, const char *format, ...)
{
    g_autofree char *raw = FORMAT_ARGUMENTS(format);
    g_autofree char *safe = without_controls(raw, true);
    g_autoptr(GString) line = g_string_new(NULL);
    text_append(line, style != TEXT_PLAIN && text_has_colour(out) ? style : TEXT_PLAIN, safe);
    fputs(line->str, out);
}

void text_print_doubts(FILE *out, TextStyle style, const char *lead, const Doubts *doubts)
{
    for (guint i = 0; i < doubts->len; i++) {
        g_autofree char *sentence = text_safe(doubts->items[i].text);
        text_print(out, style, "%s%s\n", lead, sentence);
    }
}

char *text_markdown(const char *text)
{
    g_autofree char *safe = text_safe(text);
    GString *escaped = g_string_new(NULL);
    for (const char *at = safe; *at; at++) {
        if (strchr("\\`*_[]<>|~&#!$", *at))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *at);
        /* No escape stops a mention, but an invisible word joiner does. */
        if (*at == '@')
            g_string_append_unichar(escaped, 0x2060);
    }
    return g_string_free(escaped, false);
}
