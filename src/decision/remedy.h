/* A change of source or of the project that has the JIT take a decision by itself.
 *
 * A kind says what to change. Where that is gets looked up while the program's assemblies are at
 * hand, and is stored with the decision, so that patch/ needs only the source. */
#pragma once

#include "store/fields.h"
#include "symbols/catalog.h"

typedef struct {
    /* Either a method's MethodImplOptions change... */
    guint add, remove;
    char *method; /* readable */
    /* ...or a property of the program's project does. */
    char *property, *value;

    /* The method, until it is located. A token of 0 means the one that is steered. */
    uint8_t mvid[ASSEMBLY_MVID_SIZE];
    uint32_t token;

    char *obstacle; /* why it has no place: a clause. NULL if it has one */
    char *assembly; /* its path; for a property, that of the program */
    char *file, *checksum;
    char *name;         /* in the metadata; for a constructor, its type's */
    guint line, column; /* where its code begins */
    guint options;      /* as compiled */
    guint language;     /* the major version of C#, or 0 */
} Remedy;

/* `mvid` may be NULL with a token of 0. */
Remedy *remedy_of_options(const uint8_t *mvid, uint32_t token, guint add, guint remove);
Remedy *remedy_of_property(const char *property, const char *value);
/* NULL for NULL. */
Remedy *remedy_copy(const Remedy *remedy);
void remedy_free(Remedy *remedy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Remedy, remedy_free)

/* The module is the method's, or for a property the program's. */
void remedy_locate(Remedy *remedy, CatalogModule *module, const char *path);

void field_remedy(Fields *fields, const char *name, Remedy **remedy);
