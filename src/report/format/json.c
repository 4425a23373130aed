#include "report/format/json.h"

#include <math.h>

/* Fields are only ever added, so this changes only if that promise is broken. */
#define SCHEMA 1

json_t *json_document_new(void)
{
    return json_pack("{s:i}", "schema", SCHEMA);
}

void json_document_print(FILE *out, const json_t *document)
{
    json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    fputc('\n', out);
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; texts && i < texts->len; i++)
        json_array_append_new(array, json_text(texts->pdata[i]));
    return array;
}

json_t *json_set_doubts(json_t *object, const char *noun, const Doubts *doubts)
{
    json_t *texts = json_array(), *codes = json_array();
    for (guint i = 0; i < doubts->len; i++) {
        json_array_append_new(texts, json_text(doubts->items[i].text));
        json_array_append_new(codes, json_text(doubts->items[i].code));
    }
    json_object_update_new(object, json_pack("{s+o s+o}", noun, "s", texts, noun, "_codes", codes));
    return object;
}
