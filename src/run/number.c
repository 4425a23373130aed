#include "run/number.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

static size_t digits_at(const char *text)
{
    return strspn(text, "0123456789");
}

/* Marks that only ever set thousands apart: apostrophes, and spaces that do not break. */
static bool is_thousands_mark(gunichar mark)
{
    return mark == '\'' || mark == '_' || mark == 0x2019 || mark == 0xa0 || mark == 0x202f ||
           mark == 0x2009;
}

const char *number_end(const char *text, const char *limit, const char *spaced_until)
{
    const char *end = text + digits_at(text);
    while (end < limit && *end) {
        gunichar mark = g_utf8_get_char(end);
        const char *next = g_utf8_next_char(end);
        bool thousands = is_thousands_mark(mark) || (mark == ' ' && next < spaced_until);
        if (thousands ? digits_at(next) != 3 : (mark != '.' && mark != ',') || !digits_at(next))
            break;
        end = next + digits_at(next);
    }
    if (g_ascii_tolower(*end) != 'e')
        return end;
    const char *exponent = end + (end[1] == '+' || end[1] == '-' ? 2 : 1);
    return digits_at(exponent) ? exponent + digits_at(exponent) : end;
}

double number_value(const char *text, const char *end, char decimal_mark)
{
    size_t group = digits_at(text);
    g_autoptr(GString) plain = g_string_new_len(text, (gssize)group);
    const char *at = text + group;
    while (at < end && *at != decimal_mark && g_ascii_tolower(*at) != 'e') {
        /* The groups before the last have two digits in India. */
        bool first = at == text + digits_at(text);
        if (first ? group == 0 || group > 3 || *text == '0' : group != 2 && group != 3)
            return NAN;
        at = g_utf8_next_char(at);
        group = digits_at(at);
        g_string_append_len(plain, at, (gssize)group);
        at += group;
    }
    if (plain->len > digits_at(text) && group != 3)
        return NAN;
    if (at < end && *at == decimal_mark) {
        g_string_append_c(plain, '.');
        at++;
    }
    g_string_append_len(plain, at, end - at);
    char *rest;
    double value = g_ascii_strtod(plain->str, &rest);
    return *rest ? NAN : value;
}
