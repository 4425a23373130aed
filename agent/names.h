/* Readable names from the runtime's metadata: "Ns.Outer+Inner<int,string>.Method<long>".
 * Each function appends to a writer. Ids must be the runtime's own, and alive. */
#pragma once

#include "metadata.h"
#include "wire/writer.h"

enum {
    MAX_NAME_UNITS = 1024
}; /* The longest name that metadata allows. */

/* A TypeDef or TypeRef, with its namespace and enclosing types and without generic arity. */
void name_type_token(Writer *out, MetadataImport *metadata, Token type);
void name_type(Writer *out, ClassId type);
/* The same name, from the spelling in the runtime's events: "Ns.Outer`1+Inner[System.Int32]".
 * Type arguments are always shortened to C#'s keywords, and the type itself if asked. */
void name_respell(Writer *out, const char *type, bool as_keyword);

typedef struct {
    ModuleId module;
    Token token;
    Writer name, instantiation, parameters;
} MethodName;

/* False for a dynamic method, which has no metadata. Clear it either way. */
bool method_name_get(MethodName *method, FunctionId function);
void method_name_clear(MethodName *method);
