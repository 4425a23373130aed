#include "patch/csharp/usings.h"

#include <string.h>

#define NAMESPACE "System.Runtime.CompilerServices"

/* The names in that namespace which other libraries use too. */
#define CONTESTED                                                                                  \
    "CallSite Closure Dependency DependencyAttribute Discardable Dynamic Extension IndexerName "   \
    "InlineArray IStrongBox ITuple LoadHint RequiredMember RuleCache RuntimeFeature "              \
    "RuntimeHelpers RuntimeOps SpecialName StrongBox TaskAwaiter Unsafe"

/* The directive's ";" if the token begins one. A `using` statement has a bracket or two words. */
static int directive_end(const CsSource *source, int first)
{
    if (cs_is(source, first, "extern") && cs_is(source, first + 1, "alias"))
        return first + 3;
    int at = first + cs_is(source, first, "global");
    if (!cs_is(source, at++, "using") || cs_is(source, at, "("))
        return NO_TOKEN;
    while (cs_is(source, at, "static unsafe"))
        at++;
    bool plain = !cs_is(source, first + 1, "static") && first + 1 == at;
    while (cs_token(source, at).is_word && cs_is(source, at + 1, ". ::"))
        at += 2;
    if (plain && !cs_is(source, at + 1, "; ="))
        return NO_TOKEN;
    while (at < cs_count(source) && !cs_is(source, at, ";"))
        at++;
    return at < cs_count(source) ? at : NO_TOKEN;
}

/* What follows `using`, without blanks. */
static char *directive_name(const CsSource *source, int first, int end)
{
    GString *name = g_string_new(NULL);
    int at = first + 1 + cs_is(source, first, "global");
    for (at += cs_is(source, at, "global") ? 2 : 0; at < end; at++) {
        CsToken token = cs_token(source, at);
        g_string_append_len(name, source->text + token.start, token.end - token.start);
    }
    return g_string_free(name, false);
}

static bool is_in_force(const CsSource *source, int directive, int place)
{
    int around = cs_token(source, directive).around;
    return cs_accompanies(source, directive, place) &&
           (around == NO_TOKEN || cs_token(source, around).partner > place);
}

typedef struct {
    bool present, doubtful; /* the `using` is there; or is there under an #if */
    int after,
        before; /* a directive's last or first token, beside which it would go; or NO_TOKEN */
} Survey;

static void survey_note(Survey *survey, const CsSource *source, int first, int end, int place)
{
    g_autofree char *name = directive_name(source, first, end);
    bool in_force = is_in_force(source, first, place);
    bool must_lead = !cs_is(source, first, "using");
    if (g_str_equal(name, NAMESPACE)) {
        survey->present |= in_force;
        survey->doubtful = true;
    } else if (!in_force) {
        survey->doubtful |= must_lead;
    } else if (must_lead || (g_str_has_prefix(name, "System") && strcmp(name, NAMESPACE) < 0)) {
        survey->after = end;
    } else if (survey->before == NO_TOKEN) {
        survey->before = first;
    }
}

/* Directives lead the file, and each namespace. */
static Survey survey_take(const CsSource *source, int place)
{
    Survey survey = {.after = NO_TOKEN, .before = NO_TOKEN};
    for (int at = 0, end; at < place; at++) {
        if ((end = directive_end(source, at)) != NO_TOKEN) {
            survey_note(&survey, source, at, end, place);
            at = end;
        }
    }
    return survey;
}

/* The names that are wanted count too, where they are something else than the attribute's. */
static bool has_contested_name(const CsSource *source)
{
    for (int at = 0; at < cs_count(source); at++)
        if (!cs_is(source, at - 1, ".") &&
            (cs_is(source, at, CONTESTED) || (cs_is(source, at, "MethodImpl MethodImplOptions") &&
                                              !cs_is(source, at + 1, "( ] ."))))
            return true;
    return false;
}

/* A comment right above the first declaration is about that. Others may be a licence. */
static guint top_of_code(const CsSource *source, const Edits *edits)
{
    guint start = edits_line_start(edits, cs_token(source, 0).start);
    while (!cs_is(source, 0, "namespace") && memchr(source->text, '\n', start)) {
        guint above = edits_line_start(edits, start - 1);
        g_autofree char *line = g_strstrip(g_strndup(source->text + above, start - above));
        if (!g_str_has_prefix(line, "//") || strstr(line, "*/"))
            break;
        start = above;
    }
    return start;
}

static bool line_ends_plainly(const Edits *edits, guint offset)
{
    g_autofree char *rest =
        g_strstrip(g_strndup(edits->text + offset, edits_line_end(edits, offset) - offset));
    return !*rest || g_str_has_prefix(rest, "//");
}

/* Only whole lines are added, and only where that is plainly safe. */
static bool using_add(const CsSource *source, Survey survey, int place, Edits *edits)
{
    int neighbour = survey.after != NO_TOKEN ? survey.after : MAX(survey.before, 0);
    int first = neighbour;
    while (survey.after != NO_TOKEN && first > 0 && !cs_is(source, first - 1, "; {"))
        first--;
    g_autofree char *indent = edits_indent(edits, cs_token(source, first).start);
    CsToken token = cs_token(source, neighbour);
    if (!indent || !cs_accompanies(source, neighbour, place) ||
        (survey.after != NO_TOKEN && !line_ends_plainly(edits, token.end)))
        return false;
    bool alone = survey.after == NO_TOKEN && survey.before == NO_TOKEN;
    guint offset = alone                      ? top_of_code(source, edits)
                   : survey.after != NO_TOKEN ? edits_line_end(edits, token.end)
                                              : edits_line_start(edits, token.start);
    edits_replace(edits, offset, offset, "%susing " NAMESPACE ";\n%s", indent, alone ? "\n" : "");
    return true;
}

const char *usings_provide(const CsSource *source, int place, Edits *edits)
{
    Survey survey = survey_take(source, place);
    bool usable = survey.present || (!survey.doubtful && !has_contested_name(source) &&
                                     using_add(source, survey, place, edits));
    return usable ? "" : "global::" NAMESPACE ".";
}
