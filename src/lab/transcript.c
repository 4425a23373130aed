#include "lab/transcript.h"

#include "wire/steering.h"

#include <string.h>

/* Other code rightly changes times, rates, the use of memory and the frames of a stack trace. */
#define NUMBER "\\d[\\d.,]*"
#define UNIT                                                                                       \
    "\\s*(?:(?:[num]|\xc2\xb5|\xce\xbc|nano|micro|milli)?s(?:ec(?:ond)?s?)?|ticks|cycles|"         \
    "[kmg]i?b|bytes allocated|[a-z]*/(?:[num]?s|sec|op))\\b"
#define MEASURED_NAME                                                                              \
    "(?:time|elapsed|took|duration|latency|_[num]?s|alloc[a-z ]{0,12}|gen ?[012]|gcs?|"            \
    "collections|heap|memory)\\W{1,3}"
#define MEASUREMENT                                                                                \
    "^\\s+at .*|" MEASURED_NAME "\\K" NUMBER "(?:" UNIT ")?|(?<![\\w.,])" NUMBER UNIT
#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.+-"

/* Past these, a series keeps only its count and sum, and new patterns go unnoticed. */
enum {
    MOST_PLACES = 64, /* in a pattern; the last stands for all the rest */
    MOST_SERIES = 100000,
    MOST_STRETCHES = 500000,
    QUOTED_BYTES = 120,
};

/* Runs that last as long as each other, to within this part, may be bounded by the clock. */
#define SAME_LIFETIME 0.05

/* The keys of the series that no pattern has. */
enum {
    KEY_ENDING,
    KEY_STDOUT_ORDER,
    KEY_STDERR_ORDER,
    KEY_FIRST_PATTERN
};

/* One value, some times in a row. */
typedef struct {
    guint32 hash;
    guint64 length;
    const char *line; /* its first */
} Stretch;

typedef struct {
    guint64 key;
    guint64 first_line; /* its number */
    guint64 count, kept, sum;
    GArray *stretches;
    bool timed; /* its lines have the metric */
} Series;

struct Transcript {
    const GRegex *metric;
    GRegex *measurement;
    GHashTable *series; /* by key */
    GStringChunk *quotes;
    guint64 lines;
    guint stretches;
    bool ended, failed;
    double seconds; /* 0 if unknown */
};

static void series_free(gpointer data)
{
    g_array_unref(((Series *)data)->stretches);
    g_free(data);
}

Transcript *transcript_new(const GRegex *metric)
{
    Transcript *transcript = g_new(Transcript, 1);
    *transcript = (Transcript){
        .metric = metric,
        .measurement =
            g_regex_new(MEASUREMENT, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL),
        .series = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, series_free),
        .quotes = g_string_chunk_new(QUOTED_BYTES),
    };
    return transcript;
}

void transcript_free(Transcript *transcript)
{
    if (!transcript)
        return;
    g_regex_unref(transcript->measurement);
    g_hash_table_unref(transcript->series);
    g_string_chunk_free(transcript->quotes);
    g_free(transcript);
}

static Series *series_find(const Transcript *transcript, guint64 key)
{
    return g_hash_table_lookup(transcript->series, &key);
}

static bool is_full(const Transcript *transcript)
{
    return g_hash_table_size(transcript->series) >= MOST_SERIES;
}

/* Returns whether the value differs from the one before it. */
static bool series_add(Transcript *transcript, guint64 key, guint32 hash, const char *line)
{
    Series *series = series_find(transcript, key);
    if (!series && is_full(transcript) && key != KEY_ENDING)
        return true;
    if (!series) {
        series = g_new(Series, 1);
        *series = (Series){key, transcript->lines,
                           .stretches = g_array_new(false, false, sizeof(Stretch))};
        g_hash_table_insert(transcript->series, &series->key, series);
    }
    bool whole = series->kept == series->count++;
    guint held = series->stretches->len;
    Stretch *last = held ? &g_array_index(series->stretches, Stretch, held - 1) : NULL;
    series->sum += hash;
    if (whole && last && last->hash == hash) {
        last->length++;
        series->kept++;
        return false;
    }
    if (whole && (!last || transcript->stretches++ < MOST_STRETCHES)) {
        gssize size = (gssize)strnlen(line, QUOTED_BYTES);
        Stretch next = {hash, 1, g_string_chunk_insert_len(transcript->quotes, line, size)};
        g_array_append_val(series->stretches, next);
        series->kept++;
    }
    return true;
}

static char *without_measurements(const Transcript *transcript, const char *line, bool *timed)
{
    g_autofree char *text = g_utf8_make_valid(line, -1);
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;
    if (transcript->metric && g_regex_match(transcript->metric, text, 0, &match) &&
        g_match_info_fetch_pos(match, 1, &start, &end) && start >= 0) {
        *timed = true;
        while (start > 0 && strchr(G_CSET_DIGITS ".,", text[start - 1]))
            start--;
        end += (int)strspn(text + end, G_CSET_DIGITS ".,");
        /* A 0 stays, to go with any unit that follows. */
        bool unit = g_ascii_isalpha(text[end + (int)strspn(text + end, " ")]);
        g_autofree char *whole = g_steal_pointer(&text);
        text = g_strdup_printf("%.*s%s%s", start, whole, unit ? "0" : "", whole + end);
    }
    char *bare = g_regex_replace_literal(transcript->measurement, text, -1, 0, "", 0, NULL);
    return bare ? bare : g_strdup("");
}

bool transcript_add_line(Transcript *transcript, const char *line, bool is_stderr)
{
    bool timed = false;
    g_autofree char *text = without_measurements(transcript, line, &timed);
    transcript->lines++;
    /* Place 0 has no value, and so counts the lines. Spaces only align things. */
    guint32 pattern = steering_hash(STEERING_HASH_SEED, &is_stderr, 1), values[MOST_PLACES] = {0};
    guint places = 1, words = 0;
    for (const char *word = text; *(word += strspn(word, " \t")); words++) {
        size_t length = MAX(strspn(word, WORD_CHARACTERS), 1), letters = 0;
        while (letters < length && !g_ascii_isdigit(word[letters]))
            letters++;
        if (letters < length) {
            places = MIN(places + 1, MOST_PLACES);
            values[places - 1] =
                steering_hash(values[places - 1] ^ STEERING_HASH_SEED, word, length);
        }
        pattern =
            letters < length ? steering_hash(pattern, "", 1) : steering_hash(pattern, word, length);
        word += length;
    }
    if (words == 0)
        return false;
    series_add(transcript, is_stderr ? KEY_STDERR_ORDER : KEY_STDOUT_ORDER, pattern, line);
    bool news = false;
    for (guint place = 0; place < places; place++) {
        guint64 key = KEY_FIRST_PATTERN + (guint64)pattern * MOST_PLACES + place;
        news |= series_add(transcript, key, values[place], line);
        Series *series = timed ? series_find(transcript, key) : NULL;
        if (series)
            series->timed = true;
    }
    return news;
}

void transcript_end(Transcript *transcript, const char *ending, bool failed)
{
    transcript->ended = true;
    transcript->failed = failed;
    series_add(transcript, KEY_ENDING, g_str_hash(ending), ending);
}

void transcript_set_lifetime(Transcript *transcript, double seconds)
{
    transcript->seconds = seconds;
}

bool transcript_ended(const Transcript *transcript)
{
    return transcript->ended;
}

/* What two runs can disagree on, for one series. The plainest comes first. */
typedef enum {
    FACT_VALUES,   /* in order, as far as both got */
    FACT_PRESENCE, /* of the pattern */
    FACT_TOTAL,    /* the values in any order, of runs that ended */
    FACT_COUNT
} Fact;

typedef enum {
    ANSWER_UNKNOWN,
    ANSWER_SAME,
    ANSWER_DIFFERENT
} Answer;

typedef struct {
    Difference difference;
    guint64 key;
    Fact fact;
    guint64 index;                /* of the first value that differed */
    guint64 line;                 /* the number of its pattern's first line */
    guint repeated;               /* by later runs of the default */
    const char *expected, *found; /* only while it is being described */
} Suspect;

struct Differences {
    Transcript *plain;
    GArray *suspects;
    guint excused;
};

static const Stretch *stretch_at(const Series *series, guint index)
{
    return &g_array_index(series->stretches, Stretch, index);
}

static Answer compare_values(const Series *a, const Series *b, Suspect *suspect)
{
    guint64 at = 0, a_start = 0, b_start = 0;
    for (guint i = 0, j = 0; at < MIN(a->kept, b->kept);) {
        const Stretch *first = stretch_at(a, i), *second = stretch_at(b, j);
        if (first->hash != second->hash) {
            *suspect = (Suspect){.index = at, .expected = first->line, .found = second->line};
            return ANSWER_DIFFERENT;
        }
        at = MIN(a_start + first->length, b_start + second->length);
        if (at == a_start + first->length)
            a_start = at, i++;
        if (at == b_start + second->length)
            b_start = at, j++;
    }
    return at > suspect->index ? ANSWER_SAME : ANSWER_UNKNOWN;
}

/* A run that was cut short lacks a line only if it got well past that point. */
static bool lacks(const Transcript *transcript, const Series *series, const Transcript *owner)
{
    return (series->key == KEY_ENDING && owner->failed) ||
           (!is_full(transcript) &&
            (transcript->ended || transcript->lines > 2 * series->first_line + 2));
}

/* `detail` brings the index that the values must reach, and takes away what differs. */
static Answer compare(const Transcript *plain, const Transcript *other, guint64 key, Fact fact,
                      Suspect *detail)
{
    const Series *a = series_find(plain, key), *b = series_find(other, key);
    if (fact == FACT_VALUES)
        return a && b ? compare_values(a, b, detail) : ANSWER_UNKNOWN;
    if (key == KEY_STDOUT_ORDER || key == KEY_STDERR_ORDER)
        return ANSWER_UNKNOWN;
    detail->expected = a ? stretch_at(a, 0)->line : NULL;
    detail->found = b ? stretch_at(b, 0)->line : NULL;
    if (fact == FACT_TOTAL) {
        if (!a || !b || !plain->ended || !other->ended)
            return ANSWER_UNKNOWN;
        /* Faster code gives more timings in a set time, which takes many more runs to prove. */
        if (a->timed && a->count != b->count &&
            ABS(plain->seconds - other->seconds) < SAME_LIFETIME * plain->seconds)
            return ANSWER_UNKNOWN;
        return a->count == b->count && a->sum == b->sum ? ANSWER_SAME : ANSWER_DIFFERENT;
    }
    if (!a == !b)
        return ANSWER_SAME;
    return (a ? lacks(other, a, plain) : lacks(plain, b, other)) ? ANSWER_DIFFERENT
                                                                 : ANSWER_UNKNOWN;
}

/* The first line of the variant's whose pattern the default lacks, such as an exception's. */
static const char *first_new_line(const Transcript *plain, const Transcript *varied)
{
    const Series *first = NULL, *series;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, varied->series);
    while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&series))
        if (series->key >= KEY_FIRST_PATTERN && !series_find(plain, series->key) &&
            (!first || series->first_line < first->first_line))
            first = series;
    return first ? stretch_at(first, 0)->line : NULL;
}

static char *suspect_describe(const Suspect *suspect, const Transcript *plain,
                              const Transcript *varied)
{
    const char *expected = suspect->expected, *found = suspect->found;
    if (suspect->key == KEY_ENDING) {
        const char *line = first_new_line(plain, varied);
        g_autofree char *last = line ? g_strdup_printf(" after printing \"%s\"", line) : NULL;
        return g_strdup_printf("the program %s%s, where with the default code it %s",
                               found ? found : "ran on", last ? last : "",
                               expected ? expected : "ran on");
    }
    if (!found || !expected)
        return g_strdup_printf(found ? "the program printed \"%s\", which the default code does not"
                                     : "the program left out \"%s\"",
                               found ? found : expected);
    if (suspect->fact == FACT_TOTAL)
        return g_strdup_printf("the program's lines like \"%s\" are not those of the default code",
                               expected);
    return g_strdup_printf("the program printed \"%s\", where the default code gives \"%s\"", found,
                           expected);
}

static void suspect_clear(gpointer data)
{
    g_free((char *)((Suspect *)data)->difference.text);
}

static void differences_find(Differences *differences, const Transcript *varied,
                             const Series *series)
{
    for (Fact fact = 0; fact < FACT_COUNT; fact++) {
        Suspect suspect = {0};
        if (compare(differences->plain, varied, series->key, fact, &suspect) != ANSWER_DIFFERENT)
            continue;
        suspect.key = series->key;
        suspect.fact = fact;
        suspect.line = series->first_line;
        g_autofree char *text = suspect_describe(&suspect, differences->plain, varied);
        suspect.difference = (Difference){g_utf8_make_valid(text, -1),
                                          series->key == KEY_ENDING && varied->failed, .shown = 1};
        g_array_append_val(differences->suspects, suspect);
    }
}

/* The ending first and the order of lines last. */
static int suspect_rank(const Suspect *suspect)
{
    if (suspect->key < KEY_FIRST_PATTERN)
        return suspect->key == KEY_ENDING ? -1 : FACT_COUNT;
    return (int)suspect->fact;
}

static gint by_plainness(gconstpointer a, gconstpointer b)
{
    const Suspect *first = a, *second = b;
    int rank = suspect_rank(first) - suspect_rank(second);
    return rank ? rank : (first->line > second->line) - (first->line < second->line);
}

Differences *differences_new(Transcript *plain, const Transcript *varied)
{
    Differences *differences = g_new(Differences, 1);
    *differences = (Differences){plain, g_array_new(false, false, sizeof(Suspect))};
    g_array_set_clear_func(differences->suspects, suspect_clear);
    const Series *series;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, plain->series);
    while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&series))
        differences_find(differences, varied, series);
    g_hash_table_iter_init(&iterator, varied->series);
    while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&series))
        if (!series_find(plain, series->key))
            differences_find(differences, varied, series);
    return differences;
}

void differences_free(Differences *differences)
{
    if (!differences)
        return;
    transcript_free(differences->plain);
    g_array_unref(differences->suspects);
    g_free(differences);
}

/* Returns whether it is still a suspect. */
static bool suspect_weigh(Suspect *suspect, Answer answer, Witness witness)
{
    Difference *difference = &suspect->difference;
    if (witness == WITNESS_DEFAULT) {
        suspect->repeated += answer == ANSWER_SAME;
        return answer != ANSWER_DIFFERENT;
    }
    if (witness == WITNESS_SLOWED_VARIANT)
        return answer != ANSWER_SAME || difference->is_failure;
    difference->shown += answer == ANSWER_DIFFERENT;
    difference->missed += answer != ANSWER_DIFFERENT;
    return difference->shown > 1 || difference->missed < 2;
}

void differences_weigh(Differences *differences, const Transcript *transcript, Witness witness)
{
    for (guint i = differences->suspects->len; i-- > 0;) {
        Suspect *suspect = &g_array_index(differences->suspects, Suspect, i);
        Suspect detail = {.index = suspect->index};
        Answer answer =
            compare(differences->plain, transcript, suspect->key, suspect->fact, &detail);
        if (suspect_weigh(suspect, answer, witness))
            continue;
        differences->excused += witness == WITNESS_DEFAULT;
        g_array_remove_index_fast(differences->suspects, i);
    }
    g_array_sort(differences->suspects, by_plainness);
}

guint differences_count(const Differences *differences)
{
    return differences->suspects->len;
}

guint differences_excused(const Differences *differences)
{
    return differences->excused;
}

const Difference *differences_plainest(const Differences *differences)
{
    const Difference *erratic = NULL;
    for (guint i = 0; i < differences->suspects->len; i++) {
        const Suspect *suspect = &g_array_index(differences->suspects, Suspect, i);
        if (suspect->repeated == 0 || suspect->difference.shown < 2)
            continue;
        if (suspect->difference.missed == 0)
            return &suspect->difference;
        erratic = erratic ? erratic : &suspect->difference;
    }
    return erratic;
}
