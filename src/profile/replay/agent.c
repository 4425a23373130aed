/* Adds what the agents say to a Profile. An agent speaks in the runtime's pointers, which hold in
 * one process and until an unload; here they become methods and modules that hold everywhere. */
#include "profile/state.h"

typedef struct {
    const Module *module;
    GPtrArray *code; /* its CodeVersions, if it can be unloaded; else NULL */
} LoadedModule;

typedef struct {
    const Method *method;
    uint64_t module_id;
} LoadedMethod;

static void loaded_module_free(void *pointer)
{
    LoadedModule *loaded = pointer;
    g_clear_pointer(&loaded->code, g_ptr_array_unref);
    g_free(loaded);
}

AgentState *process_agent_state(ProcessState *process)
{
    if (process->agent)
        return process->agent;
    AgentState *agent = process->agent = g_new0(AgentState, 1);
    agent->code = range_index_new();
    agent->precompiled = range_index_new();
    agent->collections = range_index_new();
    agent->modules = g_hash_table_new_full(NULL, NULL, NULL, loaded_module_free);
    agent->methods = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    agent->never_inlined = g_hash_table_new(NULL, NULL);
    agent->histograms = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    agent->names = g_hash_table_new(NULL, NULL);
    agent->doors = g_hash_table_new(NULL, NULL);
    return agent;
}

void agent_state_free(AgentState *agent)
{
    if (!agent)
        return;
    range_index_free(agent->code);
    range_index_free(agent->precompiled);
    range_index_free(agent->collections);
    g_hash_table_unref(agent->modules);
    g_hash_table_unref(agent->methods);
    g_hash_table_unref(agent->never_inlined);
    g_hash_table_unref(agent->histograms);
    g_hash_table_unref(agent->names);
    g_hash_table_unref(agent->doors);
    g_free(agent);
}

static void *id_lookup(GHashTable *table, uint64_t id)
{
    return g_hash_table_lookup(table, GSIZE_TO_POINTER(id));
}

static const AgentState *agent_of(const Process *process)
{
    return process ? ((const ProcessState *)process)->agent : NULL;
}

const Method *profile_method_by_id(G_GNUC_UNUSED const Profile *profile, const Process *process,
                                   uint64_t function_id)
{
    const AgentState *agent = agent_of(process);
    const LoadedMethod *loaded = agent ? id_lookup(agent->methods, function_id) : NULL;
    return loaded ? loaded->method : NULL;
}

const AddressName *profile_address_name(G_GNUC_UNUSED const Profile *profile,
                                        const Process *process, uint64_t address)
{
    const AgentState *agent = agent_of(process);
    return agent ? id_lookup(agent->names, address) : NULL;
}

const CodeVersion *profile_code_at(G_GNUC_UNUSED const Profile *profile, const Process *process,
                                   uint64_t address, uint64_t time)
{
    const AgentState *agent = agent_of(process);
    if (!agent)
        return NULL;
    const CodeVersion *code = range_index_find(agent->code, address, time);
    if (code && time < code->unload_time)
        return code;
    return range_index_find(agent->precompiled, address, time);
}

static void hello_apply(Profile *profile, ProcessState *process, const HelloMessage *hello)
{
    g_autofree char *version = g_strdup_printf("%u.%u.%u", hello->runtime_major,
                                               hello->runtime_minor, hello->runtime_patch);
    process->process.runtime_version =
        g_string_chunk_insert_const(profile->state->strings, version);
    process->process.command = g_string_chunk_insert(profile->state->strings, hello->command_line);
    process->process.attached = hello->attached;
    /* A single-file program has the runtime in it, whatever it is called. */
    if (hello->runtime_path && hello->runtime_path[0] == '/')
        profile_intern_image(profile, hello->runtime_path)->kind = CODE_RUNTIME;
}

static void module_apply(Profile *profile, AgentState *agent, const ModuleMessage *from)
{
    LoadedModule *loaded = g_new(LoadedModule, 1);
    *loaded = (LoadedModule){profile_intern_module(profile, from->path, from->mvid),
                             from->flags & MODULE_COLLECTIBLE ? g_ptr_array_new() : NULL};
    g_hash_table_insert(agent->modules, GSIZE_TO_POINTER(from->id), loaded);
}

static void code_unload(CodeVersion *code, uint64_t time)
{
    if (code)
        code->unload_time = MIN(code->unload_time, time);
}

static void module_unload(AgentState *agent, uint64_t id, uint64_t time)
{
    const LoadedModule *loaded = id_lookup(agent->modules, id);
    for (guint i = 0; loaded && loaded->code && i < loaded->code->len; i++)
        code_unload(loaded->code->pdata[i], time);
    g_hash_table_remove(agent->modules, GSIZE_TO_POINTER(id));
}

static void method_apply(Profile *profile, AgentState *agent, const MethodMessage *from)
{
    const LoadedModule *module = id_lookup(agent->modules, from->module);
    Method pattern = {.kind = CODE_MANAGED,
                      .name = from->name,
                      .signature = from->parameters,
                      .instantiation = from->instantiation,
                      .module =
                          module ? module->module : profile_intern_module(profile, "", from->mvid),
                      .token = from->token};
    LoadedMethod *loaded = g_new(LoadedMethod, 1);
    *loaded = (LoadedMethod){profile_intern_method(profile, &pattern), from->module};
    g_hash_table_insert(agent->methods, GSIZE_TO_POINTER(from->id), loaded);
}

static void maps_copy(Profile *profile, CodeVersion *code, const CodeMessage *from)
{
    CodeMapping *il_map = profile_allocate(profile, from->il_count, sizeof *il_map);
    for (uint32_t i = 0; i < from->il_count; i++)
        il_map[i] = (CodeMapping){from->il_map[i].native_offset, from->il_map[i].il_offset};
    code->il_map = il_map;
    code->il_map_count = from->il_count;

    CodeInline *inlines = profile_allocate(profile, from->node_count, sizeof *inlines);
    for (uint32_t i = 0; i < from->node_count; i++) {
        const InlineNode *node = &from->nodes[i];
        inlines[i] = (CodeInline){i ? profile_method_by_id(profile, code->process, node->method)
                                    : code->method,
                                  node->parent, node->call_il_offset};
    }
    code->inlines = inlines;
    code->inline_count = from->node_count;

    CodeMapping *inline_map = profile_allocate(profile, from->inline_count, sizeof *inline_map);
    for (uint32_t i = 0; i < from->inline_count; i++) {
        const InlineMapping *entry = &from->inline_map[i];
        inline_map[i] = (CodeMapping){entry->native_offset, entry->il_offset, entry->node};
    }
    code->inline_map = inline_map;
    code->inline_map_count = from->inline_count;
}

static void code_apply(Profile *profile, ProcessState *process, const Message *message)
{
    const CodeMessage *from = &message->code;
    AgentState *agent = process->agent;
    const LoadedMethod *loaded = id_lookup(agent->methods, from->method);
    if (!loaded)
        return;
    CodeVersion *code =
        profile_add_code(profile, loaded->method, from->address, from->size, message->time_ns);
    code->process = &process->process;
    code->tier = from->tier;
    code->function_id = from->method;
    code->rejit_id = from->rejit_id;
    if (from->byte_count == from->size)
        code->bytes = profile_keep_bytes(profile, from->bytes, from->size);
    maps_copy(profile, code, from);
    range_index_add(agent->code, code->start, code->size, code->load_time, code);

    const LoadedModule *module = id_lookup(agent->modules, loaded->module_id);
    if (module && module->code)
        g_ptr_array_add(module->code, code);
}

/* Stubs are often named only after they have run, so their names hold from the start. */
static void symbol_apply(Profile *profile, ProcessState *process, const SymbolMessage *from)
{
    AddressName *name = profile_allocate(profile, 1, sizeof *name);
    *name = (AddressName){g_string_chunk_insert_const(profile->state->strings, from->name),
                          from->kind, from->method, from->type_kind};
    g_hash_table_insert(process->agent->names, GSIZE_TO_POINTER(from->address), name);
    if (from->size == 0)
        return;
    Method pattern = {.kind = from->kind == SYMBOL_HELPER ? CODE_RUNTIME : CODE_STUB,
                      .name = from->name};
    CodeVersion *code = profile_add_code(profile, profile_intern_method(profile, &pattern),
                                         from->address, from->size, 0);
    code->process = &process->process;
    range_index_add(process->agent->code, code->start, code->size, 0, code);
}

static void iteration_apply(Profile *profile, AgentState *agent, const Message *message)
{
    if (message->iteration.stage != ITERATION_WORKLOAD_ACTUAL)
        return;
    ProfileIteration iteration = {agent->iteration_start, message->time_ns,
                                  message->iteration.operations};
    agent->iteration_start = message->iteration.begins ? message->time_ns : 0;
    GArray *all = profile->iterations;
    uint64_t last_end = all->len ? g_array_index(all, ProfileIteration, all->len - 1).end_time : 1;
    if (!message->iteration.begins && iteration.start_time >= last_end &&
        iteration.end_time >= iteration.start_time)
        g_array_append_val(all, iteration);
}

/* A background collection ends on another thread than it began on. Its thread is known by name. */
static void gc_apply(AgentState *agent, const Message *message)
{
    if (message->gc.begins) {
        agent->collection_start = message->time_ns;
        agent->collection_tid = message->gc.tid;
    } else if (message->gc.tid == agent->collection_tid &&
               message->time_ns > agent->collection_start) {
        range_index_add(agent->collections, agent->collection_start,
                        message->time_ns - agent->collection_start, 0,
                        GUINT_TO_POINTER(agent->collection_tid));
        agent->collection_tid = 0;
    }
}

/* The process that an agent speaks for: the last to have said HELLO under that pid. An exec that
 * the kernel has reported since does not count, because the agent's last words can come later. */
static ProcessState *speaker_find(Profile *profile, uint32_t pid, const Message *message)
{
    if (message->type == MESSAGE_HELLO)
        return profile_process_at(profile, pid, PROFILE_FOREVER);
    ProcessState *process =
        profile_process_at(profile, pid, message->time_ns ? message->time_ns : PROFILE_FOREVER);
    if (!process->process.runtime_version && process->previous &&
        process->previous->process.runtime_version)
        return process->previous;
    return process;
}

void profile_apply_message(Profile *profile, uint32_t pid, const Message *message)
{
    ProcessState *process = speaker_find(profile, pid, message);
    AgentState *agent = process_agent_state(process);
    switch (message->type) {
    case MESSAGE_HELLO:
        hello_apply(profile, process, &message->hello);
        break;
    case MESSAGE_MODULE:
        module_apply(profile, agent, &message->module);
        break;
    case MESSAGE_MODULE_UNLOAD:
        module_unload(agent, message->unload.id, message->time_ns);
        break;
    case MESSAGE_METHOD:
        method_apply(profile, agent, &message->method);
        break;
    case MESSAGE_CODE:
        code_apply(profile, process, message);
        break;
    case MESSAGE_CODE_UNLOAD:
        code_unload(range_index_find(agent->code, message->unload.id, message->time_ns),
                    message->time_ns);
        break;
    case MESSAGE_SYMBOL:
        symbol_apply(profile, process, &message->symbol);
        break;
    case MESSAGE_COMPILATION:
        compilation_apply(profile, process, message);
        break;
    case MESSAGE_INCIDENT:
        incident_apply(profile, process, message);
        break;
    case MESSAGE_ITERATION:
        iteration_apply(profile, agent, message);
        break;
    case MESSAGE_NOTE:
        if (message->note.kind == NOTE_STOOD_DOWN)
            agent->silent_from = message->time_ns;
        break;
    case MESSAGE_GC:
        gc_apply(agent, message);
        break;
    default:
        break;
    }
}
