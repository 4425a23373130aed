/* The names point into the module's metadata, which lives as long as its methods can compile. */
#include "steer/variables.h"

#include "agent.h"
#include "names.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PARAMETERS = 32,
    MAX_FIELDS = 128
};

typedef struct {
    Token token;
    uint32_t offset;
} FieldOffset;

/* clang-format off */
COM_METHOD(clr_get_class_layout, 40,
           (ClassId type, FieldOffset *fields, uint32_t capacity, uint32_t *count, uint32_t *size),
           (type, fields, capacity, count, size))
COM_METHOD(metadata_get_name_from_token, 45, (Token token, const char **name), (token, name))
COM_METHOD(metadata_get_param_for_method_index, 52, (Token method, uint32_t index, Token *parameter),
           (method, index, parameter))
/* clang-format on */

struct VariableNames {
    const char *parameters[MAX_PARAMETERS];
    uint32_t field_count;
    FieldOffset fields[MAX_FIELDS];
    const char *field_names[MAX_FIELDS];
};

static const char *token_name(MetadataImport *metadata, Token token)
{
    const char *name = NULL;
    return clr_failed(metadata_get_name_from_token(metadata, token, &name)) ? NULL : name;
}

/* Adds the type's own fields, and returns its parent. */
static ClassId fields_add(VariableNames *names, ClassId type)
{
    ModuleId module;
    ClassId parent;
    uint32_t count = 0, room = MAX_FIELDS - names->field_count, size;
    if (clr_get_class_info2(agent.info, type, &module, NULL, &parent, 0, NULL, NULL) != S_OK ||
        clr_failed(clr_get_class_layout(agent.info, type, names->fields + names->field_count, room,
                                        &count, &size)))
        return 0;
    MetadataImport *metadata = count > 0 ? metadata_open(module) : NULL;
    for (uint32_t i = 0; metadata && i < count && i < room; i++, names->field_count++)
        names->field_names[names->field_count] =
            token_name(metadata, names->fields[names->field_count].token);
    com_release(metadata);
    return count < room ? parent : 0;
}

static void fields_gather(VariableNames *names, FunctionId function)
{
    ClassId type = 0; /* may stay 0 for code that instantiations share */
    uint32_t count;
    clr_get_function_info2(agent.info, function, 0, &type, NULL, NULL, 0, &count, NULL);
    while (type)
        type = fields_add(names, type);
}

VariableNames *variable_names_gather(const Match *match)
{
    MetadataImport *metadata = metadata_open(match->module);
    VariableNames *names = metadata ? calloc(1, sizeof *names) : NULL;
    Token parameter;
    for (uint32_t i = 0; names && i < MAX_PARAMETERS; i++) {
        if (clr_failed(
                metadata_get_param_for_method_index(metadata, match->token, i + 1, &parameter)))
            break;
        names->parameters[i] = token_name(metadata, parameter);
    }
    if (names)
        fields_gather(names, match->function);
    com_release(metadata);
    return names;
}

static bool is_this(const Compile *compile, uint32_t number)
{
    return number == 0 && compile->method->arguments.convention & SIGNATURE_HAS_THIS;
}

bool variable_write(Writer *out, const Compile *compile, uint32_t number)
{
    const JitSignature *arguments = &compile->method->arguments;
    const VariableNames *names = compile->match.names;
    uint32_t hidden = !!(arguments->convention & SIGNATURE_HAS_THIS) +
                      !!(arguments->convention & SIGNATURE_HAS_CONTEXT);
    uint32_t parameter = number - hidden;
    if (number >= hidden + arguments->count + compile->method->locals.count)
        return false;

    if (is_this(compile, number))
        writer_text(out, "this");
    else if (arguments->return_kind == SIGNATURE_RETURNS_STRUCT || number < hidden)
        writer_format(out, "V%02u", number); /* a hidden result buffer may shift the rest */
    else if (parameter >= arguments->count)
        writer_format(out, "loc%u", parameter - arguments->count);
    else if (names && parameter < MAX_PARAMETERS && names->parameters[parameter])
        writer_text(out, names->parameters[parameter]);
    else
        writer_format(out, "arg%u", parameter);
    return true;
}

bool variable_write_field(Writer *out, const Compile *compile, uint32_t number, int64_t offset)
{
    const VariableNames *names = compile->match.names;
    for (uint32_t i = 0; names && is_this(compile, number) && i < names->field_count; i++) {
        const char *name = names->field_names[i];
        if (!name || names->fields[i].offset != offset)
            continue;
        /* The compiler keeps a property or a hoisted local in a field named "<Name>suffix". */
        int inner = name[0] == '<' ? (int)strcspn(name + 1, ">") : 0;
        if (inner > 0)
            writer_format(out, "%.*s", inner, name + 1);
        else
            writer_text(out, name);
        return true;
    }
    return false;
}
