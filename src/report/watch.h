/* One piece of news as one line, with its newline. The caller frees it. */
#pragma once

#include "watch/news.h"

#include <glib.h>

char *news_text(const News *news, bool has_colour);
char *news_json(const News *news);
