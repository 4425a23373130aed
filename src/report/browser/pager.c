/* All use of ncurses is here. The screen is a title, perhaps column titles, the lines, and a status
 * line. Everything is drawn anew after each key, and ncurses sends only what changed. */
#include "report/browser/pager.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <string.h>
#include <term.h>
#include <unistd.h>

/* term.h has a macro for each terminal capability. */
#undef lines
#undef columns

#include "host/error.h"
#include "host/interrupt.h"

enum {
    SIDEWAYS_STEP = 16,
    ESCAPE_DELAY_MS = 25,
    CHARACTER_ESCAPE = 0x1b,
    CHARACTER_DELETE = 0x7f,
    CENTRE = -1 /* as `top`: put the cursor in the middle when next drawn */
};

static void line_clear(void *line)
{
    g_free(((PagerLine *)line)->text);
}

void pager_clear(Pager *pager)
{
    g_free(pager->title);
    g_free(pager->columns);
    g_clear_pointer(&pager->lines, g_array_unref);
    *pager = (Pager){0};
}

void pager_reset(Pager *pager, char *title)
{
    pager_clear(pager);
    pager->title = title;
    pager->lines = g_array_new(false, false, sizeof(PagerLine));
    g_array_set_clear_func(pager->lines, line_clear);
}

void pager_add(Pager *pager, char *text, TextStyle style, int item)
{
    PagerLine line = {.style = style, .item = item};
    line.text = text;
    g_array_append_val(pager->lines, line);
}

static const PagerLine *pager_line(const Pager *pager, int index)
{
    return &g_array_index(pager->lines, PagerLine, index);
}

int pager_item(const Pager *pager)
{
    return pager->cursor < (int)pager->lines->len ? pager_line(pager, pager->cursor)->item : -1;
}

static bool pager_seek(Pager *pager, int index)
{
    pager->cursor = index;
    pager->top = CENTRE;
    return true;
}

bool pager_seek_item(Pager *pager, int item)
{
    for (int i = 0; item >= 0 && i < (int)pager->lines->len; i++)
        if (pager_line(pager, i)->item == item)
            return pager_seek(pager, i);
    return false;
}

bool pager_seek_text(Pager *pager, const char *text, bool backwards)
{
    int count = (int)pager->lines->len;
    for (int step = 1; step <= count; step++) {
        int index = (pager->cursor + (backwards ? count - step : step)) % count;
        if (strcasestr(pager_line(pager, index)->text, text))
            return pager_seek(pager, index);
    }
    return false;
}

bool terminal_is_capable(void)
{
    /* The ncurses of a package does not know where this distribution keeps its terminals. */
    g_setenv("TERMINFO_DIRS", ":/etc/terminfo:/lib/terminfo:/usr/share/terminfo", false);
    int status;
    if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
        return false;
    bool capable = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return capable;
}

bool terminal_open(GError **error)
{
    if (!newterm(NULL, stdout, stdin))
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "cannot draw on this terminal; check TERM, or use --stdio");
    cbreak();
    noecho();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    if (text_has_colour(stdout) && has_colors() && start_color() == OK) {
        use_default_colors();
        init_pair(TEXT_HOT, COLOR_RED, -1);
        init_pair(TEXT_WARNING, COLOR_YELLOW, -1);
        init_pair(TEXT_SOURCE, COLOR_CYAN, -1);
    }
    return true;
}

void terminal_close(void)
{
    endwin();
}

int terminal_width(void)
{
    return COLS;
}

static attr_t style_attributes(TextStyle style)
{
    attr_t colour = COLOR_PAIRS > 0 ? COLOR_PAIR(style) : A_NORMAL;
    switch (style) {
    case TEXT_BOLD:
        return A_BOLD;
    case TEXT_DIM:
        return A_DIM;
    case TEXT_HOT:
        return A_BOLD | colour;
    case TEXT_WARNING:
    case TEXT_SOURCE:
        return colour;
    default:
        return A_NORMAL;
    }
}

static void row_draw(int row, const char *text, int left, attr_t attributes)
{
    mvhline(row, 0, ' ' | attributes, COLS);
    attrset((int)attributes);
    const char *start = text;
    for (int i = 0; i < left && *start; i++)
        start = g_utf8_next_char(start);
    const char *end = start;
    for (int width = 0; *end; end = g_utf8_next_char(end)) {
        width += g_unichar_iswide(g_utf8_get_char(end)) ? 2 : 1;
        if (width > COLS)
            break;
    }
    mvaddnstr(row, 0, start, (int)(end - start));
    attrset(A_NORMAL);
}

static int pager_first_row(const Pager *pager)
{
    return pager->columns ? 2 : 1;
}

static int pager_height(const Pager *pager)
{
    return MAX(1, LINES - pager_first_row(pager) - 1);
}

static void pager_draw(Pager *pager, const char *status)
{
    int height = pager_height(pager), count = (int)pager->lines->len;
    pager->cursor = MAX(0, MIN(pager->cursor, count - 1));
    if (pager->top == CENTRE)
        pager->top = pager->cursor - height / 2;
    pager->top = CLAMP(pager->top, pager->cursor - height + 1, pager->cursor);
    pager->top = MAX(0, MIN(pager->top, count - height));

    erase();
    g_autofree char *title = text_safe(pager->title);
    row_draw(0, title, 0, A_REVERSE | A_BOLD);
    if (pager->columns)
        row_draw(1, pager->columns, pager->left, A_BOLD);
    for (int i = pager->top; i < MIN(count, pager->top + height); i++) {
        const PagerLine *line = pager_line(pager, i);
        row_draw(pager_first_row(pager) + i - pager->top, line->text, pager->left,
                 i == pager->cursor ? A_REVERSE : style_attributes(line->style));
    }
    g_autofree char *safe_status = text_safe(status);
    row_draw(LINES - 1, safe_status, 0, A_BOLD);
    refresh();
}

static int key_read(void)
{
    static const struct {
        bool function;
        wint_t code;
        int key;
    } meanings[] = {
        {true, KEY_UP, PAGER_KEY_UP},
        {true, KEY_DOWN, PAGER_KEY_DOWN},
        {true, KEY_LEFT, PAGER_KEY_LEFT},
        {true, KEY_RIGHT, PAGER_KEY_RIGHT},
        {true, KEY_PPAGE, PAGER_KEY_PAGE_UP},
        {true, KEY_NPAGE, PAGER_KEY_PAGE_DOWN},
        {true, KEY_HOME, PAGER_KEY_HOME},
        {true, KEY_END, PAGER_KEY_END},
        {true, KEY_ENTER, PAGER_KEY_ENTER},
        {true, KEY_BTAB, PAGER_KEY_BACK_TAB},
        {true, KEY_BACKSPACE, PAGER_KEY_BACKSPACE},
        {true, KEY_F(1), 'h'},
        {false, '\n', PAGER_KEY_ENTER},
        {false, '\b', PAGER_KEY_BACKSPACE},
        {false, CHARACTER_DELETE, PAGER_KEY_BACKSPACE},
        {false, CHARACTER_ESCAPE, PAGER_KEY_ESCAPE},
    };
    wint_t code = 0;
    int result = interrupt_signal() ? ERR : get_wch(&code);
    if (result == ERR)
        return interrupt_signal() || !isatty(STDIN_FILENO) ? PAGER_KEY_GONE : PAGER_KEY_NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (meanings[i].function == (result == KEY_CODE_YES) && meanings[i].code == code)
            return meanings[i].key;
    return result == KEY_CODE_YES ? PAGER_KEY_NONE : (int)code;
}

static void pager_turn(Pager *pager, int pages)
{
    pager->cursor += pages * pager_height(pager);
    pager->top = MAX(0, pager->top + pages * pager_height(pager));
}

static bool pager_move(Pager *pager, int key)
{
    switch (key) {
    case PAGER_KEY_UP:
    case 'k':
        pager->cursor--;
        return true;
    case PAGER_KEY_DOWN:
    case 'j':
        pager->cursor++;
        return true;
    case PAGER_KEY_PAGE_UP:
        pager_turn(pager, -1);
        return true;
    case PAGER_KEY_PAGE_DOWN:
    case ' ':
        pager_turn(pager, 1);
        return true;
    case PAGER_KEY_HOME:
    case 'g':
        pager->cursor = 0;
        return true;
    case PAGER_KEY_END:
    case 'G':
        pager->cursor = (int)pager->lines->len;
        return true;
    case '<':
        pager->left = MAX(0, pager->left - SIDEWAYS_STEP);
        return true;
    case '>':
        pager->left += SIDEWAYS_STEP;
        return true;
    default:
        return false;
    }
}

int pager_interact(Pager *pager, const char *status)
{
    int key;
    do {
        pager_draw(pager, status);
        key = key_read();
    } while (pager_move(pager, key));
    return key;
}

char *pager_ask(Pager *pager, const char *prompt)
{
    g_autoptr(GString) answer = g_string_new(NULL);
    for (;;) {
        g_autofree char *status = g_strconcat(prompt, answer->str, "_", NULL);
        pager_draw(pager, status);
        int key = key_read();
        if (key == PAGER_KEY_ENTER)
            return g_strdup(answer->str);
        if (key == PAGER_KEY_ESCAPE || key == PAGER_KEY_GONE)
            return NULL;
        if (key == PAGER_KEY_BACKSPACE && answer->len > 0)
            g_string_truncate(answer,
                              (gsize)(g_utf8_prev_char(answer->str + answer->len) - answer->str));
        else if (key < PAGER_KEY_NONE && g_unichar_isprint((gunichar)key))
            g_string_append_unichar(answer, (gunichar)key);
    }
}
