/*
 * A run of instructions as rows: shares, arrows, offset and text.
 *
 * An instruction lies in a stack of lines: a statement of the method, a statement of the inlinee
 * that it calls, and so on. Above each instruction go the lines of its stack that the one before it
 * did not have, each indented under its call.
 */
#include "report/annotate/rows.h"

#include <math.h>

#include "report/annotate/arrows.h"
#include "report/annotate/labels.h"

enum {
    MAX_STACK = 32, /* the JIT inlines 20 deep */
    MAX_FOLDED_NAMES = 4,
};

/* The outermost line first. */
typedef struct {
    int lines[MAX_STACK];
    int depth;
} LineStack;

typedef struct {
    Page *page;
    const Arrows *arrows;
    const double *loop_shares;
    int *next_folded;  /* by frame: the next frame folded into the same line, or 0 */
    int *first_folded; /* by line */
    LineStack shown;
} CodePage;

static LineStack line_stack(const Listing *listing, int line)
{
    int inward[MAX_STACK];
    LineStack stack = {0};
    for (; line != LISTING_NONE && stack.depth < MAX_STACK;
         line = listing_calling_line(listing, line))
        inward[stack.depth++] = line;
    for (int i = 0; i < stack.depth; i++)
        stack.lines[i] = inward[stack.depth - 1 - i];
    return stack;
}

static GString *row_start(const CodePage *code, int instruction, bool above)
{
    const Listing *listing = code->page->listing;
    GString *row = g_string_new(NULL);
    for (guint event = 0; event < listing->events->len; event++)
        page_append_share(row, listing_event(listing, event)->name,
                          above ? 0 : listing_share(listing, event, instruction));
    if (listing_has_callees(listing))
        page_append_share(row, TOTAL_TITLE,
                          above ? 0 : listing_total_share(listing, 0, instruction));
    arrows_append(code->arrows, instruction, above, row);
    return g_string_append_c(row, ' ');
}

static void append_folded(const CodePage *code, int line, GString *row)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int frame = code->first_folded[line]; frame; frame = code->next_folded[frame]) {
        const char *name = label_method(listing_frame(code->page->listing, frame)->name);
        if (names->len <= MAX_FOLDED_NAMES && !g_ptr_array_find(names, name, NULL))
            g_ptr_array_add(names, (char *)name);
    }
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(row, "%s%s", i ? ", " : "  [inlines ",
                               i < MAX_FOLDED_NAMES ? (const char *)names->pdata[i] : "…");
    if (names->len > 0)
        g_string_append_c(row, ']');
}

static void add_line(CodePage *code, int instruction, int index, int depth)
{
    const Listing *listing = code->page->listing;
    const ListingLine *line = listing_line(listing, index);
    g_autoptr(GString) row = row_start(code, instruction, true);
    g_autofree char *position = label_position(line), *statement = label_statement(line);
    if (line->frame != 0)
        g_string_append_printf(row, "%*s%s, ", 2 * MAX(depth, 1), "",
                               label_method(listing_frame(listing, line->frame)->name));
    g_string_append_printf(row, "%s%s%s", position, *statement ? "  " : "", statement);
    if (line->frame != 0 && listing_frame(listing, line->frame)->call_line == LISTING_NONE)
        g_string_append(row, "  [call site not known]");
    append_folded(code, index, row);
    page_add(code->page, ROW_SOURCE, "%s", row->str);
}

static void add_remark(CodePage *code, int instruction, const char *remark)
{
    g_autoptr(GString) row = row_start(code, instruction, true);
    page_add(code->page, ROW_NOTE, "%s%s", row->str, remark);
}

static void add_stack(CodePage *code, int index)
{
    const Listing *listing = code->page->listing;
    LineStack stack = line_stack(listing, listing_instruction(listing, index)->line);
    int kept = 0;
    /* The innermost line is shown even on coming back to it from an inlinee. */
    while (kept < MIN(stack.depth - 1, code->shown.depth) &&
           stack.lines[kept] == code->shown.lines[kept])
        kept++;
    for (int depth = kept; depth < stack.depth; depth++)
        add_line(code, index, stack.lines[depth], depth);
    code->shown = stack;
}

static void add_lines(CodePage *code, int index, bool starts_run)
{
    static const char *const PARTS[] = {
        [LISTING_BODY] = "(no line)", [LISTING_PROLOG] = "(prolog)", [LISTING_EPILOG] = "(epilog)"};
    const Listing *listing = code->page->listing;
    const ListingInstruction *instruction = listing_instruction(listing, index);
    const ListingInstruction *before = starts_run ? NULL : instruction - 1;
    if (before && before->line == instruction->line && before->part == instruction->part)
        return;
    if (!before || before->line != instruction->line)
        add_stack(code, index);
    if (instruction->part != LISTING_BODY || (before && instruction->line == LISTING_NONE))
        add_remark(code, index, PARTS[instruction->part]);
}

static void add_loop(CodePage *code, int index)
{
    const Listing *listing = code->page->listing;
    int number = listing_instruction(listing, index)->loop;
    if (number == LISTING_NONE || listing_loop(listing, number)->header != index)
        return;
    g_autoptr(GString) remark = g_string_new(NULL);
    g_string_printf(remark, "(loop %d", number + 1);
    if (listing_loop(listing, number)->parent != LISTING_NONE)
        g_string_append_printf(remark, ", inside loop %d",
                               listing_loop(listing, number)->parent + 1);
    if (code->loop_shares[number] > 0)
        g_string_append_printf(remark, ": %.1f%%", 100 * code->loop_shares[number]);
    add_remark(code, index, g_string_append_c(remark, ')')->str);
}

static void add_instruction(CodePage *code, int index)
{
    const Listing *listing = code->page->listing;
    const ListingInstruction *instruction = listing_instruction(listing, index);
    g_autoptr(GString) start = row_start(code, index, false);
    g_autofree char *text = label_instruction(instruction);
    AnnotateRow *row =
        page_add(code->page, ROW_INSTRUCTION, "%s  %4x  %s", start->str, instruction->offset, text);
    row->instruction = index;
    row->share = listing_total_share(listing, 0, index);
}

static void add_marks(CodePage *code, int index)
{
    const Listing *listing = code->page->listing;
    for (guint i = 0; i < listing->remarks->len; i++) {
        if (listing_remark(listing, i)->instruction != index)
            continue;
        g_autoptr(GString) margin = row_start(code, index, true);
        page_add_mark(code->page, g_string_append(margin, "        ")->str,
                      listing_remark(listing, i));
    }
}

static void add_titles(Page *page)
{
    g_autoptr(GString) titles = g_string_new(NULL);
    for (guint event = 0; event < page->listing->events->len; event++)
        page_append_share(titles, listing_event(page->listing, event)->name, NAN);
    if (listing_has_callees(page->listing))
        page_append_share(titles, TOTAL_TITLE, NAN);
    if (titles->len > 0)
        page_add(page, ROW_NOTE, "%s", titles->str);
}

void page_add_code(Page *page, int first, int last)
{
    const Listing *listing = page->listing;
    g_autoptr(Arrows) arrows = arrows_new(listing, first, last);
    g_autofree double *loop_shares = listing_loop_shares(listing, 0);
    g_autofree int *next_folded = g_new0(int, listing->frames->len);
    g_autofree int *first_folded = g_new0(int, listing->lines->len);
    for (int frame = (int)listing->frames->len - 1; frame > 0; frame--) {
        int line = listing_frame(listing, frame)->call_line;
        if (listing_frame(listing, frame)->folded && line != LISTING_NONE) {
            next_folded[frame] = first_folded[line];
            first_folded[line] = frame;
        }
    }

    CodePage code = {page, arrows, loop_shares, next_folded, first_folded};
    add_titles(page);
    for (int i = first; i <= last; i++) {
        add_loop(&code, i);
        add_lines(&code, i, i == first);
        add_marks(&code, i);
        add_instruction(&code, i);
    }
}
