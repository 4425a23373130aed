#include "host/doubts.h"

#include <string.h>

#include "host/format.h"

Doubts *doubts_new(void)
{
    return g_new0(Doubts, 1);
}

void doubts_free(Doubts *doubts)
{
    if (!doubts)
        return;
    for (guint i = 0; i < doubts->len; i++) {
        g_free(doubts->items[i].code);
        g_free(doubts->items[i].text);
    }
    g_free(doubts->items);
    g_free(doubts);
}

void doubts_add(Doubts *doubts, const char *code, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    for (guint i = 0; i < doubts->len; i++)
        if (g_str_equal(doubts->items[i].text, text))
            return;
    doubts->items = g_renew(Doubt, doubts->items, doubts->len + 1);
    doubts->items[doubts->len++] = (Doubt){g_strdup(code), g_steal_pointer(&text)};
}

void doubts_merge(Doubts *doubts, const Doubts *others)
{
    for (guint i = 0; others && i < others->len; i++)
        doubts_add(doubts, others->items[i].code, "%s", others->items[i].text);
}

GStrv doubts_save(const Doubts *doubts)
{
    GStrv lines = g_new0(char *, doubts->len + 1);
    for (guint i = 0; i < doubts->len; i++)
        lines[i] = g_strdelimit(
            g_strdup_printf("[%s] %s", doubts->items[i].code, doubts->items[i].text), "\n", ' ');
    return lines;
}

void doubts_load(Doubts *doubts, const char *line)
{
    size_t length = *line == '[' ? strspn(line + 1, G_CSET_a_2_z G_CSET_DIGITS "-") : 0;
    if (length == 0 || !g_str_has_prefix(line + 1 + length, "] ")) {
        doubts_add(doubts, "general", "%s", line);
        return;
    }
    g_autofree char *code = g_strndup(line + 1, length);
    doubts_add(doubts, code, "%s", line + length + strlen("[] "));
}
