#include "run/sources/load_errors.h"

#include <glib.h>
#include <string.h>

#define SOME "[1-9]"
#define BAD_STATUS "[45]\\d\\d"

/* Two kinds of "failure" are left out. ab counts every page whose length differs from the first's,
 * and oha the requests that were under way when its time was up. */
static const char FAILURES[] =
    "Non-2xx (or 3xx )?responses:\\s*" SOME                         /* wrk, ab */
    "|^\\s*\\((?=Connect: ).*(Connect|Receive|Exceptions): " SOME   /* ab */
    "|^\\s*\\[" BAD_STATUS "\\]\\s+\\d+ responses"                  /* hey, oha */
    "|\\b[45]xx - " SOME "|^\\s*others - " SOME                     /* bombardier */
    "|\"req[45]xx\":" SOME "|\"req5xx\":0,\"others\":" SOME         /* its JSON */
    "|\\b(http_req|checks)_failed\\.*:\\s+[\\d.]+%\\s+(✓ )?" SOME   /* k6 */
    "|\\bchecks\\.+:.*✗ " SOME                                      /* k6 before 0.55 */
    "|^Status Codes\\s+\\[code:count\\].*\\s(0|" BAD_STATUS "):\\d" /* vegeta */
    "|^requests: .* succeeded, " SOME                               /* h2load */
    "|\\b" SOME "\\d* non 2xx responses"                            /* autocannon */
    "|^" SOME "[\\d.]*k? errors \\(\\S+ timeouts\\)"                /* autocannon */
    "|(^Failed transactions|\"failed_transactions\"):\\s*" SOME     /* siege */
    "|^\\s*\"" BAD_STATUS "\": \\d+,?\\s*$"                         /* oha's JSON */
    "|\"(statusCodeDistribution|status_codes)\":[^}]*\"(0|" BAD_STATUS ")\":";

/* Of hey, oha and ghz. */
static const char LIST_HEADING[] = "^Error distribution:|\"errorDistribution\": \\{\\s*$";
static const char LIST_ITEM[] = "^\\s+(\\[\\d+\\]\\s|\".*\": \\d)";

typedef struct {
    GRegex *colours, *failures, *heading, *item;
} Patterns;

static gpointer patterns_make(G_GNUC_UNUSED gpointer unused)
{
    static Patterns patterns;
    patterns = (Patterns){g_regex_new("\033\\[[0-9;]*m", G_REGEX_RAW, 0, NULL),
                          g_regex_new(FAILURES, G_REGEX_RAW, 0, NULL),
                          g_regex_new(LIST_HEADING, G_REGEX_RAW, 0, NULL),
                          g_regex_new(LIST_ITEM, G_REGEX_RAW, 0, NULL)};
    return &patterns;
}

bool load_report_has_errors(LoadReport *report, const char *line)
{
    static GOnce once = G_ONCE_INIT;
    const Patterns *patterns = g_once(&once, patterns_make, NULL);
    g_autofree char *plain = g_regex_replace_literal(patterns->colours, line, -1, 0, "", 0, NULL);
    if (report->lists_errors && g_regex_match(patterns->item, plain, 0, NULL))
        return !strstr(plain, "aborted due to deadline");
    report->lists_errors = g_regex_match(patterns->heading, plain, 0, NULL);
    return g_regex_match(patterns->failures, plain, 0, NULL);
}
