/* Finds a method's declaration, from its name in the metadata and a token of its body. The body
 * tells overloads apart, and the name guards against a wrong guess. */
#pragma once

#include "patch/csharp/tokens.h"

typedef enum {
    DECLARATION_MEMBER,   /* a method, constructor, operator or accessor */
    DECLARATION_PROPERTY, /* `X => ...;`, which has no accessor to bear an attribute */
    DECLARATION_LOCAL_FUNCTION,
    DECLARATION_LAMBDA,
} DeclarationKind;

/* These are tokens. Its attributes lie from `start` up to `head`. */
typedef struct {
    DeclarationKind kind;
    int start, head;
    int body; /* the "{", "=>" or ";" */
    int end;  /* the last one; not known for a lambda */
} Declaration;

/* A constructor goes by its type's name. `inside` is the first token that has code, or for a
 * constructor any of its body. */
bool declaration_find(const CsSource *source, const char *name, int inside, Declaration *found);
