/* A full-screen list of lines with a cursor, and the terminal that it is drawn on. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "report/format/text.h"

/* A key is a character, or one of these. */
enum {
    PAGER_KEY_NONE = 0x110000, /* the window changed, or a key without a meaning */
    PAGER_KEY_GONE,            /* the terminal hung up, or the user interrupted */
    PAGER_KEY_UP,
    PAGER_KEY_DOWN,
    PAGER_KEY_LEFT,
    PAGER_KEY_RIGHT,
    PAGER_KEY_PAGE_UP,
    PAGER_KEY_PAGE_DOWN,
    PAGER_KEY_HOME,
    PAGER_KEY_END,
    PAGER_KEY_ENTER,
    PAGER_KEY_ESCAPE,
    PAGER_KEY_BACK_TAB,
    PAGER_KEY_BACKSPACE,
};

typedef struct {
    char *text; /* safe for a terminal */
    TextStyle style;
    int item; /* what the line stands for, to its owner; -1 for nothing */
} PagerLine;

typedef struct {
    char *title;
    char *columns; /* stays above the lines; may be NULL */
    GArray *lines; /* PagerLine */
    int cursor;
    int top, left; /* the first line and column on the screen */
} Pager;

/* Empties the pager, and takes over the title. A zeroed Pager is fit for this. */
void pager_reset(Pager *pager, char *title);
void pager_clear(Pager *pager);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pager, pager_clear)

/* Takes over the text. */
void pager_add(Pager *pager, char *text, TextStyle style, int item);
/* The item under the cursor, or -1. */
int pager_item(const Pager *pager);
/* Moves the cursor to an item's line and brings it to the middle. False if no line has it. */
bool pager_seek_item(Pager *pager, int item);
/* The same for the next line that holds the text, in any letter case, wrapping round. */
bool pager_seek_text(Pager *pager, const char *text, bool backwards);

/* Whether the terminal's description lets a program move the cursor. */
bool terminal_is_capable(void);
bool terminal_open(GError **error);
void terminal_close(void);
int terminal_width(void);

/* Draws the pager, with `status` in the last line, and moves about in it until the user presses a
 * key that is not for moving. Returns that key. */
int pager_interact(Pager *pager, const char *status);

/* Reads text in the last line. NULL if the user backs out. The caller frees it. */
char *pager_ask(Pager *pager, const char *prompt);
