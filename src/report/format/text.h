/* Text for people. Users' text (method names, source, arguments) passes through text_safe or
 * text_print, so that none of it can act on a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#include "host/doubts.h"

typedef enum {
    TEXT_PLAIN,
    TEXT_BOLD,
    TEXT_DIM,
    TEXT_GOOD,
    TEXT_WARNING,
    TEXT_HOT,
    TEXT_SOURCE,
} TextStyle;

/* Valid UTF-8 in which each control character, a newline too, is a space or U+FFFD. */
char *text_safe(const char *text);
/* text_safe, cut in the middle with an ellipsis where it is longer than `width` characters. */
char *text_fit(const char *text, int width);
/* text_safe, as lines of up to `width` characters that break at spaces. */
GStrv text_wrap(const char *text, int width);
/* Whether the stream is a terminal and NO_COLOR is not set. */
bool text_has_colour(FILE *out);
/* Appends text that is safe already, in the colour of a style. */
void text_append(GString *line, TextStyle style, const char *safe);
/* printf in a style, made safe as by text_safe except that newlines stay. */
void text_print(FILE *out, TextStyle style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A line for each, after `lead`. */
void text_print_doubts(FILE *out, TextStyle style, const char *lead, const Doubts *doubts);
/* Text for one cell or span of GitHub's Markdown, with all markup escaped. */
char *text_markdown(const char *text);
