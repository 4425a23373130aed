#include "explain/wording.h"

#include <string.h>

typedef struct {
    const char *pattern, *replacement;
} Rewrite;

static char *rewrite(const char *name, const Rewrite *rules, size_t count, GRegex **compiled)
{
    char *text = g_utf8_make_valid(name, -1);
    for (size_t i = 0; i < count; i++) {
        if (g_once_init_enter(&compiled[i]))
            g_once_init_leave(&compiled[i], g_regex_new(rules[i].pattern, 0, 0, NULL));
        char *next = g_regex_replace(compiled[i], text, -1, 0, rules[i].replacement, 0, NULL);
        if (next) {
            g_free(text);
            text = next;
        }
    }
    return text;
}

char *name_as_written(const char *name)
{
    static const Rewrite rules[] = {
        {"System\\.__Canon", "T"},
        {"<Main>\\$", "Main"},
        {"<(\\w+)>k__BackingField", "\\1"},
        {"(?<=[<,] |[<,])(\\w+\\.)+(?=\\w+[^>]*>)", ""}, /* namespaces of type arguments */
        {"^(\\w+\\.)+(?=\\w+(<.*>)?(\\+.*)?\\.\\.?[\\w<])", ""},
        {"\\+<>c(__\\w+)?(<[^.+]*>)?(?=[.+])", ""},
        {"\\+<(.+)>d(__\\d+)?(<.*>)?\\.MoveNext$", ".\\1"},
        {"\\.<\\.?\\w+>g__(\\w+)\\|\\w+", ".\\1"},
        {"^(.*)\\.<(\\.?\\w+)>b__\\w+.*", "a lambda in \\1.\\2"},
        {"^([^ ]*(<.*>)?)\\.\\.ctor$", "new \\1"},
        {"^String\\.Ctor$", "new string"},
        {"^(.*)\\.[gs]et_Item$", "the indexer of \\1"},
        {"\\.[gs]et_(\\w+)$", ".\\1"},
        {"\\+", "."},
    };
    static GRegex *compiled[G_N_ELEMENTS(rules)];
    return rewrite(name, rules, G_N_ELEMENTS(rules), compiled);
}

const char *analysis_name(Analysis *analysis, const char *name)
{
    const char *known = g_hash_table_lookup(analysis->names, name);
    if (!known) {
        g_autofree char *written = name_as_written(name);
        known = analysis_text(analysis, "%s", written);
        g_hash_table_insert(analysis->names, (char *)analysis_text(analysis, "%s", name),
                            (char *)known);
    }
    return known;
}

const char *analysis_type_name(Analysis *analysis, const char *name)
{
    static const Rewrite rules[] = {{"System\\.__Canon", "T"}, {"(\\w+\\.)+", ""}, {"\\+", "."}};
    static GRegex *compiled[G_N_ELEMENTS(rules)];
    g_autofree char *written = rewrite(name, rules, G_N_ELEMENTS(rules), compiled);
    return analysis_text(analysis, "%s", written);
}
