/* C# source as tokens, as far as finding a declaration needs: words, literals and punctuation, with
 * brackets paired. Comments and directives lie between them.
 *
 * No #if is evaluated. The tokens of all branches are there, and each knows its branch. Any bytes
 * can be read, in time that grows with their number. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    NO_TOKEN = -1
};

typedef struct {
    guint start, end; /* offsets of bytes */
    bool is_word;
    int partner; /* of a bracket, or NO_TOKEN */
    int around;  /* the bracket that is open here, or NO_TOKEN */
    guint branch;
} CsToken;

typedef struct {
    const char *text; /* borrowed */
    guint size;
    GArray *tokens;
    GArray *branches; /* guint: the branch around each. Branch 0 is the file */
    bool renumbered;  /* by a #line directive */
} CsSource;

CsSource *cs_source_new(const char *text, guint size);
void cs_source_free(CsSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsSource, cs_source_free)

static inline int cs_count(const CsSource *source)
{
    return (int)source->tokens->len;
}

/* An empty one for an index that is out of range. */
CsToken cs_token(const CsSource *source, int index);
/* Whether its text is one of these, which spaces separate. A word's '@' does not count. */
bool cs_is(const CsSource *source, int index, const char *choices);
/* The token after this one, or after its partner if it opens a bracket. */
int cs_next(const CsSource *source, int index);
/* Whether token `outer` is compiled whenever `inner` is. */
bool cs_accompanies(const CsSource *source, int outer, int inner);

/* The token that begins where a PDB says: from 1, in UTF-16 units. Otherwise NO_TOKEN. */
int cs_token_at(const CsSource *source, guint line, guint column);
