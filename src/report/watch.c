#include "report/watch.h"

#include "report/format/json.h"
#include "report/format/text.h"

#include <math.h>

static const struct {
    const char *name;
    TextStyle style;
} kinds[] = {
    [NEWS_PHASE] = {"phase", TEXT_PLAIN},           [NEWS_STALE] = {"stale", TEXT_HOT},
    [NEWS_UNOPTIMISED] = {"unoptimised", TEXT_HOT}, [NEWS_MENDED] = {"mended", TEXT_GOOD},
    [NEWS_REVERTED] = {"reverted", TEXT_WARNING},
};

char *news_text(const News *news, bool has_colour)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T");
    g_autofree char *method = text_safe(news->method);
    g_autofree char *text = text_safe(news->text);
    g_autofree char *kind = g_strdup_printf("%-11s", kinds[news->kind].name);
    GString *line = g_string_new(time);
    g_string_append(line, "  ");
    text_append(line, has_colour ? kinds[news->kind].style : TEXT_PLAIN, kind);
    g_string_append_printf(line, "  %s (%.0f%%)  %s\n", method, 100 * news->share, text);
    return g_string_free(line, false);
}

char *news_json(const News *news)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    Ratio ratio = isnan(news->ratio.ratio) ? (Ratio){NAN, NAN, NAN} : news->ratio;
    g_autoptr(json_t) object = json_document_new();
    json_object_update_new(
        object, json_pack("{so ss si ss so so so so so so}", "time_s", json_figure(news->time_s),
                          "time", time, "pid", news->pid, "event", kinds[news->kind].name, "method",
                          json_text(news->method), "share", json_figure(news->share), "text",
                          json_text(news->text), "ratio", json_figure(ratio.ratio), "ratio_low",
                          json_figure(ratio.low), "ratio_high", json_figure(ratio.high)));
    g_autofree char *line = json_dumps(object, JSON_REAL_PRECISION(10));
    return g_strconcat(line, "\n", NULL);
}
