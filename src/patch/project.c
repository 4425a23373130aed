#include "patch/project.h"

#include "host/paths.h"

#include <string.h>

static const char *const ENDINGS[] = {".csproj", ".fsproj", ".vbproj"};

static bool is_project(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++)
        if (g_str_has_suffix(name, ENDINGS[i]))
            return true;
    return false;
}

/* A project may name its assembly otherwise, but seldom builds into another's bin folder. */
static char *project_beside_bin(const char *assembly_path)
{
    const char *bin = g_strrstr(assembly_path, "/bin/");
    g_autofree char *path = bin ? g_strndup(assembly_path, bin - assembly_path + 1) : NULL;
    g_autoptr(GDir) folder = path ? g_dir_open(path, 0, NULL) : NULL;
    g_autofree char *found = NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (is_project(name) && found)
            return NULL;
        if (is_project(name))
            found = g_build_filename(path, name, NULL);
    }
    return g_steal_pointer(&found);
}

char *project_find(const char *assembly_path, const char *source_path)
{
    g_autofree char *stem = g_path_get_basename(assembly_path);
    if (strrchr(stem, '.'))
        *strrchr(stem, '.') = '\0';
    const char *const starts[] = {source_path, assembly_path};
    for (size_t i = 0; i < G_N_ELEMENTS(starts) * G_N_ELEMENTS(ENDINGS); i++) {
        const char *start = starts[i / G_N_ELEMENTS(ENDINGS)];
        g_autofree char *name = g_strconcat(stem, ENDINGS[i % G_N_ELEMENTS(ENDINGS)], NULL);
        char *found = start && g_path_is_absolute(start) ? path_find_above(start, name) : NULL;
        if (found)
            return found;
    }
    return project_beside_bin(assembly_path);
}

/* A copy with blanks for its comments, so that offsets stay. */
static char *without_comments(const Edits *edits)
{
    char *text = g_strndup(edits->text, edits->size);
    for (char *start = text, *end; (start = strstr(start, "<!--")) && (end = strstr(start, "-->"));)
        memset(start, ' ', end + strlen("-->") - start);
    return text;
}

/* Where the pattern's group is, in its first match from `from` on. */
static bool group_find(const char *text, const char *pattern, int from, int *start, int *end)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match_full(regex, text, -1, from, 0, &match, NULL) &&
           g_match_info_fetch_pos(match, 1, start, end);
}

/* Before a closing tag, and laid out like what is above that. */
static void element_insert(Edits *edits, guint closing, const char *element)
{
    g_autofree char *own = edits_indent(edits, closing);
    guint line = edits_line_start(edits, closing);
    if (!own || edits_line_number(edits, line) == 1) {
        edits_replace(edits, closing, closing, "%s", element);
        return;
    }
    guint above = edits_line_start(edits, line - 1), blanks = strspn(edits->text + above, " \t");
    g_autofree char *indent = blanks > strlen(own) ? g_strndup(edits->text + above, blanks)
                                                   : g_strconcat(own, "  ", NULL);
    edits_replace(edits, line, line, "%s%s\n", indent, element);
}

/* Wherever the property is set, its value changes. If each of those places has a condition, it is
 * also added to the first group that has none. */
bool project_set_property(Edits *edits, const char *name, const char *value, guint *offset)
{
    g_autofree char *text = without_comments(edits);
    g_autofree char *pattern = g_strdup_printf("<%s(?:\\s[^>]*)?(?<!/)>([^<]*)</", name);
    guint before = edits->items->len;
    int start, end = 0;
    while (group_find(text, pattern, end, &start, &end)) {
        g_autofree char *present = g_strstrip(g_strndup(text + start, end - start));
        if (g_ascii_strcasecmp(present, value) != 0)
            edits_replace(edits, *offset = start, end, "%s", value);
    }
    g_autofree char *plain =
        g_strdup_printf("(?s)<PropertyGroup\\s*>(?:(?!</PropertyGroup).)*?<%s\\s*>()", name);
    if (g_str_equal(value, "true") || group_find(text, plain, 0, &start, &end))
        return edits->items->len > before;

    bool grouped = group_find(text, "(?s)<PropertyGroup\\s*>.*?()</PropertyGroup", 0, &start, &end);
    if (!grouped && !group_find(text, "()</Project\\s*>", 0, &start, &end))
        return edits->items->len > before;
    g_autofree char *element =
        g_strdup_printf("%s<%s>%s</%s>%s", grouped ? "" : "<PropertyGroup>", name, value, name,
                        grouped ? "" : "</PropertyGroup>");
    element_insert(edits, *offset = start, element);
    return true;
}
