/* The browser's first page, the methods, and the small ones: callers and callees, the overview and
 * the help. browser_code.c has the annotated code. */
#include "report/browser/browser.h"

#include <stdlib.h>
#include <unistd.h>

#include "host/interrupt.h"
#include "profile/call_tree.h"
#include "report/browser/state.h"
#include "report/profile/profile.h"

enum {
    NARROWEST_NAME = 24,
    ROOM_FOR_TIERS = 24,
    OVERVIEW_METHODS = 10
};

static const char help[] =
    "Everywhere\n"
    "  Up, Down, k, j      move a line\n"
    "  PgUp, PgDn, Space   move a page\n"
    "  Home, End, g, G     go to the first or last line\n"
    "  <, >                scroll sideways\n"
    "  q, Esc, Left        go back; q on the first page quits\n"
    "  Q                   quit\n"
    "  h, F1               this help\n"
    "\n"
    "Methods\n"
    "  Enter, Right, a     annotate\n"
    "  /                   show only the names that hold some text\n"
    "  c                   callers and callees (needs record -g)\n"
    "  s                   sort by self or total time (needs record -g)\n"
    "  Tab, Shift-Tab, e   switch event\n"
    "  i                   overview, warnings and notes\n"
    "\n"
    "Annotated code\n"
    "  H                   go to the hottest instruction\n"
    "  Tab, Shift-Tab      go to the next or previous hottest\n"
    "  Enter, Right        follow a jump or a call\n"
    "  /, ?, n, N          search forwards, backwards, again, the other way\n"
    "  t, T                switch to the next or previous tier\n"
    "  r                   hot regions alone, or all\n"
    "  s                   source alone, or with assembly\n"
    "  x                   Intel or AT&T syntax\n"
    "  e                   switch event";

void browser_say(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(browser->message);
    browser->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static bool key_goes_back(int key)
{
    return key == 'q' || key == PAGER_KEY_ESCAPE || key == PAGER_KEY_LEFT;
}

static int key_await(Browser *browser, Pager *pager, const char *hint)
{
    g_autofree char *message = g_steal_pointer(&browser->message);
    int key = browser->leaving ? PAGER_KEY_GONE : pager_interact(pager, message ? message : hint);
    browser->leaving = key == PAGER_KEY_GONE || key == 'Q';
    return key;
}

/* Long lines are broken at spaces, since they are sentences. */
static void pager_add_wrapped(Pager *pager, const char *line)
{
    int width = MAX(terminal_width(), NARROWEST_NAME);
    while (g_utf8_strlen(line, -1) > width) {
        const char *limit = g_utf8_offset_to_pointer(line, width);
        const char *space = g_strrstr_len(line, limit - line, " ");
        const char *end = space && space > line ? space : limit;
        pager_add(pager, g_strndup(line, (gsize)(end - line)), TEXT_PLAIN, -1);
        line = end + (*end == ' ');
    }
    pager_add(pager, g_strdup(line), TEXT_PLAIN, -1);
}

static void text_show(Browser *browser, const char *title, const char *text)
{
    g_auto(Pager) pager = {0};
    pager_reset(&pager, g_strdup(title));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        pager_add_wrapped(&pager, *line);
    while (!key_goes_back(key_await(browser, &pager, "q back")) && !browser->leaving)
        continue;
}

int browser_next_key(Browser *browser, Pager *pager, const char *hint)
{
    for (;;) {
        int key = key_await(browser, pager, hint);
        /* As in perf, only q leaves the first page, so one Left too many loses nothing. */
        if (browser->leaving || (browser->depth > 0 ? key_goes_back(key) : key == 'q'))
            return 0;
        if (key == 'h')
            text_show(browser, "Keys", help);
        else if (key != 0)
            return key;
    }
}

static void summary_renew(Browser *browser, SampleFilter filter)
{
    summary_free(browser->summary);
    g_clear_pointer(&browser->explanation, explanation_free);
    browser->summary = summary_new(browser->profile, &filter);
    summary_sort(browser->summary, browser->by_total);
}

void browser_turn_event(Browser *browser, bool backwards)
{
    guint count = browser->profile->events->len;
    SampleFilter filter = browser->summary->filter;
    filter.event = (filter.event + (backwards ? count - 1 : 1)) % count;
    if (count == 1)
        browser_say(browser, "The recording has only one event.");
    else
        summary_renew(browser, filter);
}

TextStyle browser_heat(double share)
{
    /* perf's thresholds. */
    return share >= 0.05 ? TEXT_HOT : share >= 0.005 ? TEXT_BOLD : TEXT_PLAIN;
}

static void overview_show(Browser *browser)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return;
    profile_print(stream, browser->summary, OVERVIEW_METHODS);
    (void)fclose(stream);
    text_show(browser, "Overview", text);
}

static const Method *method_under_cursor(const Browser *browser, const Pager *pager)
{
    int item = pager_item(pager);
    return item < 0 ? NULL : browser->profile->methods->pdata[item];
}

static void edges_add(const Browser *browser, Pager *pager, const Method *method, bool callers)
{
    const Summary *summary = browser->summary;
    pager_add(pager, g_strdup(callers ? "Called by" : "Calls"), TEXT_SOURCE, -1);
    g_autoptr(GArray) edges = call_edges_new(browser->profile, &summary->filter, method, callers);
    for (guint i = 0; i < edges->len; i++) {
        const CallEdge *edge = &g_array_index(edges, CallEdge, i);
        double share = tally_share(summary->tally, edge->weight);
        g_autofree char *name = text_safe(edge->method->name);
        pager_add(pager, g_strdup_printf("%7.2f%%  %s", 100 * share, name), browser_heat(share),
                  (int)edge->method->index);
    }
}

static void calls_fill(const Browser *browser, Pager *pager, const Method *method)
{
    pager_reset(pager, g_strdup_printf("Callers and callees of %s", method->name));
    edges_add(browser, pager, method, true);
    pager_add(pager, g_strdup(""), TEXT_PLAIN, -1);
    edges_add(browser, pager, method, false);
    pager->cursor = 1;
}

static void calls_show(Browser *browser, const Method *method)
{
    g_auto(Pager) pager = {0};
    calls_fill(browser, &pager, method);
    browser->depth++;
    for (int key; (key = browser_next_key(browser, &pager,
                                          "Enter its callers and callees  a annotate  q back"));) {
        const Method *chosen = method_under_cursor(browser, &pager);
        if (chosen && key == 'a')
            browser_show_code(browser, chosen);
        else if (chosen && (key == PAGER_KEY_ENTER || key == PAGER_KEY_RIGHT || key == 'c'))
            calls_fill(browser, &pager, chosen);
    }
    browser->depth--;
}

/* The room that the shares and the tiers leave, but no more than the names on one screen need. */
static int name_width(const Summary *summary)
{
    enum {
        ROWS_THAT_COUNT = 100
    };
    g_autoptr(Table) empty = profile_table(summary, 0, 0);
    g_autofree char *titles = table_row(empty, TABLE_TEXT, 0);
    int room = terminal_width() - (int)strlen(titles) + (int)strlen("Method  Tier or kind") -
               ROOM_FOR_TIERS;
    int longest = 0;
    for (guint i = 0; i < MIN(summary->rows->len, ROWS_THAT_COUNT); i++)
        longest = MAX(longest, (int)strlen(summary_row(summary, i)->label));
    return MAX(MIN(room, longest), NARROWEST_NAME);
}

static void methods_fill(const Browser *browser, Pager *pager, const char *pattern)
{
    const Summary *summary = browser->summary;
    g_autoptr(Table) table = profile_table(summary, summary->rows->len, name_width(summary));
    g_autofree char *heading = profile_heading_text(summary);
    pager_reset(pager, *pattern ? g_strdup_printf("%s; names with '%s'", heading, pattern)
                                : g_strdup(heading));
    pager->columns = table_row(table, TABLE_TEXT, 0);
    for (guint i = 0; i < summary->rows->len; i++) {
        const SummaryRow *row = summary_row(summary, i);
        if (!*pattern || method_matches(row->tally->method, pattern))
            pager_add(pager, table_row(table, TABLE_TEXT, i + 1),
                      browser_heat(tally_share(summary->tally, row->tally->weight)),
                      (int)row->tally->method->index);
    }
}

static bool stacks_check(Browser *browser)
{
    if (!browser->profile->has_stacks)
        browser_say(browser, "That needs call stacks: record with -g.");
    return browser->profile->has_stacks;
}

/* Returns whether the cursor should stay on its method once the list is made anew. */
static bool methods_handle(Browser *browser, Pager *pager, int key, char **pattern)
{
    const Method *method = method_under_cursor(browser, pager);
    if (method && (key == PAGER_KEY_ENTER || key == PAGER_KEY_RIGHT || key == 'a')) {
        browser_show_code(browser, method);
    } else if (method && key == 'c' && stacks_check(browser)) {
        calls_show(browser, method);
    } else if (key == 'i') {
        overview_show(browser);
    } else if (key == '?') {
        text_show(browser, "Keys", help);
    } else if (key == '\t' || key == 'e' || key == PAGER_KEY_BACK_TAB) {
        browser_turn_event(browser, key == PAGER_KEY_BACK_TAB);
        return browser->profile->events->len == 1;
    } else if (key == 's' && stacks_check(browser)) {
        browser->by_total = !browser->by_total;
        summary_sort(browser->summary, browser->by_total);
        return false;
    } else if (key == '/' || key == PAGER_KEY_ESCAPE) {
        char *answer = key == '/' ? pager_ask(pager, "Names with: ") : NULL;
        g_free(*pattern);
        *pattern = answer ? answer : g_strdup("");
        return !answer;
    }
    return true;
}

static void methods_show(Browser *browser)
{
    g_auto(Pager) pager = {0};
    g_autofree char *pattern = g_strdup("");
    methods_fill(browser, &pager, pattern);
    const Summary *summary = browser->summary;
    if (summary->warnings->len > 0)
        browser_say(browser, "Warning (i shows all): %s", summary->warnings->items[0].text);
    else if (browser->profile->notes->len > 0)
        browser_say(browser, "Note (i shows all): %s", browser->profile->notes->items[0].text);
    for (int key; (key = browser_next_key(
                       browser, &pager,
                       "Enter annotate  / filter  c callers  i overview  h help  q quit"));) {
        bool stays = methods_handle(browser, &pager, key, &pattern);
        Pager before = {.top = pager.top, .left = pager.left};
        int item = pager_item(&pager);
        methods_fill(browser, &pager, pattern);
        pager.left = before.left;
        if (stays && pager_seek_item(&pager, item))
            pager.top = before.top;
    }
}

bool browser_is_possible(void)
{
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && terminal_is_capable();
}

bool browser_run(const Profile *profile, const SampleFilter *filter, bool by_total,
                 Catalog *catalog, GError **error)
{
    interrupt_catch();
    if (!terminal_open(error))
        return false;
    Browser browser = {.profile = profile, .catalog = catalog, .by_total = by_total};
    summary_renew(&browser, *filter);
    methods_show(&browser);
    terminal_close();
    summary_free(browser.summary);
    explanation_free(browser.explanation);
    g_free(browser.message);
    return true;
}
