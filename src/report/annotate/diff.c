/* Hunks of changed instructions with a little context, each run under its source line. */
#include "report/annotate/diff.h"

#include "report/annotate/labels.h"
#include "report/format/json.h"
#include "report/format/text.h"

enum {
    CONTEXT_STEPS = 3
};

static const struct {
    const char *name;
    char mark;
    TextStyle style;
} KINDS[DIFF_KIND_COUNT] = {
    [DIFF_SAME] = {"same", ' ', TEXT_PLAIN},
    [DIFF_RENAMED] = {"renamed", '~', TEXT_PLAIN},
    [DIFF_REMOVED] = {"removed", '-', TEXT_HOT},
    [DIFF_ADDED] = {"added", '+', TEXT_GOOD},
};

#define diff_step(diff, i) (&g_array_index((diff)->steps, DiffStep, i))

static void print_inlinees_only_in(FILE *out, const Listing *listing, const Listing *other,
                                   const char *label)
{
    g_autoptr(GPtrArray) names = listing_inlinee_names(listing);
    g_autoptr(GPtrArray) others = listing_inlinee_names(other);
    for (guint i = 0; i < names->len; i++)
        if (!g_ptr_array_find_with_equal_func(others, names->pdata[i], g_str_equal, NULL))
            text_print(out, TEXT_PLAIN, "Only %s inlines %s\n", label, (char *)names->pdata[i]);
}

static void print_heading(FILE *out, const ListingDiff *diff, const char *before, const char *after)
{
    text_print(out, TEXT_BOLD, "--- %s, %s: %u bytes, %u instructions\n", diff->before->method,
               before, diff->before->code_size, diff->before->instructions->len);
    text_print(out, TEXT_BOLD, "+++ %s, %s: %u bytes, %u instructions\n", diff->after->method,
               after, diff->after->code_size, diff->after->instructions->len);
    if (diff->counts[DIFF_SAME] == diff->steps->len)
        text_print(out, TEXT_PLAIN, "The instructions are the same.\n");
    else
        text_print(out, TEXT_PLAIN, "%u removed (-), %u added (+), %u with other registers (~)\n",
                   diff->counts[DIFF_REMOVED], diff->counts[DIFF_ADDED],
                   diff->counts[DIFF_RENAMED]);
    print_inlinees_only_in(out, diff->before, diff->after, before);
    print_inlinees_only_in(out, diff->after, diff->before, after);
}

/* Renamed registers make a hunk only when nothing else differs. */
static bool *shown_steps(const ListingDiff *diff)
{
    bool only_renamed = diff->counts[DIFF_REMOVED] + diff->counts[DIFF_ADDED] == 0;
    int count = (int)diff->steps->len;
    bool *shown = g_new0(bool, count);
    for (int i = 0; i < count; i++) {
        DiffKind kind = diff_step(diff, i)->kind;
        if (kind == DIFF_SAME || (kind == DIFF_RENAMED && !only_renamed))
            continue;
        for (int near = MAX(i - CONTEXT_STEPS, 0); near <= MIN(i + CONTEXT_STEPS, count - 1);
             near++)
            shown[near] = true;
    }
    return shown;
}

static char *source_text(const Listing *listing, const ListingInstruction *instruction)
{
    if (instruction->line == LISTING_NONE)
        return NULL;
    const ListingLine *line = listing_source_line(listing, instruction->line);
    line = line ? line : listing_line(listing, instruction->line);
    g_autofree char *position = label_position(line), *statement = label_statement(line);
    g_autofree char *text = g_strdup_printf("%s  %s", position, statement);
    return g_strchomp(text_safe(text));
}

static char *offset_text(const Listing *listing, int index)
{
    return index == LISTING_NONE
               ? g_strdup("")
               : g_strdup_printf("%x", listing_instruction(listing, index)->offset);
}

/* *source is the line that was printed last. */
static void print_step(FILE *out, const ListingDiff *diff, const DiffStep *step, char **source)
{
    const Listing *listing = step->kind == DIFF_REMOVED ? diff->before : diff->after;
    const ListingInstruction *instruction =
        listing_instruction(listing, step->kind == DIFF_REMOVED ? step->before : step->after);
    g_autofree char *line = source_text(listing, instruction);
    if (line && g_strcmp0(line, *source) != 0) {
        text_print(out, TEXT_SOURCE, "  %s\n", line);
        g_free(*source);
        *source = g_steal_pointer(&line);
    }
    g_autofree char *before = offset_text(diff->before, step->before);
    g_autofree char *after = offset_text(diff->after, step->after);
    g_autofree char *label = label_instruction(instruction), *text = text_safe(label);
    text_print(out, KINDS[step->kind].style, "%c %5s %5s  %s\n", KINDS[step->kind].mark, before,
               after, text);
}

void diff_print(FILE *out, const ListingDiff *diff, const char *before_label,
                const char *after_label)
{
    print_heading(out, diff, before_label, after_label);
    g_autofree bool *shown = shown_steps(diff);
    g_autofree char *source = NULL;
    for (guint i = 0; i < diff->steps->len; i++) {
        if (shown[i] && (i == 0 || !shown[i - 1])) {
            text_print(out, TEXT_DIM, "@@\n");
            g_clear_pointer(&source, g_free);
        }
        if (shown[i])
            print_step(out, diff, diff_step(diff, i), &source);
    }
}

static json_t *side_json(const Listing *listing)
{
    g_autoptr(GPtrArray) inlinees = listing_inlinee_names(listing);
    return json_pack("{sI so}", "code_size", (json_int_t)listing->code_size, "inlinees",
                     json_texts(inlinees));
}

static json_t *instruction_json(const Listing *listing, int index)
{
    if (index == LISTING_NONE)
        return json_null();
    const ListingInstruction *instruction = listing_instruction(listing, index);
    const ListingLine *line = listing_source_line(listing, instruction->line);
    g_autofree char *statement = line && line->text ? label_statement(line) : NULL;
    return json_pack(
        "{sI so so sb so so so}", "offset", (json_int_t)instruction->offset, "text",
        json_text(instruction->text), "target", json_text(instruction->target), "target_inferred",
        instruction->inferred, "file", json_text(line ? line->file : NULL), "line",
        line ? json_integer(line->number) : json_null(), "source", json_text(statement));
}

json_t *diff_json(const ListingDiff *diff)
{
    json_t *steps = json_array();
    for (guint i = 0; i < diff->steps->len; i++) {
        const DiffStep *step = diff_step(diff, i);
        json_array_append_new(steps,
                              json_pack("{ss so so}", "kind", KINDS[step->kind].name, "before",
                                        instruction_json(diff->before, step->before), "after",
                                        instruction_json(diff->after, step->after)));
    }
    json_t *document =
        json_pack("{so so}", "before", side_json(diff->before), "after", side_json(diff->after));
    for (DiffKind kind = DIFF_RENAMED; kind < DIFF_KIND_COUNT; kind++)
        json_object_set_new(document, KINDS[kind].name, json_integer(diff->counts[kind]));
    json_object_set_new(document, "steps", steps);
    return document;
}
