#include "host/secrets.h"

#include "host/literals.h"
#include "host/string_list.h"

#include <string.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
/* Between the parts of a URL, a connection string or a header. A program may print one part. */
#define SEPARATORS " \t\n;,=:@&?'\""

enum {
    SHORTEST_SECRET = 4,
    /* The environment is full of short, everyday words. */
    SHORTEST_VARIABLE = 6,
    SHORTEST_WORD_IN_VARIABLE = 10,
};

struct Secrets {
    GPtrArray *values;
    GHashTable *disclosed; /* words, in lower case */
};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

bool number_is_plain(const char *text)
{
    return matches("^(-?[0-9]{1,3}0*(\\.[0-9]{1,2})?|0x[0-9a-fA-F]{1,3}0*)$", text);
}

static bool is_long(const char *text)
{
    return strlen(text) >= SHORTEST_SECRET;
}

static bool is_unusual(const char *text)
{
    size_t length = strlen(text);
    return length >= SHORTEST_VARIABLE && !g_file_test(text, G_FILE_TEST_EXISTS) &&
           (length >= SHORTEST_WORD_IN_VARIABLE || !matches("^[A-Za-z]+$", text)) &&
           !matches("^[0-9]+(\\.[0-9]+)+$", text);
}

static void add_with_parts(Secrets *secrets, const char *value, bool (*counts)(const char *))
{
    if (counts(value))
        g_ptr_array_add(secrets->values, g_strdup(value));
    g_auto(GStrv) parts = g_strsplit_set(value, SEPARATORS, -1);
    for (char **part = parts; *part && parts[1]; part++)
        if (counts(*part))
            g_ptr_array_add(secrets->values, g_strdup(*part));
}

Secrets *secrets_new(void)
{
    Secrets *secrets = g_new(Secrets, 1);
    *secrets = (Secrets){g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_auto(GStrv) environment = g_get_environ();
    for (char **variable = environment; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (equals && !g_str_has_prefix(*variable, "BASH_FUNC_"))
            add_with_parts(secrets, equals + 1, is_unusual);
    }
    return secrets;
}

void secrets_free(Secrets *secrets)
{
    if (!secrets)
        return;
    g_ptr_array_unref(secrets->values);
    g_hash_table_unref(secrets->disclosed);
    g_free(secrets);
}

void secrets_add(Secrets *secrets, const char *value)
{
    add_with_parts(secrets, value, is_long);
}

void secrets_disclose(Secrets *secrets, const char *name)
{
    for (size_t length; *name; name += MAX(length, 1))
        if ((length = strspn(name, WORD_CHARACTERS)) > 0)
            g_hash_table_add(secrets->disclosed, g_ascii_strdown(name, (gssize)length));
}

typedef struct {
    Secrets *secrets;
    GMappedFile *assembly; /* the program's, if it can be found from here */
    guint index;
    bool follows_option;
} Line;

static bool value_is_harmless(const char *value)
{
    return number_is_plain(value) || g_file_test(value, G_FILE_TEST_EXISTS) ||
           matches("^[^-=@?;][^=@?;]*\\.(dll|exe|[cf]sproj)$", value);
}

static bool word_is_public(const Line *line, const char *word)
{
    static const char *const launchers[] = {"dotnet", "*/dotnet", "exec", "run", "test", NULL};
    g_autofree char *lower = g_ascii_strdown(word, -1);
    return string_matches_any(word, launchers) ||
           g_hash_table_contains(line->secrets->disclosed, lower) ||
           (line->assembly && matches("^[A-Za-z][A-Za-z_-]*[0-9]?$", word) &&
            assembly_has_literal(line->assembly, word, strlen(word)));
}

/* How many of the word's first bytes may be shown. */
static size_t word_shown(const Line *line, const char *word)
{
    size_t length = strlen(word), name = strcspn(word, "=") + 1;
    if (line->index == 0 || value_is_harmless(word) ||
        matches("^(--|-[A-Za-z]|--[A-Za-z][a-z]*([-:.]?[A-Za-z][a-z]+)*)$", word) ||
        (!line->follows_option && word_is_public(line, word)))
        return length;
    if (matches("^(--[A-Za-z][-\\w:.]*|(DOTNET|COMPlus)_\\w+|[A-Z_]+)=[^=]", word) &&
        (*word == '-' || !line->follows_option))
        return value_is_harmless(word + name) ? length : name;
    return !line->follows_option && matches("^-[A-Za-z]", word) ? strlen("-p") : 0;
}

static gboolean word_mask(const GMatchInfo *match, GString *masked, void *data)
{
    Line *line = data;
    g_autofree char *quoted = g_match_info_fetch(match, 0);
    g_autofree char *unquoted = *quoted == '\'' ? g_shell_unquote(quoted, NULL) : NULL;
    const char *word = unquoted ? unquoted : quoted;
    size_t shown = word_shown(line, word);
    if (word[shown]) {
        g_string_append_printf(masked, "%.*s" SECRET_MASK, (int)shown, word);
        secrets_add(line->secrets, word + shown);
        secrets_add(line->secrets, word);
    } else {
        g_string_append(masked, quoted);
        g_autofree char *path =
            g_strconcat(word, g_str_has_suffix(word, ".dll") ? "" : ".dll", NULL);
        if (!line->assembly && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            line->assembly = g_mapped_file_new(path, false, NULL);
    }
    line->index++;
    line->follows_option = matches("^-[^=]+$", word) && !g_str_equal(word, "--");
    return false;
}

char *secrets_mask_command(Secrets *secrets, const char *text)
{
    /* As in Type.Method(N: 10) or Type.Method [Job]. A command's first word has no bare bracket. */
    if (!text || matches("^[^\\s'/]+\\.[^\\s'/]+(\\(| \\[| #[0-9]+$)", text))
        return g_strdup(text);
    g_autoptr(GRegex) words = g_regex_new("(?:'[^']*+'|\\\\'|\\S)++", G_REGEX_RAW, 0, NULL);
    Line line = {secrets};
    char *masked = g_regex_replace_eval(words, text, -1, 0, 0, word_mask, &line, NULL);
    g_clear_pointer(&line.assembly, g_mapped_file_unref);
    return masked ? masked : g_strdup(SECRET_MASK);
}

/* Secrets may overlap, so all are found before any is replaced. */
void secrets_mask(const Secrets *secrets, char **text)
{
    if (!*text)
        return;
    g_autofree char *plain = g_steal_pointer(text);
    g_autofree bool *hidden = g_new0(bool, strlen(plain));
    for (guint i = 0; i < secrets->values->len; i++) {
        const char *value = secrets->values->pdata[i];
        for (const char *at = plain; (at = strstr(at, value)); at++)
            memset(hidden + (at - plain), true, strlen(value));
    }
    GString *masked = g_string_new(NULL);
    for (size_t i = 0; plain[i]; i++)
        if (!hidden[i])
            g_string_append_c(masked, plain[i]);
        else if (i == 0 || !hidden[i - 1])
            g_string_append(masked, SECRET_MASK);
    *text = g_string_free(masked, false);
}

void secrets_cut_quotes(char **text)
{
    static const char *const openings[] = {"Its output ended with:\n",
                                           "this line: ",
                                           "this line has ",
                                           "The line is: ",
                                           "printed \"",
                                           "printing \"",
                                           "left out \"",
                                           "lines like \""};
    for (size_t i = 0; *text && i < G_N_ELEMENTS(openings); i++) {
        const char *at = strstr(*text, openings[i]);
        if (!at)
            continue;
        g_autofree char *whole = *text;
        *text = g_strdup_printf("%.*s " SECRET_MASK, (int)(at - whole + strlen(openings[i]) - 1),
                                whole);
    }
}

void secrets_hide(const Secrets *secrets, char **text)
{
    secrets_cut_quotes(text);
    secrets_mask(secrets, text);
}
