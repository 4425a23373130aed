/*
 * All jumps to one target share a line, which takes the nearest lane that is free over its length.
 * Each cell records the directions in which lines leave it, and those choose its character.
 */
#include "report/annotate/arrows.h"

#include "host/order.h"

enum {
    MAX_LANES = 8,
    UP = 1,
    DOWN = 2,
    LEFT = 4,
    RIGHT = 8,
};

typedef struct {
    uint8_t lanes[MAX_LANES]; /* from the instructions outwards */
    bool is_target;
} GutterRow;

struct Arrows {
    int first, width;
    GutterRow *rows;
};

/* In rows of the gutter. */
typedef struct {
    int target, top, bottom;
} Line;

ORDER_RISING(shorter_line, Line, it->bottom - it->top);

/* The row that a row's instruction jumps to, or LISTING_NONE if that is not in the run. */
static int jump_row(const Listing *listing, int first, int last, int row)
{
    int jump = listing_instruction(listing, first + row)->jump;
    return jump >= first && jump <= last && jump != first + row ? jump - first : LISTING_NONE;
}

static GArray *collect_lines(const Listing *listing, int first, int last)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    g_autofree guint *line_of = g_new0(guint, last - first + 1); /* by target; from 1 */
    for (int row = 0; row <= last - first; row++) {
        int target = jump_row(listing, first, last, row);
        if (target == LISTING_NONE)
            continue;
        if (!line_of[target]) {
            Line line = {target, target, target};
            line_of[target] = g_array_append_val(lines, line)->len;
        }
        Line *line = &g_array_index(lines, Line, line_of[target] - 1);
        line->top = MIN(line->top, row);
        line->bottom = MAX(line->bottom, row);
    }
    g_array_sort(lines, shorter_line);
    return lines;
}

static int free_lane(const Arrows *arrows, const Line *line)
{
    for (int lane = 0; lane < MAX_LANES; lane++) {
        int row = line->top;
        while (row <= line->bottom && !(arrows->rows[row].lanes[lane] & (UP | DOWN)))
            row++;
        if (row > line->bottom)
            return lane;
    }
    return LISTING_NONE;
}

static void draw_line(Arrows *arrows, const Listing *listing, const Line *line, int lane)
{
    arrows->width = MAX(arrows->width, lane + 1);
    for (int row = line->top; row <= line->bottom; row++) {
        uint8_t *cells = arrows->rows[row].lanes;
        cells[lane] |= (row > line->top ? UP : 0) | (row < line->bottom ? DOWN : 0);
        int jump = listing_instruction(listing, arrows->first + row)->jump;
        if (row != line->target && jump != arrows->first + line->target)
            continue;
        cells[lane] |= RIGHT;
        for (int inner = 0; inner < lane; inner++)
            cells[inner] |= LEFT | RIGHT;
    }
}

Arrows *arrows_new(const Listing *listing, int first, int last)
{
    Arrows *arrows = g_new0(Arrows, 1);
    arrows->first = first;
    arrows->rows = g_new0(GutterRow, last - first + 1);
    for (guint i = 0; i < listing->instructions->len; i++) {
        int jump = listing_instruction(listing, i)->jump;
        if (jump >= first && jump <= last)
            arrows->rows[jump - first].is_target = true;
    }
    g_autoptr(GArray) lines = collect_lines(listing, first, last);
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        int lane = free_lane(arrows, line);
        if (lane != LISTING_NONE)
            draw_line(arrows, listing, line, lane);
    }
    return arrows;
}

void arrows_free(Arrows *arrows)
{
    if (!arrows)
        return;
    g_free(arrows->rows);
    g_free(arrows);
}

static const char *cell_text(uint8_t cell)
{
    switch (cell) {
    case UP | DOWN:
        return "│";
    case LEFT | RIGHT:
        return "─";
    case DOWN | RIGHT:
        return "┌";
    case UP | RIGHT:
        return "└";
    case UP | DOWN | RIGHT:
        return "├";
    case DOWN | LEFT | RIGHT:
        return "┬";
    case UP | LEFT | RIGHT:
        return "┴";
    case UP | DOWN | LEFT | RIGHT:
        return "┼";
    default:
        return " ";
    }
}

void arrows_append(const Arrows *arrows, int instruction, bool above, GString *row)
{
    const GutterRow *gutter = &arrows->rows[instruction - arrows->first];
    for (int lane = arrows->width; lane-- > 0;) {
        uint8_t cell = gutter->lanes[lane];
        g_string_append(row, cell_text(!above ? cell : cell & UP ? UP | DOWN : 0));
    }
    if (above)
        g_string_append(row, " ");
    else
        g_string_append(row, gutter->is_target ? ">" : gutter->lanes[0] & RIGHT ? "─" : " ");
}
