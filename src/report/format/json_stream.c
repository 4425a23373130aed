#include "report/format/json_stream.h"

enum {
    LAYOUT = JSON_INDENT(2) | JSON_REAL_PRECISION(10)
};

void json_stream_begin(FILE *out, const char *list)
{
    g_autoptr(json_t) head = json_document_new();
    fputc('{', out);
    json_dumpf(head, out, JSON_EMBED);
    fprintf(out, ", \"%s\": [", list);
}

void json_stream_item(FILE *out, const json_t *item, bool first)
{
    fputs(first ? "" : ", ", out);
    json_dumpf(item, out, LAYOUT);
}

void json_stream_end(FILE *out, const json_t *rest)
{
    fputs("],", out);
    json_dumpf(rest, out, LAYOUT | JSON_EMBED);
    fputs("}\n", out);
}
