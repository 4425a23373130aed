/* The runtime crashes if it is handed a wrong id, and the addresses found in code may be anything.
 * So an address is only ever read through the kernel, and becomes an id only once the runtime's own
 * structures have been seen to point back at it. A layout that changes in a later runtime makes
 * those checks fail, and costs names, not the process. */
#include "references.h"

#include "agent.h"
#include "cpu.h"
#include "describe.h"
#include "names.h"

/* The starts of the runtime's MethodTable, EEClass, MethodDesc and MethodDescChunk. */
typedef struct {
    uint32_t flags, base_size, more_flags;
    uint16_t virtual_count, interface_count;
    uintptr_t parent, module, auxiliary;
    uintptr_t class_or_canonical; /* Tagged if it is the table that this one shares code with. */
} MethodTable;

typedef struct {
    uintptr_t guid, optional_fields, method_table;
} ClassRecord;

typedef struct {
    uint16_t token_and_flags;
    uint8_t chunk_index; /* The distance from the chunk's first method, in words. */
} MethodRecord;

typedef struct {
    uintptr_t method_table, next;
    uint8_t last_word, last_method; /* Its size in words and its count of methods, less one. */
} MethodChunk;

enum {
    CANONICAL_TAG_MASK = 3,
    LOWEST_ADDRESS = 0x10000
};
#define HIGHEST_ADDRESS (UINT64_C(1) << 47)

static bool record_read(uintptr_t address, void *record, size_t size)
{
    return address && address % sizeof(uintptr_t) == 0 && memory_read(address, record, size);
}

static bool method_table_read(uintptr_t address, MethodTable *table)
{
    return record_read(address, table, sizeof *table) &&
           channel_has_told(TOLD_MODULE, table->module);
}

/* Other structures of the runtime point at each other just as a table and its class do, so the
 * table and its parent must also name modules that are loaded. */
static bool is_method_table(uintptr_t address)
{
    MethodTable table, parent;
    if (!method_table_read(address, &table) ||
        (table.parent && !method_table_read(table.parent, &parent)))
        return false;
    MethodTable canonical = table;
    if (table.class_or_canonical & CANONICAL_TAG_MASK) {
        address = table.class_or_canonical & ~(uintptr_t)CANONICAL_TAG_MASK;
        if (!method_table_read(address, &canonical) ||
            canonical.virtual_count != table.virtual_count ||
            canonical.base_size != table.base_size)
            return false;
    }
    ClassRecord class;
    return record_read(canonical.class_or_canonical, &class, sizeof class) &&
           class.method_table == address;
}

/* For what an entry stub holds: some stubs of that shape hold other things. */
static bool is_method(uintptr_t address)
{
    MethodRecord method;
    MethodChunk chunk;
    return record_read(address, &method, sizeof method) &&
           record_read(address - method.chunk_index * sizeof(uintptr_t) - sizeof chunk, &chunk,
                       sizeof chunk) &&
           method.chunk_index <= chunk.last_word && chunk.last_method <= chunk.last_word &&
           (!chunk.next || memory_read_pointer(chunk.next) == chunk.method_table) &&
           is_method_table(chunk.method_table);
}

typedef struct {
    SymbolKind kind;
    FunctionId method;
    Writer name;
} Finding;

static bool find_method(Finding *finding, FunctionId function)
{
    int32_t is_dynamic = true;
    clr_is_function_dynamic(agent.info, function, &is_dynamic);
    if (is_dynamic || !describe_method(function))
        return false;
    MethodName method;
    method_name_get(&method, function);
    finding->kind = SYMBOL_METHOD;
    finding->method = function;
    writer_text(&finding->name, writer_as_text(&method.name));
    method_name_clear(&method);
    return true;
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
    if (is_method(method))
        return find_method(finding, method);
    return find_text(finding, SYMBOL_HELPER, helper_name(address));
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
    uintptr_t content = cell % sizeof(uintptr_t) ? 0 : memory_read_pointer(cell);
    if (!content)
        return false;
    uintptr_t method = cpu_entry_cell_method(cell);
    if (is_method(method))
        return find_method(finding, method);
    if (cpu_is_dispatch_stub(content))
        return find_text(finding, SYMBOL_DISPATCH, "interface dispatch");
    return find_destination(finding, content);
}

static bool find_type(Finding *finding, uintptr_t address)
{
    if (!is_method_table(address))
        return false;
    finding->kind = SYMBOL_TYPE;
    name_type(&finding->name, address);
    return true;
}

static bool find(Finding *finding, uintptr_t address, ReferenceKind kind)
{
    switch (kind) {
    case REFERENCE_BRANCH:
        return find_code(finding, address);
    case REFERENCE_CELL:
        return find_cell(finding, address);
    default:
        return find_type(finding, address) || find_code(finding, address) ||
               find_cell(finding, address);
    }
}

static void reference_describe(uintptr_t address, ReferenceKind kind)
{
    if (address < LOWEST_ADDRESS || address >= HIGHEST_ADDRESS ||
        channel_has_told(TOLD_SYMBOL, address))
        return;
    Finding finding = {0};
    bool found = find(&finding, address, kind);
    Message message = {
        .type = MESSAGE_SYMBOL,
        .symbol = {address, 0, finding.kind, finding.method, writer_as_text(&finding.name)}};
    channel_tell_once(TOLD_SYMBOL, address, found ? &message : NULL);
    writer_clear(&finding.name);
}

void references_describe(const CodeMessage *code)
{
    cpu_find_references(code, reference_describe);
}
