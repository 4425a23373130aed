/*
 * Spells out metadata tokens and signature blobs (ECMA-335 II.23.2) as C#-like names.
 *
 * A Namer appends to its text and remembers failure, so a name is built in several calls and
 * checked once. It also reads the ReadyToRun dialect, in which a type can switch to the metadata of
 * another module. Nesting and length are limited, since damaged tables can refer to themselves.
 */
#pragma once

#include "symbols/metadata.h"

/* The metadata for a ReadyToRun module index, or NULL if it is not to be had. */
typedef const Metadata *NamerModuleFinder(uint32_t index, const void *data);

typedef struct {
    GString *text;         /* NULL only steps over signatures, and looks nothing up */
    const Metadata *scope; /* where tokens belong; NULL prints them as "?" */
    NamerModuleFinder *find_module;
    const void *find_module_data;
    uint32_t generic_type, generic_method; /* the definitions whose parameters give T its name */
    const Metadata *type_scope;            /* where the last outermost type was defined */
    size_t type_arguments;                 /* where in the text that type's "<" is, or 0 */
    int depth;
    bool failed;
} Namer;

Namer namer_make(const Metadata *scope);
/* The text as UTF-8, which the caller frees; NULL if anything failed. */
char *namer_finish(Namer *namer);

void namer_text(Namer *namer, const char *text);
/* Consumes one type. */
void namer_type_signature(Namer *namer, Cursor *signature);
/* Consumes a count and that many types: "<int,string>". */
void namer_type_arguments(Namer *namer, Cursor *signature);
/* A MethodDef, MemberRef, MethodSpec or Field, with its type before it. */
void namer_member(Namer *namer, uint32_t token);
/* The type of such a member, without the dot. */
void namer_member_owner(Namer *namer, uint32_t token);
/* The parameters of such a method: "(int[], ref long)". */
void namer_parameters(Namer *namer, uint32_t token);

/* The bare name of such a member, "Add" or ".ctor"; "" if there is none. Borrowed. */
const char *signature_member_name(const Metadata *metadata, uint32_t token);
