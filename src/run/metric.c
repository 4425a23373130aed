#include "run/metric.h"

#include "host/error.h"
#include "run/number.h"
#include "run/unit.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define INVARIANT_ADVICE                                                                           \
    "Print numbers in the invariant culture, as DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 does, "    \
    "and without thousands separators"

/* Past this, a whole number is nearer to 1.100 read as 1100 than to it read as 1.1. */
static const double NEARER_TO_THOUSANDS = 32;

/* What the lines so far have shown of how their numbers are written. */
typedef struct {
    bool point, comma;     /* a number could only be read with that decimal mark */
    bool guessed;          /* one could be read with either, and was read with a point */
    bool lists, joined;    /* a comma beside the group ended a number; was part of one */
    double least_fraction; /* of the guessed numbers that have a point */
    double greatest_whole; /* of those that have none */
} Notation;

struct Metric {
    GRegex *regex, *escapes;
    Better better;
    Notation notation;
    double scale;
    /* Of the first line that was read. */
    Unit unit;
    char *lead, *example; /* the text before its number; the number with its unit */
};

/* One line, and where the pattern points in it. */
typedef struct {
    char *line;
    const char *match, *match_end, *group, *group_end;
} Place;

static void place_clear(Place *place)
{
    g_free(place->line);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

/* A number with its unit. In "1m 5.3s" and "00:01:05.3" the number is the last part. */
typedef struct {
    const char *start, *number, *number_end, *end;
    double earlier_s; /* what the other parts add up to */
    Unit unit;
} Quantity;

Metric *metric_new(const char *pattern, Better better, GError **error)
{
    g_autoptr(Metric) metric = g_new0(Metric, 1);
    g_autoptr(GError) wrong = NULL;
    g_autofree char *valid = g_utf8_make_valid(pattern, -1);
    if (!(metric->regex = g_regex_new(valid, G_REGEX_OPTIMIZE, 0, &wrong))) {
        error_set(error, JITSCOPE_ERROR_USAGE, "--metric is not a regular expression: %s",
                  wrong->message);
        return NULL;
    }
    if (g_regex_get_capture_count(metric->regex) == 0) {
        error_set(error, JITSCOPE_ERROR_USAGE,
                  "--metric needs parentheses around the number, as in 'time=([0-9.]+)'");
        return NULL;
    }
    /* ECMA-48's control sequences, command strings and choices of character set. */
    metric->escapes =
        g_regex_new("\\e(\\[[0-?]*[ -/]*[@-~]|\\][^\\a\\e]*(\\a|\\e\\\\)|[(-+].)", 0, 0, NULL);
    metric->better = better;
    metric->notation.least_fraction = INFINITY;
    return g_steal_pointer(&metric);
}

void metric_free(Metric *metric)
{
    if (!metric)
        return;
    g_clear_pointer(&metric->regex, g_regex_unref);
    g_clear_pointer(&metric->escapes, g_regex_unref);
    g_free(metric->lead);
    g_free(metric->example);
    g_free(metric);
}

const GRegex *metric_regex(const Metric *metric)
{
    return metric->regex;
}

const char *metric_pattern(const Metric *metric)
{
    return g_regex_get_pattern(metric->regex);
}

double metric_scale(const Metric *metric)
{
    return metric->scale;
}

void metric_set_scale(Metric *metric, double scale)
{
    metric->scale = scale;
}

static bool is_sixtieths(const char *text)
{
    return text[0] == ':' && strspn(text + 1, DIGITS) == 2 && text[1] < '6';
}

/* Takes in the next part of a duration, if one follows. Columns of times, as wrk prints them, have
 * fractions or wider gaps. */
static bool quantity_extend(Quantity *quantity, const char *limit)
{
    const char *next = quantity->end + (*quantity->end == ',');
    next += *next == ' ';
    bool whole = quantity->number + strspn(quantity->number, DIGITS) == quantity->number_end;
    if (!whole || !quantity->unit.time || quantity->unit.scale < 1 || !g_ascii_isdigit(*next))
        return false;
    Quantity part = {quantity->start, next, number_end(next, limit, next)};
    part.end = unit_read(part.number_end, &part.unit);
    if (!part.unit.time || part.unit.scale >= quantity->unit.scale)
        return false;
    part.earlier_s =
        quantity->earlier_s +
        number_value(quantity->number, quantity->number_end, '.') * quantity->unit.scale;
    *quantity = part;
    return true;
}

static Quantity quantity_at(const char *digit, const char *limit, const char *spaced_until)
{
    Quantity quantity = {digit, digit, number_end(digit, limit, spaced_until)};
    const char *minutes = quantity.number_end;
    if (is_sixtieths(minutes) && is_sixtieths(minutes + 3)) {
        /* A TimeSpan puts its days before a point. */
        const char *hours = digit + strspn(digit, DIGITS);
        double days = hours < minutes ? number_value(digit, hours, '.') : 0;
        hours = hours < minutes ? hours + 1 : digit;
        quantity.earlier_s = 60 * (60 * (24 * days + number_value(hours, minutes, '.')) +
                                   number_value(minutes + 1, minutes + 3, '.'));
        quantity.number = minutes + 4;
        quantity.end = quantity.number_end = number_end(quantity.number, strchr(digit, 0), digit);
        unit_read("s", &quantity.unit);
        return quantity;
    }
    quantity.end = unit_read(quantity.number_end, &quantity.unit);
    while (quantity_extend(&quantity, strchr(quantity.end, 0)))
        continue;
    return quantity;
}

/* Skips the first line's lead, whatever numbers it has this time. NULL if it is not there. */
static const char *lead_skip(const char *lead, const char *line)
{
    static const char varying[] = DIGITS " \t.,";
    while (*(lead += strspn(lead, varying))) {
        line += strspn(line, varying);
        if (*line++ != *lead++)
            return NULL;
    }
    return line + strspn(line, " \t");
}

/* 'took ([0-9.]+) ms' misses "took 1,100 ms" and "took 1.1 s", and so would keep only the quick
 * values. A line is the metric's if it would match with its number written as the first was. */
static bool place_find_near(const Metric *metric, Place *place)
{
    const char *digit = metric->lead ? lead_skip(metric->lead, place->line) : NULL;
    if (!digit || !g_ascii_isdigit(*digit))
        return false;
    Quantity quantity = quantity_at(digit, strchr(digit, 0), strchr(digit, 0));
    if (!(quantity.unit.known && metric->unit.known) &&
        !g_str_equal(quantity.unit.kind, metric->unit.kind))
        return false;
    g_autofree char *rewritten = g_strdup_printf("%.*s%s%s", (int)(digit - place->line),
                                                 place->line, metric->example, quantity.end);
    place->match = place->group = digit;
    place->match_end = place->group_end = quantity.number_end;
    return g_regex_match(metric->regex, rewritten, 0, NULL);
}

static bool place_find(const Metric *metric, const char *line, Place *place)
{
    place->line = g_utf8_make_valid(line, -1);
    if (strchr(line, '\033')) {
        g_autofree char *coloured = place->line;
        place->line = g_regex_replace_literal(metric->escapes, coloured, -1, 0, "", 0, NULL);
    }
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(metric->regex, place->line, 0, &match))
        return place_find_near(metric, place);
    int from = 0, to = 0;
    g_match_info_fetch_pos(match, 0, &from, &to);
    place->match = place->line + from;
    place->match_end = place->line + to;
    if (!g_match_info_fetch_pos(match, 1, &from, &to) || from < 0)
        from = to = 0;
    place->group = place->line + from;
    place->group_end = place->line + to;
    return true;
}

/* Whether the pattern itself matches this character beside the group, and not by a wildcard. */
static bool place_needs(const Place *place, const Metric *metric, const char *mark)
{
    if (mark < place->match || mark >= place->match_end)
        return false;
    g_autofree char *changed = g_strdup(place->line);
    changed[mark - place->line] = 'x';
    g_autoptr(GMatchInfo) match = NULL;
    int from = 0, to = 0;
    return !g_regex_match(metric->regex, changed, 0, &match) ||
           !g_match_info_fetch_pos(match, 1, &from, &to) || from != place->group - place->line ||
           to != place->group_end - place->line;
}

/* Whether a character beside the group stands between two numbers, and not inside one. */
static bool place_is_cut_at(const Place *place, const Metric *metric, const char *mark)
{
    return (*mark == ',' && metric->notation.lists) ||
           (*mark && strchr(",_'", *mark) && place_needs(place, metric, mark));
}

/* The quantity that holds the group's first digit, among those from `from` to `limit`. */
static Quantity quantity_find(const Place *place, const char *from, const char *limit)
{
    const char *anchor = place->group + strcspn(place->group, DIGITS);
    Quantity quantity = {.end = from};
    while (quantity.end <= anchor) {
        const char *digit = quantity.end + strcspn(quantity.end, DIGITS);
        quantity = quantity_at(digit, limit, digit >= place->group ? place->group_end : digit);
    }
    const char *before = quantity.start - 1;
    if (quantity.start == quantity.number && before >= place->line && *before == '.' &&
        (before == place->line || strchr(" \t=:(", before[-1])))
        quantity.start = quantity.number = before;
    return quantity;
}

static bool quantity_is_negative(const Quantity *quantity, const Place *place)
{
    const char *sign = quantity->start - 1;
    return quantity->start > place->line && *sign == '-' &&
           (sign >= place->group || sign == place->line || strchr(" \t=:(", sign[-1]));
}

/* Whether the digits on both sides of `mark` may be one number, as in "1 100" and "1:05". */
static bool may_join(const Place *place, const Metric *metric, const char *mark)
{
    const char *start = mark;
    while (start > place->line && g_ascii_isdigit(start[-1]))
        start--;
    if (start == mark || mark - start > 3 ||
        (start > place->line && (g_ascii_isalpha(start[-1]) || strchr(".,_#/:", start[-1]))))
        return false;
    return (is_sixtieths(mark) || (*mark == ' ' && strspn(mark + 1, DIGITS) == 3)) &&
           !place_needs(place, metric, mark);
}

/* Each of the next three returns why the line is refused, or NULL. */

static const char *quantity_delimit(const Metric *metric, const Place *place, Notation *notation,
                                    Quantity *quantity)
{
    const char *group = place->group, *group_end = place->group_end;
    bool cut_before = group > place->line && place_is_cut_at(place, metric, group - 1);
    bool cut_after = place_is_cut_at(place, metric, group_end);
    *quantity = quantity_find(place, cut_before ? group : place->line,
                              cut_after ? group_end : strchr(group, 0));
    const char *start = quantity->number, *end = quantity->number_end;
    const char *before =
        start < group ? memrchr(start, ',', (size_t)(MIN(group, end) - start)) : NULL;
    const char *after = end > group_end && group_end >= start
                            ? memchr(group_end, ',', (size_t)(end - group_end))
                            : NULL;
    if ((before || after) && isnan(number_value(start, end, '.')) &&
        isnan(number_value(start, end, ','))) {
        notation->lists = true;
        *quantity = quantity_find(place, before ? before + 1 : start, after ? after : end);
    } else if (before || after) {
        notation->joined = true;
    }
    if (notation->joined && (notation->lists || (before && !quantity->unit.known)))
        return "the comma may be part of the number, or stand between two. Put it inside the "
               "group's class, as in ([0-9.,]+), or else beside the group";
    if ((quantity->start > place->line && may_join(place, metric, quantity->start - 1)) ||
        may_join(place, metric, quantity->number_end))
        return "the digits beside the number may be part of it. Let the pattern match what stands "
               "between, inside the group if it sets thousands apart and else beside it";
    return NULL;
}

static const char *quantity_value(const Metric *metric, const Quantity *quantity,
                                  Notation *notation, double *value)
{
    const char *start = quantity->number, *end = quantity->number_end;
    double point = number_value(start, end, '.'), comma = number_value(start, end, ',');
    bool either = !isnan(point) && !isnan(comma), ambiguous = either && point != comma;
    notation->point |= !either && !isnan(point);
    notation->comma |= !either && !isnan(comma);
    notation->guessed |= ambiguous && !notation->point && !notation->comma;
    *value = isnan(point) || (ambiguous && notation->comma) ? comma : point;
    if (notation->comma && (notation->guessed || (ambiguous && notation->point)))
        return "some lines have a decimal comma, so a number such as 1,100 or 1.100 may mean "
               "either of two things. " INVARIANT_ADVICE;

    if (!metric->lead || quantity->unit.scale == metric->unit.scale) {
        if (!memchr(start, '.', (size_t)(end - start)))
            notation->greatest_whole = fmax(notation->greatest_whole, *value);
        else if (ambiguous)
            notation->least_fraction = fmin(notation->least_fraction, *value);
    }
    if (notation->guessed && !notation->point &&
        notation->greatest_whole > NEARER_TO_THOUSANDS * notation->least_fraction)
        return "some numbers are whole and others are like 1.100, where the point may set "
               "thousands apart. " INVARIANT_ADVICE;
    return NULL;
}

/* A word that we do not know may be a unit all the same, unless the pattern itself names it. */
static const char *unit_check(const Metric *metric, const Unit *unit)
{
    const Unit *first = &metric->unit;
    if (!metric->lead || g_str_equal(unit->kind, first->kind))
        return NULL;
    if (unit->known || first->known)
        return "its unit does not convert to the first line's. Print one unit throughout, or "
               "narrow the pattern to one kind of line";
    if (!*unit->kind || !*first->kind ||
        (strstr(metric_pattern(metric), unit->kind) && strstr(metric_pattern(metric), first->kind)))
        return NULL;
    return "the word after its number is not the first line's, and may be another unit. If it is "
           "none, name each such word in the pattern, as in 't=([0-9.]+) (?:cold|warm)'";
}

static void metric_learn(Metric *metric, const Place *place, const Quantity *quantity)
{
    if (metric->lead && (*metric->unit.kind || !*quantity->unit.kind))
        return;
    g_free(metric->lead);
    g_free(metric->example);
    metric->lead = g_strndup(place->line, (gsize)(quantity->start - place->line));
    metric->example = g_strndup(quantity->start, (gsize)(quantity->end - quantity->start));
    metric->unit = quantity->unit;
    if (metric->scale == 0)
        metric->scale = quantity->unit.scale;
}

static LineKind line_is_empty(const Place *place, GError **error)
{
    error_set(error, JITSCOPE_ERROR_FAILED,
              "the first group of --metric must be a number above 0, and is not in this line: "
              "%.200s",
              place->line);
    return LINE_EMPTY;
}

LineKind metric_read(Metric *metric, const char *line, double *cost, GError **error)
{
    g_auto(Place) place = {0};
    if (!place_find(metric, line, &place))
        return LINE_OTHER;
    if (place.group + strcspn(place.group, DIGITS) >= place.group_end)
        return line_is_empty(&place, error);

    Notation notation = metric->notation;
    Quantity quantity;
    double value = NAN;
    const char *refusal = quantity_delimit(metric, &place, &notation, &quantity);
    if (!quantity.unit.known && quantity.unit.scale == 1)
        unit_read_label(place.line, quantity.start, &quantity.unit);
    refusal = refusal ? refusal : quantity_value(metric, &quantity, &notation, &value);
    refusal = refusal ? refusal : unit_check(metric, &quantity.unit);
    if (refusal) {
        g_autofree char *first =
            metric->lead ? g_strdup_printf("\nThe first line had: %.60s", metric->example) : NULL;
        error_set(error, JITSCOPE_ERROR_FAILED, "--metric cannot read this line: %.200s%s\nHere %s",
                  place.line, first ? first : "", refusal);
        return LINE_REFUSED;
    }
    if (!metric->lead && metric->better == BETTER_UNSTATED &&
        unit_suggests_rate(place.line, quantity.start, &quantity.unit)) {
        error_set(error, JITSCOPE_ERROR_USAGE,
                  "--metric looks like a rate, so give --higher-is-better or --lower-is-better. "
                  "The line is: %.200s",
                  place.line);
        return LINE_REFUSED;
    }

    double scale = metric->scale ? metric->scale : quantity.unit.scale;
    value = value * (quantity.unit.scale / scale) + quantity.earlier_s / scale;
    if (!isnormal(value) || !isnormal(1 / value) || quantity_is_negative(&quantity, &place))
        return line_is_empty(&place, error);
    metric->notation = notation;
    metric_learn(metric, &place, &quantity);
    *cost = metric->better == BETTER_HIGHER ? 1 / value : value;
    return LINE_VALUE;
}
