#include "decision/vary.h"

#include "host/error.h"

enum {
    KIND_WORDS = 2 * DECISION_KIND_COUNT,
    WORD_COUNT = KIND_WORDS + 1
};

/* The unsafe decisions of every kind, which no other word stands for. */
static const VaryWord EXPERIMENTAL = {"experimental", 1 << 16};

/* A kind may lack either word, which then has no bit, or have one word for both. */
static VaryWord word_at(guint index)
{
    if (index == KIND_WORDS)
        return EXPERIMENTAL;
    const Kind *kind = decision_kind(index / 2);
    if (index % 2 == 0)
        return kind->refusing;
    return kind->adding.bit == kind->refusing.bit ? (VaryWord){0} : kind->adding;
}

guint vary_default(void)
{
    guint bits = 0;
    for (guint i = 0; i < KIND_WORDS; i++)
        bits |= word_at(i).bit;
    return bits;
}

const char *vary_words(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < WORD_COUNT; i++)
        if (word_at(i).bit)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", word_at(i).word);
    return g_intern_string(text->str);
}

static guint word_bits(const char *word)
{
    for (guint i = 0; i < WORD_COUNT; i++)
        if (word_at(i).bit && g_ascii_strcasecmp(word, word_at(i).word) == 0)
            return word_at(i).bit;
    return g_ascii_strcasecmp(word, "all") == 0 ? vary_default() : 0;
}

bool vary_parse(const char *text, guint *bits, GError **error)
{
    g_auto(GStrv) words = g_strsplit(*text ? text : " ", ",", -1);
    *bits = 0;
    for (char **word = words; *word; word++) {
        if (!word_bits(g_strstrip(*word)))
            return error_set(error, JITSCOPE_ERROR_USAGE,
                             "--vary has no kind '%s'. Choose from %s.", *word, vary_words());
        *bits |= word_bits(*word);
    }
    /* Only alone does "cse" mean the classic experiment, with subsets and nothing else. */
    const Kind *cse = decision_kind(DECISION_CSE);
    if (*bits & cse->refusing.bit && *bits != cse->refusing.bit)
        *bits |= cse->adding.bit;
    return true;
}

bool vary_has_kind(guint bits, DecisionKind kind)
{
    const Kind *row = decision_kind(kind);
    return bits & (row->refusing.bit | row->adding.bit | (row->is_safe ? EXPERIMENTAL.bit : 0));
}

bool vary_has_decision(guint bits, const Decision *decision)
{
    const Kind *kind = decision_kind(decision->kind);
    if (decision->trust != TRUST_SAFE)
        return bits & EXPERIMENTAL.bit;
    return bits & (decision->by_default ? kind->refusing : kind->adding).bit;
}

bool vary_check_available(guint asked, char *const *unavailable, Doubts *doubts, GError **error)
{
    const char *reason = NULL;
    bool any = false;
    for (int kind = 0; kind < DECISION_KIND_COUNT; kind++) {
        if (asked && !vary_has_kind(asked, kind))
            continue;
        any |= !unavailable[kind];
        if (!unavailable[kind])
            continue;
        reason = reason ? reason : unavailable[kind];
        doubts_add(doubts, "not-varied", "Not varied (%s): %s%s", decision_kind_name(kind),
                   unavailable[kind], g_str_has_suffix(unavailable[kind], ".") ? "" : ".");
    }
    return any || error_set(error, JITSCOPE_ERROR_UNAVAILABLE, "nothing can be varied: %s", reason);
}
