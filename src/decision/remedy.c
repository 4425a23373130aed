#include "decision/remedy.h"

#include "symbols/il.h"

#include <string.h>

enum {
    SETTABLE_OPTIONS = IMPLEMENTATION_NO_INLINING | IMPLEMENTATION_SYNCHRONIZED |
                       IMPLEMENTATION_NO_OPTIMIZATION | IMPLEMENTATION_PRESERVE_SIGNATURE |
                       IMPLEMENTATION_AGGRESSIVE_INLINING | IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION
};

#define TEXTS_OF(remedy)                                                                           \
    {                                                                                              \
        &(remedy)->method, &(remedy)->property, &(remedy)->value, &(remedy)->obstacle,             \
            &(remedy)->assembly, &(remedy)->file, &(remedy)->checksum, &(remedy)->name             \
    }

Remedy *remedy_of_options(const uint8_t *mvid, uint32_t token, guint add, guint remove)
{
    Remedy *remedy = g_new(Remedy, 1);
    *remedy = (Remedy){.add = add, .remove = remove, .token = token};
    if (mvid)
        memcpy(remedy->mvid, mvid, sizeof remedy->mvid);
    return remedy;
}

Remedy *remedy_of_property(const char *property, const char *value)
{
    Remedy *remedy = g_new(Remedy, 1);
    *remedy = (Remedy){.property = g_strdup(property), .value = g_strdup(value)};
    return remedy;
}

Remedy *remedy_copy(const Remedy *remedy)
{
    if (!remedy)
        return NULL;
    Remedy *copy = g_memdup2(remedy, sizeof *remedy);
    char **texts[] = TEXTS_OF(copy);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_strdup(*texts[i]);
    return copy;
}

void remedy_free(Remedy *remedy)
{
    if (!remedy)
        return;
    char **texts[] = TEXTS_OF(remedy);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(*texts[i]);
    g_free(remedy);
}

/* The first in the source. A constructor's are those of its fields' initialisers, so for that it is
 * the last in the IL. */
static const SequencePoint *point_choose(const GArray *points, bool constructs)
{
    const SequencePoint *chosen = NULL;
    for (guint i = 0; points && i < points->len; i++) {
        const SequencePoint *point = &g_array_index(points, SequencePoint, i);
        if (!point->hidden && (!chosen || constructs || point->line < chosen->line ||
                               (point->line == chosen->line && point->column < chosen->column)))
            chosen = point;
    }
    return chosen;
}

static void remedy_take_document(Remedy *remedy, CatalogModule *module, uint32_t document)
{
    remedy->file = g_strdup(catalog_source_path(module, document));
    remedy->checksum = pdb_document_checksum(catalog_pdb(module), document);
}

static bool cannot_be_tiered(MethodBody body)
{
    IlShape shape = il_shape(body.il, body.il_size);
    return shape.has_tail_call || (shape.has_loop && shape.has_stackalloc);
}

static void method_locate(Remedy *remedy, CatalogModule *module)
{
    const Assembly *assembly = catalog_assembly(module);
    const Pdb *pdb = catalog_pdb(module);
    bool constructs;
    remedy->name = assembly_method_declared_name(assembly, remedy->token, &constructs);
    MethodBody body = assembly_method_body(assembly, remedy->token);
    remedy->options = body.implementation & SETTABLE_OPTIONS;
    if (remedy->remove & IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION && cannot_be_tiered(body)) {
        remedy->obstacle = g_strdup("it would skip the tiers even without the attribute");
        return;
    }
    remedy->language = pdb_language_version(pdb);
    /* The lines of an async method or an iterator are in its state machine. */
    const SequencePoint *point =
        point_choose(catalog_sequence_points(module, remedy->token), constructs);
    uint32_t machine = point ? 0 : pdb_state_machine(pdb, remedy->token);
    if (machine)
        point = point_choose(catalog_sequence_points(module, machine), false);
    if (!point) {
        remedy->obstacle = g_strdup("the compiler made it, so it has no source");
        return;
    }
    remedy_take_document(remedy, module, point->document);
    remedy->line = point->line;
    remedy->column = point->column;
}

void remedy_locate(Remedy *remedy, CatalogModule *module, const char *path)
{
    const Assembly *assembly = catalog_assembly(module);
    g_autofree char *file = g_path_get_basename(path);
    if (!remedy->property && !remedy->method && assembly)
        remedy->method = assembly_method_name(assembly, remedy->token);
    if (remedy->property)
        remedy->assembly = g_strdup(path);
    if (catalog_pdb(module) && remedy->property)
        remedy_take_document(remedy, module, 1);
    else if (catalog_pdb(module))
        method_locate(remedy, module);
    else if (strstr(path, "/shared/Microsoft.") || g_str_has_prefix(file, "System.Private."))
        remedy->obstacle = g_strdup_printf("it is in %s, which is part of .NET", file);
    else if (!remedy->property)
        remedy->obstacle = g_strdup_printf(
            "it is in %s, which has no PDB: it is a package, or was built without one", file);
}

static void remedy_lay_out(Fields *fields, Remedy *remedy)
{
    FIELD(fields, "add", remedy->add);
    FIELD(fields, "remove", remedy->remove);
    FIELD(fields, "method", remedy->method);
    FIELD(fields, "property", remedy->property);
    FIELD(fields, "value", remedy->value);
    FIELD(fields, "obstacle", remedy->obstacle);
    FIELD(fields, "assembly", remedy->assembly);
    FIELD(fields, "file", remedy->file);
    FIELD(fields, "checksum", remedy->checksum);
    FIELD(fields, "name", remedy->name);
    FIELD(fields, "line", remedy->line);
    FIELD(fields, "column", remedy->column);
    FIELD(fields, "options", remedy->options);
    FIELD(fields, "language", remedy->language);
    fields_require(fields, remedy->property
                               ? remedy->value && (remedy->obstacle || remedy->assembly)
                               : remedy->obstacle || (remedy->file && remedy->name));
}

void field_remedy(Fields *fields, const char *name, Remedy **remedy)
{
    if (!fields->reading && *remedy)
        json_object_set_new(fields->object, name, json_object());
    Fields inner = {json_object_get(fields->object, name), fields->reading};
    if (!json_is_object(inner.object))
        return;
    if (fields->reading)
        *remedy = g_new0(Remedy, 1);
    remedy_lay_out(&inner, *remedy);
    fields_require(fields, !fields->reading || !inner.failed);
}
