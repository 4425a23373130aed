#include "patch/csharp/tokens.h"

#include "symbols/source/source_file.h"

#include <string.h>

enum {
    MAX_STRING_NESTING = 64, /* A deeper one is read as plain text. */
    RAW_QUOTES = 3,
};

typedef struct {
    guint branch; /* around the #if */
    int around;
} Conditional;

typedef struct {
    CsSource *source;
    guint at, branch;
    int around;
    GArray *conditionals;
} Lexer;

static char peek(const Lexer *lexer, guint ahead)
{
    guint at = lexer->at + ahead;
    return at < lexer->source->size ? lexer->source->text[at] : '\0';
}

static bool at_end(const Lexer *lexer)
{
    return lexer->at >= lexer->source->size;
}

static bool at_line_end(const Lexer *lexer)
{
    return at_end(lexer) || peek(lexer, 0) == '\n' || peek(lexer, 0) == '\r';
}

static guint run_of(const Lexer *lexer, char character)
{
    guint count = 0;
    while (peek(lexer, count) == character)
        count++;
    return count;
}

static bool skip_text(Lexer *lexer, const char *text)
{
    for (guint i = 0; text[i]; i++)
        if (peek(lexer, i) != text[i])
            return false;
    lexer->at += strlen(text);
    return true;
}

static void skip_line(Lexer *lexer)
{
    while (!at_line_end(lexer))
        lexer->at++;
}

static bool skip_comment(Lexer *lexer)
{
    if (skip_text(lexer, "//")) {
        skip_line(lexer);
        return true;
    }
    if (!skip_text(lexer, "/*"))
        return false;
    while (!at_end(lexer) && !skip_text(lexer, "*/"))
        lexer->at++;
    return true;
}

static bool skip_literal(Lexer *lexer, int depth);

/* The expression in an interpolated string, up to its format or its closing brace. */
static void skip_hole(Lexer *lexer, int depth)
{
    for (int open = 0; !at_end(lexer);) {
        if (skip_comment(lexer) || skip_literal(lexer, depth + 1) || skip_text(lexer, "::"))
            continue;
        char character = peek(lexer, 0);
        if (open == 0 && (character == '}' || character == ':'))
            return;
        open += character == '(' || character == '[' || character == '{';
        open -= open > 0 && (character == ')' || character == ']' || character == '}');
        lexer->at++;
    }
}

typedef struct {
    char quote;
    guint quotes, dollars;
    bool verbatim;
} Quoting;

/* A literal that cannot span lines ends with its line, since text under #if need not be C#. */
static void skip_contents(Lexer *lexer, Quoting quoting, int depth)
{
    bool raw = quoting.quotes >= RAW_QUOTES, escapes = !raw && !quoting.verbatim;
    while (!(escapes ? at_line_end(lexer) : at_end(lexer))) {
        guint quotes = run_of(lexer, quoting.quote), braces = run_of(lexer, '{');
        if (quotes > 0) {
            lexer->at += escapes ? 1 : quotes;
            if (escapes || (raw ? quotes >= quoting.quotes : quotes % 2 == 1))
                return;
        } else if (braces > 0) {
            lexer->at += braces;
            if (quoting.dollars > 0 && depth < MAX_STRING_NESTING &&
                (raw ? braces >= quoting.dollars : braces % 2 == 1))
                skip_hole(lexer, depth);
        } else {
            lexer->at += escapes && peek(lexer, 0) == '\\' && peek(lexer, 1) ? 2 : 1;
        }
    }
}

static bool skip_literal(Lexer *lexer, int depth)
{
    guint start = lexer->at;
    Quoting quoting = {.verbatim = skip_text(lexer, "@")};
    lexer->at += quoting.dollars = run_of(lexer, '$');
    quoting.verbatim |= skip_text(lexer, "@");
    quoting.quote = peek(lexer, 0);
    if (quoting.quote != '"' && quoting.quote != '\'') {
        lexer->at = quoting.dollars > 0 ? lexer->at : start;
        return quoting.dollars > 0;
    }
    quoting.quotes = quoting.verbatim || quoting.quote != '"' ? 1 : run_of(lexer, '"');
    quoting.quotes = quoting.quotes < RAW_QUOTES ? 1 : quoting.quotes;
    lexer->at += quoting.quotes;
    skip_contents(lexer, quoting, depth);
    return true;
}

static void skip_blanks(Lexer *lexer)
{
    while (peek(lexer, 0) == ' ' || peek(lexer, 0) == '\t')
        lexer->at++;
}

static void branch_begin(Lexer *lexer, Conditional conditional)
{
    lexer->branch = lexer->source->branches->len;
    lexer->around = conditional.around;
    g_array_append_val(lexer->source->branches, conditional.branch);
}

/* Each branch begins with the brackets that were open at the #if, as two may open the same one. */
static void directive_read(Lexer *lexer)
{
    GArray *open = lexer->conditionals;
    skip_blanks(lexer);
    if (skip_text(lexer, "if")) {
        Conditional conditional = {lexer->branch, lexer->around};
        g_array_append_val(open, conditional);
        branch_begin(lexer, conditional);
    } else if (open->len > 0 && skip_text(lexer, "el")) {
        branch_begin(lexer, g_array_index(open, Conditional, open->len - 1));
    } else if (open->len > 0 && skip_text(lexer, "endif")) {
        lexer->branch = g_array_index(open, Conditional, open->len - 1).branch;
        g_array_set_size(open, open->len - 1);
    } else if (skip_text(lexer, "line")) {
        skip_blanks(lexer);
        lexer->source->renumbered |= !g_ascii_isalpha(peek(lexer, 0));
    }
    skip_line(lexer);
}

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || (guchar)character > G_MAXINT8;
}

static void bracket_note(Lexer *lexer, CsToken *token, char character)
{
    GArray *tokens = lexer->source->tokens;
    if (character == '(' || character == '[' || character == '{') {
        lexer->around = (int)tokens->len;
    } else if (lexer->around != NO_TOKEN &&
               (character == ')' || character == ']' || character == '}')) {
        CsToken *opener = &g_array_index(tokens, CsToken, lexer->around);
        opener->partner = (int)tokens->len;
        token->partner = lexer->around;
        token->around = lexer->around = opener->around;
    }
}

static void token_read(Lexer *lexer)
{
    CsToken token = {lexer->at, 0, false, NO_TOKEN, lexer->around, lexer->branch};
    char first = peek(lexer, 0);
    if (!skip_literal(lexer, 0) && !skip_text(lexer, "=>") && !skip_text(lexer, "::")) {
        token.is_word = first == '@' || is_word_character(first);
        do
            lexer->at++;
        while (token.is_word && is_word_character(peek(lexer, 0)));
        bracket_note(lexer, &token, first);
    }
    token.end = lexer->at;
    g_array_append_val(lexer->source->tokens, token);
}

CsSource *cs_source_new(const char *text, guint size)
{
    CsSource *source = g_new(CsSource, 1);
    *source = (CsSource){text, size, g_array_new(false, false, sizeof(CsToken)),
                         g_array_set_size(g_array_new(false, true, sizeof(guint)), 1)};
    g_autoptr(GArray) conditionals = g_array_new(false, false, sizeof(Conditional));
    Lexer lexer = {source, .around = NO_TOKEN, .conditionals = conditionals};
    skip_text(&lexer, BYTE_ORDER_MARK);
    while (!at_end(&lexer)) {
        if (g_ascii_isspace(peek(&lexer, 0)))
            lexer.at++;
        else if (skip_text(&lexer, "#"))
            directive_read(&lexer);
        else if (!skip_comment(&lexer))
            token_read(&lexer);
    }
    return source;
}

void cs_source_free(CsSource *source)
{
    if (!source)
        return;
    g_array_unref(source->tokens);
    g_array_unref(source->branches);
    g_free(source);
}

CsToken cs_token(const CsSource *source, int index)
{
    return index >= 0 && index < cs_count(source)
               ? g_array_index(source->tokens, CsToken, index)
               : (CsToken){.partner = NO_TOKEN, .around = NO_TOKEN};
}

bool cs_is(const CsSource *source, int index, const char *choices)
{
    CsToken token = cs_token(source, index);
    token.start += token.is_word && source->text[token.start] == '@';
    for (const char *choice = choices; *choice; choice += strspn(choice, " ")) {
        size_t length = strcspn(choice, " ");
        if (length == token.end - token.start &&
            memcmp(source->text + token.start, choice, length) == 0)
            return true;
        choice += length;
    }
    return false;
}

int cs_next(const CsSource *source, int index)
{
    return MAX(index, cs_token(source, index).partner) + 1;
}

bool cs_accompanies(const CsSource *source, int outer, int inner)
{
    guint wanted = cs_token(source, outer).branch, branch = cs_token(source, inner).branch;
    while (branch > wanted)
        branch = g_array_index(source->branches, guint, branch);
    return branch == wanted;
}

/* A byte that is not UTF-8 is a character of some other encoding. */
int cs_token_at(const CsSource *source, guint line, guint column)
{
    Lexer lexer = {(CsSource *)source};
    skip_text(&lexer, BYTE_ORDER_MARK);
    for (guint at_line = 1, at_column = 1;
         !at_end(&lexer) && (at_line < line || at_column < column);) {
        const char *at = source->text + lexer.at;
        gunichar character = g_utf8_get_char_validated(at, source->size - lexer.at);
        bool valid = g_unichar_validate(character);
        if (!skip_text(&lexer, "\r\n"))
            lexer.at += valid ? (guint)(g_utf8_next_char(at) - at) : 1;
        at_line += source_breaks_line(character);
        at_column =
            source_breaks_line(character) ? 1 : at_column + 1 + (valid && character > G_MAXUINT16);
    }
    int index = 0;
    while (index < cs_count(source) && cs_token(source, index).start < lexer.at)
        index++;
    return index < cs_count(source) && cs_token(source, index).start == lexer.at ? index : NO_TOKEN;
}
