#include "patch/csharp/attribute.h"

#include "patch/csharp/usings.h"
#include "symbols/assembly.h"

#define UNDER_CONDITION "its declaration depends on an #if"

static const struct {
    const char *name;
    guint bit;
} OPTIONS[] = {
    {"NoInlining", IMPLEMENTATION_NO_INLINING},
    {"AggressiveInlining", IMPLEMENTATION_AGGRESSIVE_INLINING},
    {"AggressiveOptimization", IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION},
    {"NoOptimization", IMPLEMENTATION_NO_OPTIMIZATION},
    {"Synchronized", IMPLEMENTATION_SYNCHRONIZED},
    {"PreserveSig", IMPLEMENTATION_PRESERVE_SIGNATURE},
};

/* Tokens from `first` up to `end`. */
typedef struct {
    int first, end;
} Span;

typedef struct {
    int list;      /* its "[" */
    Span whole;    /* without the brackets or a comma */
    int open;      /* its "(", or NO_TOKEN */
    Span argument; /* the options; empty if it has none */
} Attribute;

typedef struct {
    const CsSource *source;
    const Declaration *declaration;
    Edits *edits;
} Editor;

char *options_spell(guint options, const char *qualifier)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
        if (options & OPTIONS[i].bit)
            g_string_append_printf(text, "%s%sMethodImplOptions.%s", text->len ? " | " : "",
                                   qualifier, OPTIONS[i].name);
    return g_string_free(text, false);
}

/* The part of a list that begins at `first`. */
static Span item_at(const CsSource *source, int first, int end, const char *separator)
{
    Span item = {first, first};
    while (item.end < end && !cs_is(source, item.end, separator))
        item.end = cs_next(source, item.end);
    return item;
}

/* 0 unless the term is the plain name of an option. */
static guint term_option(const CsSource *source, Span term)
{
    for (int at = term.first; at < term.end; at++)
        if (!cs_token(source, at).is_word && !cs_is(source, at, ". ::"))
            return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
        if (cs_is(source, term.end - 1, OPTIONS[i].name))
            return OPTIONS[i].bit;
    return 0;
}

/* Whether the argument is just the names of these options. */
static bool argument_names(const CsSource *source, Span argument, guint options)
{
    guint named = 0;
    for (int at = argument.first; at < argument.end;) {
        Span term = item_at(source, at, argument.end, "|");
        if (!term_option(source, term))
            return false;
        named |= term_option(source, term);
        at = term.end + 1;
    }
    return named == options;
}

static bool attribute_read(const CsSource *source, int list, Span item, Attribute *attribute)
{
    int open = cs_is(source, item.end - 1, ")") ? cs_token(source, item.end - 1).partner : NO_TOKEN;
    *attribute = (Attribute){list, item, open};
    if (open != NO_TOKEN && !cs_is(source, open + 2, "="))
        attribute->argument =
            item_at(source, open + (cs_is(source, open + 2, ":") ? 3 : 1), item.end - 1, ",");
    return cs_is(source, (open != NO_TOKEN ? open : item.end) - 1,
                 "MethodImpl MethodImplAttribute");
}

/* There can be one in each branch of an #if. */
static GArray *attributes_find(const CsSource *source, const Declaration *declaration)
{
    GArray *found = g_array_new(false, false, sizeof(Attribute));
    for (int list = declaration->start; list < declaration->head; list = cs_next(source, list)) {
        int end = cs_next(source, list) - 1;
        for (int at = list + (cs_is(source, list + 2, ":") ? 3 : 1); at < end;) {
            Span item = item_at(source, at, end, ",");
            Attribute attribute;
            if (attribute_read(source, list, item, &attribute))
                g_array_append_val(found, attribute);
            at = item.end + 1;
        }
    }
    return found;
}

static guint start_of(const Editor *editor, int token)
{
    return cs_token(editor->source, token).start;
}

static guint end_of(const Editor *editor, int token)
{
    return cs_token(editor->source, token).end;
}

static void insert(const Editor *editor, guint offset, const char *before, const char *text,
                   const char *after)
{
    edits_replace(editor->edits, offset, offset, "%s%s%s", before, text, after);
}

static void replace(const Editor *editor, Span span, const char *text)
{
    edits_replace(editor->edits, start_of(editor, span.first), end_of(editor, span.end - 1), "%s",
                  text);
}

/* With the separator that follows it, or else the one before it. */
static void item_remove(const Editor *editor, Span item, bool is_last)
{
    edits_replace(
        editor->edits, is_last ? end_of(editor, item.first - 2) : start_of(editor, item.first),
        is_last ? end_of(editor, item.end - 1) : start_of(editor, item.end + 1), "%s", "");
}

static void attribute_remove(const Editor *editor, const Attribute *attribute)
{
    const CsSource *source = editor->source;
    int close = cs_token(source, attribute->list).partner;
    bool is_last = attribute->whole.end + 1 >= close;
    if (!is_last || cs_is(source, attribute->whole.first - 1, ",")) {
        item_remove(editor, attribute->whole, is_last);
        return;
    }
    guint start = start_of(editor, attribute->list), end = end_of(editor, close);
    guint line_end = edits_line_end(editor->edits, end);
    while (end < line_end && g_ascii_isspace(source->text[end]))
        end++;
    g_autofree char *indent = edits_indent(editor->edits, start);
    if (end == line_end && indent)
        start = edits_line_start(editor->edits, start);
    else if (end == line_end)
        end = end_of(editor, close);
    edits_replace(editor->edits, start, end, "%s", "");
}

static char *options_text(const Editor *editor, guint options)
{
    return options_spell(options,
                         usings_provide(editor->source, editor->declaration->head, editor->edits));
}

/* A new term is qualified as the first one is, if that is at all. */
static char *term_text(const Editor *editor, Span argument, guint option)
{
    Span first = item_at(editor->source, argument.first, argument.end, "|");
    if (!cs_is(editor->source, first.end - 3, "MethodImplOptions") || first.end - 3 < first.first)
        return options_text(editor, option);
    guint start = start_of(editor, first.first);
    g_autofree char *qualifier =
        g_strndup(editor->source->text + start, start_of(editor, first.end - 3) - start);
    return options_spell(option, qualifier);
}

/* One option comes, or goes, or takes the place of another. */
static void terms_change(const Editor *editor, Span argument, guint compiled, guint wanted)
{
    g_autofree char *added =
        wanted & ~compiled ? term_text(editor, argument, wanted & ~compiled) : NULL;
    for (int at = argument.first; at < argument.end;) {
        Span term = item_at(editor->source, at, argument.end, "|");
        if (term_option(editor->source, term) & ~wanted) {
            if (added)
                replace(editor, term, added);
            else
                item_remove(editor, term, term.end == argument.end);
            return;
        }
        at = term.end + 1;
    }
    insert(editor, end_of(editor, argument.end - 1), " | ", added, "");
}

static void attribute_edit(const Editor *editor, const Attribute *attribute, guint compiled,
                           guint wanted)
{
    Span argument = attribute->argument;
    bool has_argument = argument.end > argument.first;
    if (wanted == 0) {
        attribute_remove(editor, attribute);
    } else if (has_argument && argument_names(editor->source, argument, compiled)) {
        terms_change(editor, argument, compiled, wanted);
    } else {
        g_autofree char *text = options_text(editor, wanted);
        if (has_argument)
            replace(editor, argument, text);
        else if (attribute->open == NO_TOKEN)
            insert(editor, end_of(editor, attribute->whole.end - 1), "(", text, ")");
        else
            insert(editor, end_of(editor, attribute->open), "", text,
                   cs_is(editor->source, attribute->open + 1, ")") ? "" : ", ");
    }
}

/* It goes on a line of its own where the declaration begins one. */
static guint attribute_add(const Editor *editor, guint wanted)
{
    const Declaration *declaration = editor->declaration;
    const char *qualifier = usings_provide(editor->source, declaration->head, editor->edits);
    g_autofree char *options = options_spell(wanted, qualifier);
    g_autofree char *text = g_strdup_printf("[%sMethodImpl(%s)]", qualifier, options);
    guint head = start_of(editor, declaration->head), body = start_of(editor, declaration->body);
    g_autofree char *indent = edits_indent(editor->edits, head);
    if (declaration->kind == DECLARATION_PROPERTY) {
        insert(editor, body, "{ ", text, " get ");
        insert(editor, end_of(editor, declaration->end), " }", "", "");
        return body;
    }
    if (indent && declaration->kind != DECLARATION_LAMBDA)
        insert(editor, edits_line_start(editor->edits, head), indent, text, "\n");
    else
        insert(editor, head, "", text, " ");
    int parameter = declaration->body - 1;
    if (declaration->kind == DECLARATION_LAMBDA && cs_token(editor->source, parameter).is_word) {
        insert(editor, start_of(editor, parameter), "(", "", "");
        insert(editor, end_of(editor, parameter), ")", "", "");
    }
    return head;
}

static bool is_of_one_branch(const CsSource *source, Span span)
{
    for (int at = span.first; at < span.end; at++)
        if (cs_token(source, at).branch != cs_token(source, span.first).branch)
            return false;
    return true;
}

/* The one that was compiled, if that can be told. */
static const Attribute *attribute_choose(const Editor *editor, const GArray *all, guint compiled)
{
    const Attribute *chosen = NULL;
    guint count = 0;
    for (guint i = 0; i < all->len; i++) {
        const Attribute *each = &g_array_index(all, Attribute, i);
        if (cs_accompanies(editor->source, each->list, editor->declaration->body) ||
            (compiled &&
             (all->len == 1 || argument_names(editor->source, each->argument, compiled)))) {
            chosen = each;
            count++;
        }
    }
    return count == 1 && is_of_one_branch(editor->source, chosen->whole) ? chosen : NULL;
}

const char *attribute_change(const CsSource *source, const Declaration *declaration, guint compiled,
                             guint wanted, Edits *edits, guint *offset)
{
    Editor editor = {source, declaration, edits};
    g_autoptr(GArray) all = attributes_find(source, declaration);
    if (all->len > 0) {
        const Attribute *attribute = attribute_choose(&editor, all, compiled);
        if (!attribute)
            return UNDER_CONDITION;
        attribute_edit(&editor, attribute, compiled, wanted);
        *offset = start_of(&editor, attribute->whole.first);
        return NULL;
    }
    if (compiled)
        return "its MethodImpl attribute is on another declaration, or goes by another name";
    int last = MAX(declaration->body, declaration->end);
    if (!cs_accompanies(source, declaration->head, last) ||
        !cs_accompanies(source, declaration->body, last) ||
        !cs_accompanies(source, last, declaration->body))
        return UNDER_CONDITION;
    *offset = attribute_add(&editor, wanted);
    return NULL;
}
