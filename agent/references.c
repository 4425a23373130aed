/* An address in code may be an entry stub, a cell, a helper or a type. Each is tried in turn. */
#include "references.h"

#include "agent.h"
#include "cpu.h"
#include "describe.h"
#include "handles.h"
#include "internal_calls.h"
#include "names.h"
#include "snapshot.h"

enum {
    LOWEST_ADDRESS = 0x10000
};
#define HIGHEST_ADDRESS (UINT64_C(1) << 47)

typedef struct {
    SymbolKind kind;
    FunctionId method;
    Writer name;
} Finding;

typedef struct {
    uintptr_t address;
    ReferenceKind kind;
} Reference;

static bool find_method(Finding *finding, FunctionId function)
{
    int32_t is_dynamic = true;
    clr_is_function_dynamic(agent.info, function, &is_dynamic);
    if (is_dynamic)
        return false;
    MethodName method;
    bool named = method_name_get(&method, function);
    if (named) {
        describe_named_method(function, &method);
        finding->kind = SYMBOL_METHOD;
        finding->method = function;
        writer_text(&finding->name, writer_as_text(&method.name));
    }
    method_name_clear(&method);
    return named;
}

static bool find_text(Finding *finding, SymbolKind kind, const char *name)
{
    finding->kind = kind;
    writer_text(&finding->name, name ? name : "");
    return name != NULL;
}

/* An entry stub or a helper. Compiled code has a CODE message of its own. */
static bool find_entry(Finding *finding, uintptr_t address)
{
    uintptr_t method = cpu_entry_stub_method(address);
    if (handle_method_owner(method))
        return find_method(finding, method);
    return find_text(finding, SYMBOL_HELPER, helper_name(address)) ||
           internal_call_name(&finding->name, address);
}

/* What a cell or a jump stub leads to, which the command cannot follow for itself. */
static bool find_destination(Finding *finding, uintptr_t address)
{
    if (find_entry(finding, address))
        return true;
    FunctionId function = 0;
    uintptr_t rejit_id = 0;
    if (clr_get_function_from_ip3(agent.info, address, &function, &rejit_id) == S_OK && function)
        return find_method(finding, function);
    return false;
}

static bool find_code(Finding *finding, uintptr_t address)
{
    if (find_entry(finding, address))
        return true;
    uintptr_t target = cpu_jump_stub_target(address);
    return target && find_destination(finding, target);
}

static bool find_cell(Finding *finding, uintptr_t cell)
{
    uintptr_t content = cell % sizeof(uintptr_t) ? 0 : snapshot_read_pointer(cell);
    if (!content)
        return false;
    uintptr_t method = cpu_entry_cell_method(cell);
    if (handle_method_owner(method))
        return find_method(finding, method);
    if (cpu_is_dispatch_stub(content))
        return find_text(finding, SYMBOL_DISPATCH, "interface dispatch");
    return find_destination(finding, content);
}

static bool find(Finding *finding, uintptr_t address, ReferenceKind kind)
{
    switch (kind) {
    case REFERENCE_BRANCH:
        return find_code(finding, address);
    case REFERENCE_CELL:
        return find_cell(finding, address);
    default:
        return find_code(finding, address) || find_cell(finding, address);
    }
}

static void reference_describe(uintptr_t address, ReferenceKind kind)
{
    if (address < LOWEST_ADDRESS || address >= HIGHEST_ADDRESS ||
        channel_has_told(TOLD_SYMBOL, address))
        return;
    if (kind == REFERENCE_CONSTANT && handle_is_type(address)) {
        describe_type(address);
        return;
    }
    Finding finding = {0};
    bool found = find(&finding, address, kind);
    Message message = {
        .type = MESSAGE_SYMBOL,
        .symbol = {address, 0, finding.kind, finding.method, writer_as_text(&finding.name)}};
    channel_tell_once(TOLD_SYMBOL, address, found ? &message : NULL);
    writer_clear(&finding.name);
}

static void reference_note(uintptr_t address, ReferenceKind kind)
{
    writer_bytes(&agent.references.noted, &(Reference){address, kind}, sizeof(Reference));
}

/* Once modules come and go, an address is safe to follow only while its code is being compiled. */
void references_describe(const CodeMessage *code)
{
    if (!(agent.watch & WATCH_UNHURRIED) || tier_is_optimised(code->tier) || agent.saw_unload) {
        cpu_find_references(code, reference_describe);
        return;
    }
    pthread_mutex_lock(&agent.references.lock);
    cpu_find_references(code, reference_note);
    pthread_mutex_unlock(&agent.references.lock);
}

void references_catch_up(void)
{
    if (!(agent.watch & WATCH_UNHURRIED) || !unloading_try_hold())
        return;
    pthread_mutex_lock(&agent.references.lock);
    Writer noted = agent.references.noted;
    agent.references.noted = (Writer){0};
    pthread_mutex_unlock(&agent.references.lock);
    const Reference *references = (const Reference *)noted.data;
    snapshot_begin();
    for (size_t i = 0; i < noted.size / sizeof(Reference) && !agent.saw_unload && !agent.shut_down;
         i++)
        reference_describe(references[i].address, references[i].kind);
    snapshot_end();
    unloading_release();
    writer_clear(&noted);
}
