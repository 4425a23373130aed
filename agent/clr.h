/* The runtime's profiling and metadata interfaces, as far as the agent uses them.
 *
 * A COM object starts with a pointer to a table of functions. Each line below gives one of them a
 * C name, its slot (counted from QueryInterface) and its parameters, after corprof.idl and cor.h
 * in dotnet/runtime. Out-parameters may be NULL unless the runtime's documentation says otherwise.
 */
#pragma once

#include "wire/address.h"

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t HResult;
typedef uintptr_t FunctionId, ClassId, ModuleId, ObjectId;
typedef uint32_t Token;
typedef uint16_t Utf16;

#define S_OK 0u
#define E_NOTIMPL 0x80004001u
#define E_NOINTERFACE 0x80004002u
#define E_INVALIDARG 0x80070057u
#define E_FAIL 0x80004005u
#define CORPROF_E_PROFILER_CANCEL_ACTIVATION 0x80131375u

static inline bool clr_failed(HResult result)
{
    return result >> 31;
}

typedef void (*ComSlot)(void);
typedef struct {
    const ComSlot *slots;
} ComObject;
typedef ComObject ProfilerInfo, MetadataImport, ModuleEnum;

enum {
    MONITOR_MODULE_LOADS = 0x4,
    MONITOR_JIT_COMPILATION = 0x20,
    MONITOR_EXCEPTIONS = 0x40,
    MONITOR_ENABLE_REJIT = 0x40000,
    MONITOR_ENABLE_STACK_SNAPSHOT = 0x10000000,
    MONITOR_HIGH_BASIC_GC = 0x10,
    MONITOR_HIGH_EVENT_PIPE = 0x80,
};

enum {
    CLR_MODULE_DISK = 0x1,
    CLR_MODULE_DYNAMIC = 0x4,
    CLR_MODULE_COLLECTIBLE = 0x8,
    CLR_MODULE_FLAT_LAYOUT = 0x20,
};

enum {
    METADATA_READ = 0,
    METADATA_READ_ONLY = 0x10
};

enum {
    TOKEN_KIND_MASK = 0x7f000000,
    TOKEN_TYPE_REF = 0x01000000,
    TOKEN_TYPE_DEF = 0x02000000,
    TOKEN_METHOD_DEF = 0x06000000,
    TOKEN_TYPE_SPEC = 0x1b000000,
};

typedef struct {
    const Utf16 *name;
    uint64_t keywords;
    uint32_t level;
    const Utf16 *filter;
} EventProvider;

/* Takes one frame of a stack; `function` is 0 for a stretch of native ones. Failure ends the walk.
 */
typedef HResult FrameTaker(FunctionId function, uintptr_t address, uintptr_t frame,
                           uint32_t context_size, const uint8_t *context, void *data);

#define COM_UNWRAP(...) __VA_ARGS__
#define COM_METHOD(name, slot, parameters, arguments)                                              \
    static inline HResult name(ComObject *self, COM_UNWRAP parameters)                             \
    {                                                                                              \
        typedef HResult (*Method)(ComObject *, COM_UNWRAP parameters);                             \
        return ((Method)self->slots[slot])(self, COM_UNWRAP arguments);                            \
    }

static inline ComObject *com_retain(ComObject *self)
{
    enum {
        ADD_REF = 1
    };
    ((uint32_t(*)(ComObject *))self->slots[ADD_REF])(self);
    return self;
}

static inline void com_release(ComObject *self)
{
    enum {
        RELEASE = 2
    };
    if (self)
        ((uint32_t(*)(ComObject *))self->slots[RELEASE])(self);
}

/* clang-format off */
COM_METHOD(com_query_interface, 0, (const Guid *iid, ComObject **out), (iid, out))

/* ICorProfilerInfo12 */
COM_METHOD(clr_get_class_from_object, 3, (ObjectId object, ClassId *type), (object, type))
COM_METHOD(clr_is_array_class, 11,
           (ClassId type, uint32_t *element_kind, ClassId *element, uint32_t *rank),
           (type, element_kind, element, rank))
COM_METHOD(clr_get_function_info, 15,
           (FunctionId function, ClassId *type, ModuleId *module, Token *token),
           (function, type, module, token))
COM_METHOD(clr_get_module_metadata, 21,
           (ModuleId module, uint32_t open_flags, const Guid *iid, MetadataImport **out),
           (module, open_flags, iid, out))
COM_METHOD(clr_get_il_function_body, 22,
           (ModuleId module, Token method, const uint8_t **header, uint32_t *size),
           (module, method, header, size))
COM_METHOD(clr_do_stack_snapshot, 36,
           (uintptr_t thread, FrameTaker *take, uint32_t flags, void *data, const uint8_t *context,
            uint32_t context_size),
           (thread, take, flags, data, context, context_size))
COM_METHOD(clr_get_function_info2, 38,
           (FunctionId function, uintptr_t frame, ClassId *type, ModuleId *module, Token *token,
            uint32_t capacity, uint32_t *count, ClassId *arguments),
           (function, frame, type, module, token, capacity, count, arguments))
COM_METHOD(clr_get_class_info2, 41,
           (ClassId type, ModuleId *module, Token *token, ClassId *parent, uint32_t capacity,
            uint32_t *count, ClassId *arguments),
           (type, module, token, parent, capacity, count, arguments))
COM_METHOD(clr_enum_modules, 66, (ModuleEnum **out), (out))
COM_METHOD(clr_get_runtime_information, 67,
           (uint16_t *instance, uint32_t *kind, uint16_t *major, uint16_t *minor, uint16_t *patch,
            uint16_t *fix, uint32_t capacity, uint32_t *length, Utf16 *text),
           (instance, kind, major, minor, patch, fix, capacity, length, text))
COM_METHOD(clr_get_module_info2, 70,
           (ModuleId module, const uint8_t **base, uint32_t capacity, uint32_t *length, Utf16 *path,
            uintptr_t *assembly, uint32_t *flags),
           (module, base, capacity, length, path, assembly, flags))
COM_METHOD(clr_request_rejit, 73, (uint32_t count, ModuleId *modules, Token *methods),
           (count, modules, methods))
COM_METHOD(clr_request_revert, 74,
           (uint32_t count, ModuleId *modules, Token *methods, HResult *statuses),
           (count, modules, methods, statuses))
COM_METHOD(clr_set_event_mask2, 82, (uint32_t low, uint32_t high), (low, high))
COM_METHOD(clr_is_function_dynamic, 87, (FunctionId function, int32_t *answer), (function, answer))
COM_METHOD(clr_get_function_from_ip3, 88, (uintptr_t ip, FunctionId *function, uintptr_t *rejit),
           (ip, function, rejit))
COM_METHOD(clr_start_event_session, 101,
           (uint32_t count, const EventProvider *providers, int32_t rundown, uint64_t *session),
           (count, providers, rundown, session))
COM_METHOD(clr_stop_event_session, 103, (uint64_t session), (session))
COM_METHOD(clr_get_event_provider_info, 105,
           (uintptr_t provider, uint32_t capacity, uint32_t *length, Utf16 *name),
           (provider, capacity, length, name))

/* ICorProfilerModuleEnum */
COM_METHOD(module_enum_next, 7, (uint32_t capacity, ModuleId *modules, uint32_t *count),
           (capacity, modules, count))

/* IMetaDataDispenser */
COM_METHOD(dispenser_open_scope_on_memory, 5,
           (uintptr_t metadata, uint32_t size, uint32_t open_flags, const Guid *iid,
            MetadataImport **out),
           (metadata, size, open_flags, iid, out))

/* IMetaDataImport2 */
COM_METHOD(metadata_close_enum, 3, (void *position), (position))
COM_METHOD(metadata_enum_type_defs, 6,
           (void **position, Token *types, uint32_t capacity, uint32_t *count),
           (position, types, capacity, count))
COM_METHOD(metadata_get_scope_props, 10,
           (Utf16 *name, uint32_t capacity, uint32_t *length, uint8_t *mvid),
           (name, capacity, length, mvid))
COM_METHOD(metadata_get_type_def_props, 12,
           (Token type, Utf16 *name, uint32_t capacity, uint32_t *length, uint32_t *flags,
            Token *extends),
           (type, name, capacity, length, flags, extends))
COM_METHOD(metadata_get_type_ref_props, 14,
           (Token type, Token *scope, Utf16 *name, uint32_t capacity, uint32_t *length),
           (type, scope, name, capacity, length))
COM_METHOD(metadata_enum_methods, 18,
           (void **position, Token type, Token *methods, uint32_t capacity, uint32_t *count),
           (position, type, methods, capacity, count))
COM_METHOD(metadata_get_method_props, 30,
           (Token method, Token *type, Utf16 *name, uint32_t capacity, uint32_t *length,
            uint32_t *attributes, const uint8_t **signature, uint32_t *signature_size,
            uint32_t *rva, uint32_t *implementation),
           (method, type, name, capacity, length, attributes, signature, signature_size, rva,
            implementation))
COM_METHOD(metadata_get_member_ref_props, 31,
           (Token member, Token *parent, Utf16 *name, uint32_t capacity, uint32_t *length,
            const uint8_t **signature, uint32_t *signature_size),
           (member, parent, name, capacity, length, signature, signature_size))
COM_METHOD(metadata_get_signature, 41, (Token token, const uint8_t **signature, uint32_t *size),
           (token, signature, size))
COM_METHOD(metadata_get_type_spec, 44, (Token token, const uint8_t **signature, uint32_t *size),
           (token, signature, size))
COM_METHOD(metadata_get_user_string, 47,
           (Token token, Utf16 *text, uint32_t capacity, uint32_t *length),
           (token, text, capacity, length))
COM_METHOD(metadata_get_field_props, 57,
           (Token field, Token *type, Utf16 *name, uint32_t capacity, uint32_t *length,
            uint32_t *attributes, const uint8_t **signature, uint32_t *signature_size,
            uint32_t *constant_type, const void **constant, uint32_t *constant_length),
           (field, type, name, capacity, length, attributes, signature, signature_size,
            constant_type, constant, constant_length))
COM_METHOD(metadata_get_nested_class_props, 62, (Token type, Token *enclosing), (type, enclosing))
COM_METHOD(metadata_get_method_spec_props, 67,
           (Token token, Token *method, const uint8_t **arguments, uint32_t *size),
           (token, method, arguments, size))
/* clang-format on */
