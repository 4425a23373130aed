#include "run/unit.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const char *kind; /* "" for a multiplier */
    double scale;
    const char *spellings; /* each between spaces. Those in lower case also match in any other */
} Spelling;

/* A kilobyte has 1000 or 1024 bytes, as the program pleases, so it converts to nothing. */
static const Spelling spellings[] = {
    {"s", 1e-12, " ps psec picosecond "},
    {"s", 1e-9, " ns nsec nano nanosec nanosecond "},
    {"s", 1e-6, " us µs μs usec µsec μsec micro microsec microsecond "},
    {"s", 1e-3, " ms msec milli millisec millisecond "},
    {"s", 1, " s sec second "},
    {"s", 60, " m min minute "},
    {"s", 3600, " h hr hour "},
    {"", 1e3, " k thousand "},
    {"", 1e6, " M million "},
    {"", 1e9, " G billion "},
    {"B", 1, " B byte "},
    {"B", 0x1p10, " kib "},
    {"B", 0x1p20, " mib "},
    {"B", 0x1p30, " gib "},
    {"kB", 1, " kB KB kb kilobyte "},
    {"MB", 1, " MB mb megabyte "},
    {"GB", 1, " GB gb gigabyte "},
};

enum {
    LONGEST_WORD = 20
};

typedef struct {
    char text[LONGEST_WORD + 1]; /* in the singular; empty if there is no word */
    const Spelling *spelling;    /* or NULL */
    const char *end;
} Word;

static const Spelling *spelling_find(const char *word)
{
    char exact[LONGEST_WORD + 3], lower[sizeof exact] = {0};
    g_snprintf(exact, sizeof exact, " %s ", word);
    for (size_t i = 0; exact[i]; i++)
        lower[i] = g_ascii_tolower(exact[i]);
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
            if (strstr(spellings[i].spellings, pass ? lower : exact))
                return &spellings[i];
    return NULL;
}

static const char *spaces_skip(const char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return text;
}

static Word word_read(const char *text)
{
    const char *start = spaces_skip(text), *end = start;
    while (g_unichar_isalpha(g_utf8_get_char(end)))
        end = g_utf8_next_char(end);
    size_t length = (size_t)(end - start);
    Word word = {.end = text};
    if (length == 0 || length > LONGEST_WORD)
        return word;
    memcpy(word.text, start, length);
    if (g_utf8_strlen(word.text, -1) > 2 && g_ascii_tolower(end[-1]) == 's')
        word.text[length - 1] = '\0';
    word.spelling = spelling_find(word.text);
    word.end = end;
    return word;
}

/* Not the name of the next figure, as in "5 s=7", nor the start of an identifier. */
static Word unit_word_read(const char *text)
{
    Word word = word_read(text);
    bool spaced = spaces_skip(text) != text;
    bool name = *word.end == '=' || *word.end == '_' || (*word.end == ':' && !word.spelling) ||
                (g_ascii_isdigit(*word.end) && (spaced || !word.spelling));
    return name ? (Word){.end = text} : word;
}

static bool word_is_time(const Word *word)
{
    return word->spelling && g_str_equal(word->spelling->kind, "s");
}

static Word denominator_read(const char *text)
{
    const char *slash = spaces_skip(text);
    Word none = {.end = text}, per = word_read(text);
    Word word = *slash == '/'                  ? word_read(slash + 1)
                : g_str_equal(per.text, "per") ? word_read(per.end)
                                               : none;
    return *word.text ? word : none;
}

static const char *word_kind(const Word *word)
{
    return word->spelling ? word->spelling->kind : word->text;
}

const char *unit_read(const char *text, Unit *unit)
{
    *unit = (Unit){.scale = 1};
    const char *opened = spaces_skip(text);
    Word above = unit_word_read(*opened == '(' || *opened == '[' ? opened + 1 : text);
    if (!*above.text || g_str_equal(above.text, "per"))
        above = (Word){.end = text};
    if (above.spelling && !*above.spelling->kind) {
        unit->scale = above.spelling->scale;
        above = unit_word_read(above.end);
    }
    Word below = denominator_read(above.end);
    unit->scale *= above.spelling ? above.spelling->scale : 1;
    unit->scale /= below.spelling ? below.spelling->scale : 1;
    unit->time = word_is_time(&above);
    unit->rate = !unit->time && word_is_time(&below);
    unit->known = above.spelling || unit->rate;
    g_snprintf(unit->kind, sizeof unit->kind, "%s%s%s", word_kind(&above), *below.text ? "/" : "",
               word_kind(&below));
    return below.end;
}

bool unit_read_label(const char *line, const char *number, Unit *unit)
{
    const char *start = number;
    while (start > line && strchr(" \t:=)]\"", start[-1]))
        start--;
    const char *end = start;
    while (start > line && (g_ascii_isalpha(start[-1]) || (guchar)start[-1] >= 0x80))
        start--;
    Word word = word_read(start);
    if (start == line || !strchr("_([", start[-1]) || word.end != end || !word_is_time(&word) ||
        g_str_equal(word.text, "min") ||
        (start - line >= 4 && g_ascii_strncasecmp(start - 4, "per_", 4) == 0))
        return false;
    *unit = (Unit){"s", word.spelling->scale, .known = true, .time = true};
    return true;
}

#define PER_TIME                                                                                   \
    "(/ ?|per[ _-]?|\\b(each|every|an?) )([mun]?s|sec(ond)?|min(ute)?|h(our)?)(?![a-z])"

bool unit_suggests_rate(const char *line, const char *number, const Unit *unit)
{
    if (unit->time || unit->rate)
        return unit->rate;
    const char *start = number;
    while (start > line && !g_ascii_isdigit(start[-1]))
        start--;
    g_autofree char *words = g_strdup_printf("%.*s %s", (int)(number - start), start, unit->kind);
    /* After the number, only the words of its own phrase count. */
    return g_regex_match_simple("^[\\d.,' ]+[a-z ]*" PER_TIME "(?! ?[:=])", number,
                                G_REGEX_CASELESS, 0) ||
           g_regex_match_simple(
               PER_TIME
               "|throughput|bandwidth|(?<![a-z])(rate|speed(up)?|score|"
               "[kmgt]?(hz|flops?|bps?|ops)|[kmg]op|(?<= )op$|(r|q|t|f|io|mi)ps?)(?![a-z/])",
               words, G_REGEX_CASELESS, 0);
}
