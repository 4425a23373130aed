/* The browser's page of annotated code. It draws the rows that `annotate` prints; a line's item is
 * its instruction. */
#include "report/browser/state.h"

#include "explain/explain.h"
#include "listing/annotate.h"
#include "listing/code_choice.h"
#include "report/annotate/annotate.h"
#include "report/explain/explain.h"

enum {
    DEEPEST_PAGE = 200
};

typedef struct {
    Browser *browser;
    const CodeVersion *code;
    Listing *listing;
    AnnotateView view;
    Pager pager;
    GArray *hottest; /* the instructions that took samples, hottest first */
    guint rank;      /* in `hottest` */
    char *search;
    bool backwards;
} CodePage;

static void page_clear(CodePage *page)
{
    listing_free(page->listing);
    pager_clear(&page->pager);
    g_clear_pointer(&page->hottest, g_array_unref);
    g_free(page->search);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodePage, page_clear)

static TextStyle row_style(const AnnotateRow *row)
{
    switch (row->kind) {
    case ROW_HEADING:
        return TEXT_BOLD;
    case ROW_FINDING:
        return TEXT_GOOD;
    case ROW_NOTE:
        return TEXT_DIM;
    case ROW_SOURCE:
        return row->share > 0 ? browser_heat(row->share) : TEXT_SOURCE;
    default:
        return browser_heat(row->share);
    }
}

static guint code_place(const CodeVersion *code)
{
    guint place = 0;
    g_ptr_array_find(code->method->versions, code, &place);
    return place;
}

static void page_fill(CodePage *page)
{
    const CodeVersion *code = page->code;
    const Summary *summary = page->browser->summary;
    pager_reset(
        &page->pager,
        g_strdup_printf("%s (%u of %u), %.2f%% of %s: %s", tier_name(code->tier),
                        code_place(code) + 1, code->method->versions->len,
                        100 * tally_share(summary->tally, summary->tally->code_weight[code->index]),
                        summary_event(summary, summary->filter.event)->name, code->method->name));
    g_autoptr(GArray) rows = annotate_rows(page->listing, page->view);
    for (guint i = 0; i < rows->len; i++) {
        const AnnotateRow *row = &g_array_index(rows, AnnotateRow, i);
        pager_add(&page->pager, g_strdup(row->text), row_style(row),
                  row->kind == ROW_INSTRUCTION ? row->instruction : -1);
    }
}

/* Shows the whole code if the present view lacks that instruction. */
static void page_go(CodePage *page, int instruction)
{
    if (pager_seek_item(&page->pager, instruction))
        return;
    page->view = ANNOTATE_ALL;
    page_fill(page);
    pager_seek_item(&page->pager, instruction);
}

static void page_go_hottest(CodePage *page, guint rank)
{
    if (page->hottest->len == 0) {
        browser_say(page->browser, "No sample fell in this code.");
        return;
    }
    page->rank = rank % page->hottest->len;
    page_go(page, g_array_index(page->hottest, int, page->rank));
}

static int heat_compare(const void *left, const void *right, void *listing)
{
    double a = listing_total_share(listing, 0, *(const int *)left);
    double b = listing_total_share(listing, 0, *(const int *)right);
    return (a < b) - (a > b);
}

static GArray *hottest_new(Listing *listing)
{
    GArray *hottest = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < (int)listing->instructions->len; i++)
        if (listing_total_share(listing, 0, i) > 0)
            g_array_append_val(hottest, i);
    g_array_sort_with_data(hottest, heat_compare, listing);
    return hottest;
}

/* On failure the page stays as it was, and the status line says why. */
static bool page_load(CodePage *page, const CodeVersion *code)
{
    Browser *browser = page->browser;
    AnnotateOptions options = {.att_syntax = browser->att_syntax,
                               .filter = browser->summary->filter};
    g_autoptr(GError) error = NULL;
    Listing *listing = annotate_code(browser->profile, code, browser->catalog, &options, &error);
    if (!listing) {
        browser_say(browser, "%s", error->message);
        return false;
    }
    if (!browser->explanation)
        browser->explanation =
            explain_profile(browser->profile, browser->catalog, &(ExplainOptions){options.filter});
    listing_add_findings(listing, code, browser->explanation);
    int instruction = code == page->code ? pager_item(&page->pager) : -1;
    listing_free(page->listing);
    g_clear_pointer(&page->hottest, g_array_unref);
    page->code = code;
    page->listing = listing;
    page->hottest = hottest_new(listing);
    page_fill(page);
    if (!pager_seek_item(&page->pager, instruction) && page->view != ANNOTATE_SOURCE)
        page_go_hottest(page, 0);
    return true;
}

static void page_turn_tier(CodePage *page, bool backwards)
{
    const GPtrArray *versions = page->code->method->versions;
    guint place = (code_place(page->code) + (backwards ? versions->len - 1 : 1)) % versions->len;
    if (versions->len == 1)
        browser_say(page->browser, "The method has no other code version.");
    else
        page_load(page, versions->pdata[place]);
}

static void page_toggle_view(CodePage *page, AnnotateView view)
{
    int instruction = pager_item(&page->pager);
    page->view = page->view == view ? ANNOTATE_ALL : view;
    page_fill(page);
    if (!pager_seek_item(&page->pager, instruction) && page->view == ANNOTATE_ALL)
        page_go_hottest(page, page->rank);
}

static void page_search(CodePage *page, int key)
{
    if (key == '/' || key == '?') {
        g_autofree char *answer =
            pager_ask(&page->pager, key == '/' ? "Search: " : "Search back: ");
        if (!answer)
            return;
        page->backwards = key == '?';
        if (*answer) {
            g_free(page->search);
            page->search = g_steal_pointer(&answer);
        }
    }
    if (page->search &&
        !pager_seek_text(&page->pager, page->search, page->backwards != (key == 'N')))
        browser_say(page->browser, "Not found: %s", page->search);
}

static void page_follow(CodePage *page)
{
    Browser *browser = page->browser;
    int item = pager_item(&page->pager);
    const ListingInstruction *instruction =
        item < 0 ? NULL : listing_instruction(page->listing, item);
    const Method *callee = instruction && instruction->is_call
                               ? annotate_callee(browser->profile, page->code, instruction)
                               : NULL;
    if (callee)
        browser_show_code(browser, callee);
    else if (instruction && instruction->jump != LISTING_NONE)
        page_go(page, instruction->jump);
    else if (instruction && instruction->is_call)
        browser_say(browser, "The recording does not show which code runs for %s.",
                    instruction->target ? instruction->target : "this call");
    else
        browser_say(browser, "Only a jump or a call can be followed.");
}

static void page_handle(CodePage *page, int key)
{
    switch (key) {
    case PAGER_KEY_ENTER:
    case PAGER_KEY_RIGHT:
        page_follow(page);
        break;
    case 'H':
        page_go_hottest(page, 0);
        break;
    case '\t':
    case PAGER_KEY_BACK_TAB:
        page_go_hottest(page, page->rank + (key == '\t' ? 1 : page->hottest->len - 1));
        break;
    case '/':
    case '?':
    case 'n':
    case 'N':
        page_search(page, key);
        break;
    case 't':
    case 'T':
        page_turn_tier(page, key == 'T');
        break;
    case 'r':
    case 's':
        page_toggle_view(page, key == 'r' ? ANNOTATE_HOT : ANNOTATE_SOURCE);
        break;
    case 'x':
        page->browser->att_syntax = !page->browser->att_syntax;
        page_load(page, page->code);
        break;
    case 'e':
        browser_turn_event(page->browser, false);
        page_load(page, page->code);
        break;
    default:
        break;
    }
}

void browser_show_code(Browser *browser, const Method *method)
{
    const CodeVersion *code =
        code_choice_version(&(CodeChoice){0}, method, browser->summary->tally, NULL);
    g_auto(CodePage) page = {.browser = browser, .view = ANNOTATE_ALL};
    if (method->kind != CODE_MANAGED) {
        browser_say(browser, "Only managed code can be annotated.");
    } else if (!code) {
        browser_say(browser, "The recording holds no code for %s.", method->name);
    } else if (browser->depth >= DEEPEST_PAGE) {
        browser_say(browser, "Too many calls deep; go back first.");
    } else if (page_load(&page, code)) {
        browser->depth++;
        for (int key; (key = browser_next_key(browser, &page.pager,
                                              "Tab next hottest  Enter follow  / search  t tier  "
                                              "s source  h help  q back"));)
            page_handle(&page, key);
        browser->depth--;
    }
}
