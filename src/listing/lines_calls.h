/* The calls in a method's IL, and how well each fits a method that the runtime named. */
#pragma once

#include "listing/line_table.h"
#include "symbols/il.h"

/* It borrows from the catalog. */
typedef struct {
    const Method *method;
    const Assembly *assembly;
    GArray *calls;    /* IlCall; empty if the method's IL is not to be had */
    GPtrArray *names; /* for each call, its callee as method_name_plain() gives it */
} MethodCalls;

typedef enum {
    FIT_NONE,
    FIT_DELEGATE, /* the call invokes a delegate, which may be any method */
    FIT_OVERRIDE, /* the names agree but the types differ, as after devirtualisation */
    FIT_EXACT,
} CallFit;

/* NULL for a method without a file or a token. */
CatalogModule *method_catalog_module(Catalog *catalog, const Method *method);
/* The name without generic arguments, which differ between a call and its compiled callee. */
char *method_name_plain(const char *name);

/* Never NULL, even for a NULL method. */
MethodCalls *method_calls_new(Catalog *catalog, const Method *method);
void method_calls_free(MethodCalls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MethodCalls, method_calls_free)

/* `callee` may be NULL where only its plain name is known. */
CallFit method_calls_fit(const MethodCalls *calls, guint index, const Method *callee,
                         const char *plain_name);

/*
 * Sets the IL offset of each frame's call where the runtime did not tell it and the caller's IL
 * leaves no doubt.
 */
void line_table_find_call_sites(LineTable *table, Catalog *catalog);
