#include "report/explain/explain.h"

#include <inttypes.h>
#include <string.h>

#include "explain/wording.h"
#include "report/format/text.h"

enum {
    INDENT = 7,
    WIDTH = 100,
    MOST_PARTS = 3,
};

static const double LEAST_PART = 0.005, LEAST_OF_FINDING = 0.08;

static int share_digits(double share)
{
    return share < 0.095 ? 1 : 0;
}

char *finding_describe(const Finding *finding)
{
    GString *text = g_string_new(finding->text);
    g_autofree char *through = finding->through ? name_as_written(finding->through) : NULL;
    if (through && !strstr(finding->text, through))
        g_string_append_printf(text, " This happens inside %s.", through);
    guint count = 0;
    while (count < MIN(finding->parts->len, MOST_PARTS) &&
           g_array_index(finding->parts, FindingPart, count).share >=
               MAX(LEAST_PART, LEAST_OF_FINDING * finding->share))
        count++;
    for (guint i = 0; count > 1 && i < count; i++) {
        const FindingPart *part = &g_array_index(finding->parts, FindingPart, i);
        g_string_append_printf(text, "%s%.*f%% %s%s", i ? ", " : " (", share_digits(part->share),
                               100 * part->share, part->name, i + 1 == count ? ")" : "");
    }
    return g_string_free(text, false);
}

static void paragraph_print(FILE *out, TextStyle style, const char *lead, const char *text)
{
    g_autofree char *whole = g_strconcat(lead, text, NULL);
    g_auto(GStrv) lines = text_wrap(whole, WIDTH - INDENT);
    for (char **line = lines; *line; line++)
        text_print(out, style, "%*s%s\n", INDENT, "", *line);
}

static void share_print(FILE *out, TextStyle style, double share)
{
    text_print(out, style, "%*.*f%%  ", INDENT - 3, share_digits(share), 100 * share);
}

static void heading_print(FILE *out, const Finding *finding)
{
    g_autofree char *method = finding->method ? name_as_written(finding->method->name) : NULL;
    g_autofree char *file = finding->file ? g_path_get_basename(finding->file) : NULL;
    g_autofree char *place = file     ? g_strdup_printf("%s:%u", file, finding->line)
                             : method ? g_strdup(method)
                                      : g_strdup("The whole program");
    g_autofree char *safe = text_safe(place);
    share_print(out, TEXT_HOT, finding->share);
    text_print(out, TEXT_BOLD, "%s", safe);
    if (file) {
        g_autofree char *source = g_strdup(finding->source ? finding->source : method);
        source[strcspn(source, "\n")] = '\0';
        g_autofree char *fitted =
            text_fit(source, MAX(WIDTH - INDENT - 2 - (int)g_utf8_strlen(safe, -1), WIDTH / 2));
        text_print(out, TEXT_SOURCE, "  %s", fitted);
    } else if (method && !finding->own) {
        text_print(out, TEXT_DIM, "  (not under your code)");
    }
    fputc('\n', out);
}

static void finding_print(FILE *out, const Finding *finding)
{
    g_autofree char *text = finding_describe(finding);
    heading_print(out, finding);
    paragraph_print(out, TEXT_PLAIN, finding->certainty == CERTAINTY_LIKELY ? "Likely: " : "",
                    text);
    if (finding->evidence)
        paragraph_print(out, TEXT_DIM, "", finding->evidence);
    paragraph_print(out, TEXT_GOOD, "Try: ", finding->remedy);
    if (finding->proof.verdict != PROOF_UNASKED)
        paragraph_print(out, finding->proof.verdict == PROOF_FASTER ? TEXT_BOLD : TEXT_DIM,
                        finding->proof.verdict == PROOF_UNTRIED ? "Not measured: " : "Measured: ",
                        finding->proof.text);
    fputc('\n', out);
}

static void hot_methods_print(FILE *out, const Explanation *explanation)
{
    if (explanation->hot_methods->len > 0)
        fputs("Where the time goes, with what each method calls outside your code:\n", out);
    for (guint i = 0; i < explanation->hot_methods->len; i++) {
        const HotSpot *hot = &g_array_index(explanation->hot_methods, HotSpot, i);
        g_autofree char *name = hot->is_method
                                    ? name_as_written(hot->name)
                                    : g_strconcat(hot->name, ", not under your code", NULL);
        g_autofree char *fitted = text_fit(name, WIDTH - INDENT);
        share_print(out, TEXT_PLAIN, hot->share);
        text_print(out, TEXT_PLAIN, "%s\n", fitted);
    }
}

char *explanation_conclude(const Explanation *explanation, bool all)
{
    double share;
    guint count = explanation_count(explanation, all, &share);
    g_autofree char *focus = explanation->focus ? name_as_written(explanation->focus->name) : NULL;
    g_autofree char *scope = g_strconcat(focus ? " under " : "", focus, NULL);
    if (count == 0)
        return g_strdup_printf("Nothing to report%s, from %" PRIu64 " samples of %s.", scope,
                               explanation->samples, explanation->event);
    return g_strdup_printf("%u finding%s%s explain%s %.0f%% of the time, from %" PRIu64
                           " samples of %s.",
                           count, count == 1 ? "" : "s", scope, count == 1 ? "s" : "", 100 * share,
                           explanation->samples, explanation->event);
}

void explanation_print(FILE *out, const Explanation *explanation, bool all)
{
    double share, all_share;
    guint count = explanation_count(explanation, all, &share);
    guint hidden = explanation_count(explanation, true, &all_share) - count;
    for (guint i = 0; i < explanation->findings->len; i++)
        if (all || explanation_finding(explanation, i)->matters)
            finding_print(out, explanation_finding(explanation, i));

    g_autofree char *conclusion = explanation_conclude(explanation, all);
    text_print(out, TEXT_BOLD, "%s", conclusion);
    if (hidden)
        fprintf(out, " --all adds %u smaller finding%s, with %.*f%%.", hidden,
                hidden == 1 ? "" : "s", share_digits(all_share - share), 100 * (all_share - share));
    fputc('\n', out);
    if (share < 0.5)
        hot_methods_print(out, explanation);
    text_print_doubts(out, TEXT_WARNING, "Note: ", explanation->doubts);
}
