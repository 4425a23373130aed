/* Finds failed requests in the report of a load generator. Most of these count an error page as a
 * request served and exit with 0, and a broken server serves such pages quickly. */
#pragma once

#include <stdbool.h>

/* Starts zeroed. */
typedef struct {
    bool lists_errors; /* the latest heading was that of a list of errors */
} LoadReport;

/* Takes the report's next line, and says whether it tells of failed requests. */
bool load_report_has_errors(LoadReport *report, const char *line);
