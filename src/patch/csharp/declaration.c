#include "patch/csharp/declaration.h"

#include <string.h>

/* Each takes a token that may be a declaration's name, and gives its body or NO_TOKEN. */
typedef int BodyFinder(const CsSource *source, int name);

static bool is_closer(const CsSource *source, int index)
{
    return index >= cs_count(source) || cs_is(source, index, ") ] }");
}

/* The first of the choices that is not in brackets, or NO_TOKEN. */
static int find_forward(const CsSource *source, int from, const char *choices)
{
    while (!is_closer(source, from) && !cs_is(source, from, choices))
        from = cs_next(source, from);
    return is_closer(source, from) ? NO_TOKEN : from;
}

/* Constraints, or a call of another constructor, may come first. */
static int body_after_parameters(const CsSource *source, int open)
{
    int next = cs_next(source, open);
    if (!cs_is(source, open, "(") || !cs_is(source, next, "{ => where :"))
        return NO_TOKEN;
    int body = find_forward(source, next, "{ => ;");
    return cs_is(source, body, ";") ? NO_TOKEN : body;
}

/* The parameters of a primary constructor look the same. */
static int method_body(const CsSource *source, int name)
{
    if (cs_is(source, name - 1, "new class struct record"))
        return NO_TOKEN;
    int open = cs_is(source, name + 1, "<") ? find_forward(source, name, "( ;") : name + 1;
    return body_after_parameters(source, open);
}

/* A conversion to a tuple has two lists in parentheses. */
static int operator_body(const CsSource *source, int keyword)
{
    int open = keyword, body = NO_TOKEN;
    while (body == NO_TOKEN && cs_is(source, open = find_forward(source, open, "( { ;"), "(")) {
        body = body_after_parameters(source, open);
        open = cs_next(source, open);
    }
    return body;
}

static int accessor_body(const CsSource *source, int keyword)
{
    return cs_is(source, keyword + 1, "{ => ;") ? keyword + 1 : NO_TOKEN;
}

static int property_body(const CsSource *source, int name)
{
    int arrow = cs_is(source, name, "this") ? cs_next(source, name + 1) : name + 1;
    return cs_is(source, arrow, "=>") ? arrow : NO_TOKEN;
}

static int previous(const CsSource *source, int index)
{
    int partner = cs_token(source, index - 1).partner;
    return partner != NO_TOKEN && partner < index ? partner : index - 1;
}

static int skip_attributes(const CsSource *source, int index)
{
    while (cs_is(source, index, "["))
        index = cs_next(source, index);
    return index;
}

/* The nearest declaration by one of these names whose body holds the token. */
static bool find_around(const CsSource *source, const char *names, BodyFinder *find_body,
                        int inside, Declaration *found)
{
    for (int name = inside; name >= 0; name--) {
        int body = cs_is(source, name, names) ? find_body(source, name) : NO_TOKEN;
        int end = cs_is(source, body, "{") ? cs_token(source, body).partner
                  : body != NO_TOKEN       ? find_forward(source, body, ";")
                                           : NO_TOKEN;
        if (end < inside)
            continue;
        int start = name;
        while (start > 0 && !cs_is(source, start - 1, "; { } :"))
            start = previous(source, start);
        *found = (Declaration){found->kind, start, skip_attributes(source, start), body, end};
        return true;
    }
    return false;
}

/* A lambda has no name to check, so only one whose code begins right after its arrow will do. */
static bool find_lambda(const CsSource *source, int inside, Declaration *found)
{
    int arrow = inside - 1 - cs_is(source, inside - 1, "{");
    int head = previous(source, arrow);
    if (!cs_is(source, arrow, "=>") ||
        !(cs_is(source, head, "(") || cs_token(source, head).is_word))
        return false;
    while (cs_is(source, head - 1, "static async"))
        head--;
    int start = head;
    while (cs_is(source, start - 1, "]"))
        start = previous(source, start);
    *found = (Declaration){DECLARATION_LAMBDA, start, head, arrow, NO_TOKEN};
    return cs_is(source, start - 1, "( , = => : return");
}

/* The code of an automatic accessor is said to begin with the accessor itself. */
static bool find_accessor(const CsSource *source, const char *keywords, int inside,
                          Declaration *found)
{
    int keyword = skip_attributes(source, inside);
    while (cs_is(source, keyword, "private protected internal readonly"))
        keyword++;
    return find_around(source, keywords, accessor_body,
                       cs_is(source, keyword, keywords) ? keyword : inside, found);
}

static bool find_member(const CsSource *source, const char *name, int inside, Declaration *found)
{
    static const struct {
        const char *prefix, *keywords;
    } ACCESSORS[] = {{"get_", "get"}, {"set_", "set init"}, {"add_", "add"}, {"remove_", "remove"}};
    if (find_around(source, name, method_body, inside, found))
        return true;
    if (g_str_has_prefix(name, "op_"))
        return find_around(source, "operator", operator_body, inside, found);
    for (size_t i = 0; i < G_N_ELEMENTS(ACCESSORS); i++)
        if (g_str_has_prefix(name, ACCESSORS[i].prefix) &&
            find_accessor(source, ACCESSORS[i].keywords, inside, found))
            return true;
    if (!g_str_has_prefix(name, "get_"))
        return false;
    g_autofree char *names = g_strconcat("this ", name + strlen("get_"), NULL);
    found->kind = DECLARATION_PROPERTY;
    return find_around(source, names, property_body, inside, found);
}

/* The compiler's names are "<Outer>b__1_0" for a lambda, "<Outer>g__Name|1_0" for a local function,
 * and "Space.IFace<T>.Name" for an explicit implementation. */
bool declaration_find(const CsSource *source, const char *name, int inside, Declaration *found)
{
    const char *close = *name == '<' ? strrchr(name, '>') : NULL, *dot = strrchr(name, '.');
    *found = (Declaration){DECLARATION_MEMBER};
    if (!close)
        return find_member(source, dot ? dot + 1 : name, inside, found);
    if (g_str_has_prefix(close, ">b__"))
        return find_lambda(source, inside, found);
    if (!g_str_has_prefix(close, ">g__"))
        return false;
    const char *own = close + strlen(">g__");
    g_autofree char *local = g_strndup(own, strcspn(own, "|"));
    found->kind = DECLARATION_LOCAL_FUNCTION;
    return find_around(source, local, method_body, inside, found);
}
