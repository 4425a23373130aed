/* Messages are built without a lock and then told once, so two threads may both build one, but
 * neither can mention a thing before it has been told. */
#include "describe.h"

#include "agent.h"
#include "host/clock.h"
#include "image.h"
#include "listing.h"

#include <limits.h>
#include <string.h>

enum {
    UNLOAD_WAIT_SECONDS = 5
};

void describe_module(ModuleId module, uint64_t time_ns)
{
    if (channel_has_told(TOLD_MODULE, module))
        return;
    Utf16 units[PATH_MAX] = {0};
    const uint8_t *base = NULL;
    uint32_t length = 0, flags = 0;
    uintptr_t assembly = 0;
    clr_get_module_info2(agent.info, module, &base, PATH_MAX - 1, &length, units, &assembly,
                         &flags);
    WRITER_AUTO(path);
    Cursor all = cursor_make(units, sizeof units);
    writer_from_utf16(&path, cursor_utf16(&all));
    Message message = {.type = MESSAGE_MODULE, .time_ns = time_ns};
    message.module = (ModuleMessage){
        .id = module,
        .base = (uintptr_t)base,
        .size = image_size((uintptr_t)base),
        .flags = (flags & CLR_MODULE_DISK && units[0] == '/' ? 0 : MODULE_IN_MEMORY) |
                 (flags & CLR_MODULE_COLLECTIBLE ? MODULE_COLLECTIBLE : 0) |
                 (flags & CLR_MODULE_FLAT_LAYOUT ? MODULE_FLAT : 0),
        .path = writer_as_text(&path),
    };
    metadata_read_mvid(module, message.module.mvid);
    channel_tell_once(TOLD_MODULE, module, &message);
}

void describe_loaded_modules(void)
{
    unloading_hold();
    agent.saw_unload = false;
    ModuleEnum *modules = NULL;
    ModuleId module = 0;
    uint32_t count = 0;
    if (clr_enum_modules(agent.info, &modules) == S_OK) {
        while (module_enum_next(modules, 1, &module, &count) == S_OK && count == 1)
            describe_module(module, 0);
        com_release(modules);
    }
    unloading_release();
}

/* The runtime would follow the id of a module that has been unloaded. Nor does it keep versions of
 * the methods in one that could be. */
bool module_allows_rejit(ModuleId module)
{
    uint32_t flags = CLR_MODULE_COLLECTIBLE;
    if (channel_has_told(TOLD_MODULE, module))
        clr_get_module_info2(agent.info, module, NULL, 0, NULL, NULL, NULL, &flags);
    return !(flags & CLR_MODULE_COLLECTIBLE);
}

void unloading_hold(void)
{
    pthread_mutex_lock(&agent.unloading);
}

void unloading_release(void)
{
    pthread_mutex_unlock(&agent.unloading);
}

bool unloading_try_hold(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += UNLOAD_WAIT_SECONDS;
    return pthread_mutex_timedlock(&agent.unloading, &deadline) == 0;
}

/* The worker may be waiting for the listing too, so its progress is judged here. */
static bool unloading_await(void)
{
    uint64_t ticks = 0;
    while (!unloading_try_hold())
        if (!agent.listing_until_ns || !listing_is_under_way(&ticks))
            return false;
    return true;
}

void describe_module_unload(ModuleId module)
{
    bool locked = unloading_await();
    agent.saw_unload = true;
    channel_forget(module);
    if (locked)
        unloading_release();
    channel_send(
        &(Message){.type = MESSAGE_MODULE_UNLOAD, .time_ns = clock_now_ns(), .unload = {module}});
}

static TypeKind type_kind_get(ClassId type)
{
    ClassId parent = 0;
    uint32_t count = 0;
    if (clr_get_class_info2(agent.info, type, NULL, NULL, &parent, 0, &count, NULL) != S_OK ||
        !parent)
        return TYPE_OTHER;
    WRITER_AUTO(name);
    name_type(&name, parent);
    const char *text = writer_as_text(&name);
    if (strcmp(text, "System.ValueType") == 0 || strcmp(text, "System.Enum") == 0)
        return TYPE_VALUE;
    return strcmp(text, "System.MulticastDelegate") == 0 ? TYPE_DELEGATE : TYPE_OTHER;
}

void describe_type(ClassId type)
{
    if (channel_has_told(TOLD_SYMBOL, type))
        return;
    WRITER_AUTO(name);
    name_type(&name, type);
    Message message = {
        .type = MESSAGE_SYMBOL,
        .symbol = {type, 0, SYMBOL_TYPE, 0, writer_as_text(&name), type_kind_get(type)}};
    channel_tell_once(TOLD_SYMBOL, type, &message);
}

void describe_named_method(FunctionId function, MethodName *method)
{
    if (channel_has_told(TOLD_METHOD, function))
        return;
    describe_module(method->module, 0);
    Message message = {.type = MESSAGE_METHOD};
    message.method = (MethodMessage){
        .id = function,
        .module = method->module,
        .token = method->token,
        .instantiation = writer_as_text(&method->instantiation),
        .name = writer_as_text(&method->name),
        .parameters = writer_as_text(&method->parameters),
    };
    metadata_read_mvid(method->module, message.method.mvid);
    channel_tell_once(TOLD_METHOD, function, &message);
}

bool describe_method(FunctionId function)
{
    if (channel_has_told(TOLD_METHOD, function))
        return true;
    MethodName method;
    bool named = method_name_get(&method, function);
    if (named)
        describe_named_method(function, &method);
    method_name_clear(&method);
    return named;
}

void describe_method_from_event(const MethodEvent *event)
{
    WRITER_AUTO(type);
    writer_from_utf16(&type, event->type_name);
    WRITER_AUTO(name);
    name_respell(&name, writer_as_text(&type), false);
    writer_text(&name, type.size ? "." : "");
    writer_from_utf16(&name, event->name);
    Message message = {.type = MESSAGE_METHOD,
                       .method = {event->method, event->module, .name = writer_as_text(&name)}};
    if (event->is_generic && !event->is_dynamic) {
        message.method.token = event->token;
        message.method.instantiation = writer_as_text(&type);
        metadata_read_mvid(event->module, message.method.mvid);
    }
    channel_queue(&message);
}
