/* The agent as the runtime sees it: a class factory, and the callback object that it makes.
 * Both are static, so reference counts mean nothing. Callbacks only hand over to other files. */
#include "agent.h"
#include "code.h"
#include "describe.h"
#include "events.h"
#include "host/clock.h"
#include "meter.h"
#include "reasons/compilation.h"
#include "reasons/incidents.h"
#include "renew/compile.h"
#include "session.h"
#include "sparing.h"
#include "steer/steer.h"
#include "wire/address.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The slots of ICorProfilerCallback10, after corprof.idl. */
enum {
    ON_QUERY_INTERFACE = 0,
    ON_ADD_REF = 1,
    ON_RELEASE = 2,
    ON_INITIALIZE = 3,
    ON_SHUTDOWN = 4,
    ON_MODULE_LOADED = 14,
    ON_MODULE_UNLOADING = 15,
    ON_COMPILATION_STARTED = 23,
    ON_COMPILATION_FINISHED = 24,
    ON_INLINING = 28,
    ON_EXCEPTION_THROWN = 54,
    ON_GC_STARTED = 73,
    ON_GC_FINISHED = 75,
    ON_INITIALIZE_FOR_ATTACH = 80,
    ON_ATTACH_COMPLETE = 81,
    ON_RECOMPILATION_STARTED = 83,
    ON_RECOMPILATION_FINISHED = 85,
    ON_RECOMPILATION_ERROR = 86,
    ON_DYNAMIC_COMPILATION_STARTED = 92,
    ON_DYNAMIC_COMPILATION_FINISHED = 93,
    ON_EVENT_DELIVERED = 95,
    CALLBACK_SLOT_COUNT = 97,
};

enum {
    OLDEST_RUNTIME = 8
};

#define UNUSED __attribute__((unused))

static bool guid_equal(const Guid *a, const Guid *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static uint32_t on_reference(void)
{
    return 1;
}

static HResult on_anything_else(void)
{
    return S_OK;
}

static HResult on_query_interface(ComObject *self, const Guid *iid, ComObject **out)
{
    /* IUnknown, then ICorProfilerCallback 2 to 10. */
    static const Guid known[] = {
        {0x00000000, 0x0000, 0x0000, {0xc0, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x46}},
        {0x8a8cc829, 0xccf2, 0x49fe, {0xbb, 0xae, 0x0f, 0x02, 0x22, 0x28, 0x07, 0x1a}},
        {0x4fd2ed52, 0x7731, 0x4b8d, {0x94, 0x69, 0x03, 0xd2, 0xcc, 0x30, 0x86, 0xc5}},
        {0x7b63b2e3, 0x107d, 0x4d48, {0xb2, 0xf6, 0xf6, 0x1e, 0x22, 0x94, 0x70, 0xd2}},
        {0x8dfba405, 0x8c9f, 0x45f8, {0xbf, 0xfa, 0x83, 0xb1, 0x4c, 0xef, 0x78, 0xb5}},
        {0xfc13df4b, 0x4448, 0x4f4f, {0x95, 0x0c, 0xba, 0x8d, 0x19, 0xd0, 0x0c, 0x36}},
        {0xf76a2dba, 0x1d52, 0x4539, {0x86, 0x6c, 0x2a, 0xa5, 0x18, 0xf9, 0xef, 0xc3}},
        {0x5bed9b15, 0xc079, 0x4d47, {0xbf, 0xe2, 0x21, 0x5a, 0x14, 0x0c, 0x07, 0xe0}},
        {0x27583ec3, 0xc8f5, 0x482f, {0x80, 0x52, 0x19, 0x4b, 0x8c, 0xe4, 0x70, 0x5a}},
        {0xcec5b60e, 0xc69c, 0x495f, {0x87, 0xf6, 0x84, 0xd2, 0x8e, 0xe1, 0x6f, 0xfb}},
    };
    *out = NULL;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (guid_equal(iid, &known[i]))
            *out = self;
    return *out ? S_OK : E_NOINTERFACE;
}

static bool runtime_greet(ComObject *runtime)
{
    static const Guid info12 = {
        0x27b24ccd, 0x1cb1, 0x47c5, {0x96, 0xee, 0x98, 0x19, 0x0d, 0xc3, 0x09, 0x59}};
    return com_query_interface(runtime, &info12, &agent.info) == S_OK &&
           clr_get_runtime_information(agent.info, NULL, NULL, &agent.runtime_major,
                                       &agent.runtime_minor, &agent.runtime_patch, NULL, 0, NULL,
                                       NULL) == S_OK &&
           agent.runtime_major >= OLDEST_RUNTIME;
}

/* With nobody to serve, the agent leaves the process's one place for a profiler free. */
static HResult on_initialize(UNUSED ComObject *self, ComObject *runtime)
{
    if (!runtime_greet(runtime))
        return CORPROF_E_PROFILER_CANCEL_ACTIVATION;
    steer_start();
    if (!session_join_launcher() && !steer_is_requested())
        return CORPROF_E_PROFILER_CANCEL_ACTIVATION;
    session_subscribe();
    session_listen();
    session_start_worker();
    return S_OK;
}

static HResult on_initialize_for_attach(UNUSED ComObject *self, ComObject *runtime)
{
    if (!runtime_greet(runtime))
        return E_NOINTERFACE;
    session_listen();
    return agent.listener < 0 ? E_FAIL : S_OK;
}

static HResult on_attach_complete(void)
{
    session_start_worker();
    return S_OK;
}

static HResult on_shutdown(void)
{
    references_catch_up();
    session_finish();
    return S_OK;
}

/* For a host that calls exit without telling the runtime. */
__attribute__((destructor)) static void on_process_exit(void)
{
    session_finish();
}

static HResult on_module_loaded(UNUSED ComObject *self, ModuleId module, HResult status)
{
    if (!clr_failed(status)) {
        describe_module(module, clock_now_ns());
        channel_flush();
    }
    return S_OK;
}

static HResult on_module_unloading(UNUSED ComObject *self, ModuleId module)
{
    references_catch_up();
    describe_module_unload(module);
    return S_OK;
}

static HResult on_dynamic_compilation_started(UNUSED ComObject *self, FunctionId function)
{
    compilation_begin(function);
    return S_OK;
}

static HResult compilation_start(FunctionId function, bool is_rejit)
{
    compilation_begin(function);
    steer_compilation_started(function, is_rejit);
    renew_compilation_started(function, is_rejit);
    return S_OK;
}

static HResult on_compilation_started(UNUSED ComObject *self, FunctionId function)
{
    sparing_compilation_started();
    return compilation_start(function, false);
}

static HResult on_compilation_finished(UNUSED ComObject *self, FunctionId function)
{
    steer_compilation_finished(function);
    code_finish(function, 0);
    sparing_compilation_finished();
    return S_OK;
}

static HResult on_recompilation_started(UNUSED ComObject *self, FunctionId function)
{
    meter_recompilation_started();
    return compilation_start(function, true);
}

static HResult on_recompilation_finished(UNUSED ComObject *self, FunctionId function,
                                         uintptr_t rejit_id)
{
    steer_compilation_finished(function);
    renew_compilation_finished(function, rejit_id);
    code_finish(function, rejit_id);
    meter_recompilation_finished();
    return S_OK;
}

static HResult on_recompilation_error(UNUSED ComObject *self, UNUSED ModuleId module, Token method,
                                      UNUSED FunctionId function, HResult status)
{
    channel_note("the runtime cannot recompile method 0x%08x (0x%08x)", method, status);
    return S_OK;
}

static HResult on_inlining(UNUSED ComObject *self, FunctionId caller, FunctionId callee,
                           int32_t *allowed)
{
    *allowed = renew_allows_inline(callee) && steer_allows_inline(caller, callee);
    return S_OK;
}

static HResult on_exception_thrown(UNUSED ComObject *self, ObjectId exception)
{
    incidents_take_throw(exception);
    return S_OK;
}

static Message gc_message(bool begins)
{
    return (Message){.type = MESSAGE_GC,
                     .time_ns = clock_now_ns(),
                     .gc = {begins, (uint32_t)syscall(SYS_gettid)}};
}

static HResult on_gc_started(void)
{
    incidents_take_collection();
    Message message = gc_message(true);
    channel_queue(&message);
    return S_OK;
}

static HResult on_gc_finished(void)
{
    Message message = gc_message(false);
    channel_send(&message);
    return S_OK;
}

static HResult on_event_delivered(UNUSED ComObject *self, uintptr_t provider, uint32_t event_id,
                                  UNUSED uint32_t version, UNUSED uint32_t metadata_size,
                                  UNUSED const uint8_t *metadata, uint32_t size,
                                  const uint8_t *payload)
{
    events_deliver(provider, event_id, cursor_make(payload, size));
    return S_OK;
}

/* A callback may leave out the trailing parameters that it does not read: the caller owns them. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverride-init"
static const ComSlot callback_slots[CALLBACK_SLOT_COUNT] = {
    [0 ... CALLBACK_SLOT_COUNT - 1] = (ComSlot)on_anything_else,
    [ON_QUERY_INTERFACE] = (ComSlot)on_query_interface,
    [ON_ADD_REF] = (ComSlot)on_reference,
    [ON_RELEASE] = (ComSlot)on_reference,
    [ON_INITIALIZE] = (ComSlot)on_initialize,
    [ON_SHUTDOWN] = (ComSlot)on_shutdown,
    [ON_MODULE_LOADED] = (ComSlot)on_module_loaded,
    [ON_MODULE_UNLOADING] = (ComSlot)on_module_unloading,
    [ON_COMPILATION_STARTED] = (ComSlot)on_compilation_started,
    [ON_COMPILATION_FINISHED] = (ComSlot)on_compilation_finished,
    [ON_INLINING] = (ComSlot)on_inlining,
    [ON_EXCEPTION_THROWN] = (ComSlot)on_exception_thrown,
    [ON_GC_STARTED] = (ComSlot)on_gc_started,
    [ON_GC_FINISHED] = (ComSlot)on_gc_finished,
    [ON_INITIALIZE_FOR_ATTACH] = (ComSlot)on_initialize_for_attach,
    [ON_ATTACH_COMPLETE] = (ComSlot)on_attach_complete,
    [ON_RECOMPILATION_STARTED] = (ComSlot)on_recompilation_started,
    [ON_RECOMPILATION_FINISHED] = (ComSlot)on_recompilation_finished,
    [ON_RECOMPILATION_ERROR] = (ComSlot)on_recompilation_error,
    [ON_DYNAMIC_COMPILATION_STARTED] = (ComSlot)on_dynamic_compilation_started,
    [ON_DYNAMIC_COMPILATION_FINISHED] = (ComSlot)on_compilation_finished,
    [ON_EVENT_DELIVERED] = (ComSlot)on_event_delivered,
};
#pragma GCC diagnostic pop

static HResult factory_query_interface(ComObject *self, UNUSED const Guid *iid, ComObject **out)
{
    *out = self;
    return S_OK;
}

static HResult factory_create(UNUSED ComObject *self, UNUSED ComObject *outer, const Guid *iid,
                              ComObject **out)
{
    static const ComObject callbacks = {callback_slots};
    return on_query_interface((ComObject *)&callbacks, iid, out);
}

__attribute__((visibility("default"))) HResult
DllGetClassObject(const Guid *class_id, UNUSED const Guid *iid, ComObject **out)
{
    static const Guid ours = AGENT_CLSID_FIELDS;
    /* IClassFactory: IUnknown's three, CreateInstance, LockServer. */
    static const ComSlot slots[] = {(ComSlot)factory_query_interface, (ComSlot)on_reference,
                                    (ComSlot)on_reference, (ComSlot)factory_create,
                                    (ComSlot)on_anything_else};
    static const ComObject factory = {slots};
    *out = guid_equal(class_id, &ours) ? (ComObject *)&factory : NULL;
    return *out ? S_OK : E_FAIL;
}
