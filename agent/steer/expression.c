/* Walks the few operators that JitOperators names, and writes any other as a word. Every node is
 * copied before it is read and the walk is bounded, so a wrong layout cannot crash it. */
#include "steer/expression.h"

#include "agent.h"
#include "steer/variables.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_NODES = 48,
    MAX_STORE_DISTANCE = 96,
    SMALL_CONSTANT = 1 << 16, /* larger ones may be addresses */
    BINDS_LOOSEST = 0,
    BINDS_TIGHTEST = 9,
};

/* From JitOperators.add on, with C#'s precedence. */
static const struct {
    const char *symbol;
    int binds;
} BINARY[] = {
    {" + ", 7},   {" - ", 7},  {" * ", 8},  {" / ", 8},  {" % ", 8},  {" / ", 8},   {" % ", 8},
    {" | ", 1},   {" ^ ", 2},  {" & ", 3},  {" << ", 6}, {" >> ", 6}, {" >>> ", 6}, {" rol ", 6},
    {" ror ", 6}, {" == ", 4}, {" != ", 4}, {" < ", 5},  {" <= ", 5}, {" >= ", 5},  {" > ", 5},
};
enum {
    BINARY_ADD = 0,
    BINARY_MULTIPLY = 2,
    BINARY_SHIFT_LEFT = 10
};

static const char *const TYPE_NAMES[] = {
    [2] = "sbyte", "byte", "short", "ushort", "int", "uint", "long", "ulong", "float", "double",
};

typedef struct {
    Writer *out;
    const Compile *compile;
    const JitOperators *operators;
    uint32_t hash;
    unsigned nodes;
    bool detail; /* what is being written helps the reader, and is left out of the hash */
} Walk;

static void node_write(Walk *walk, uintptr_t address, int context);

static void shape_add(Walk *walk, const void *bytes, size_t size)
{
    if (!walk->detail)
        walk->hash = steering_hash(walk->hash, bytes, size);
}

/* Skips what has no value of its own: the left side of a comma. */
static bool node_read(const Walk *walk, uintptr_t address, JitNode *node)
{
    for (unsigned commas = 0; commas < MAX_NODES; commas++, address = node->second) {
        if (!memory_read(address, node, sizeof *node))
            return false;
        if (node->kind != walk->operators->comma)
            return true;
    }
    return false;
}

static bool is_binary(const Walk *walk, const JitNode *node, unsigned which)
{
    return node->kind == walk->operators->add + which;
}

static bool constant_read(const Walk *walk, uintptr_t address, int64_t *value)
{
    JitNode node;
    if (!node_read(walk, address, &node) || node.kind != walk->operators->integer)
        return false;
    *value = node.integer;
    return true;
}

static void integer_write(Walk *walk, int64_t value, uint8_t type)
{
    bool small = value > -SMALL_CONSTANT && value < SMALL_CONSTANT;
    if (small)
        shape_add(walk, &value, sizeof value);
    if (small || type == JIT_TYPE_INT)
        writer_format(walk->out, "%" PRId64, value);
    else
        writer_text(walk->out, type == JIT_TYPE_REF ? "object" : "constant");
}

/* The JIT spills parts of a statement to temporaries. What was stored reads better than "tmp". */
static void local_write(Walk *walk, const JitNode *node, int context)
{
    if (variable_write(walk->out, walk->compile, node->local)) {
        shape_add(walk, &node->local, sizeof node->local);
        return;
    }
    JitNode store = *node;
    for (unsigned i = 0; i < MAX_STORE_DISTANCE; i++) {
        if (!store.previous || !memory_read(store.previous, &store, sizeof store))
            break;
        if (store.kind == JIT_STORE_LOCAL && store.local == node->local) {
            Walk inner = *walk;
            inner.detail = true;
            node_write(&inner, store.stored, context);
            return;
        }
    }
    writer_text(walk->out, "tmp");
}

/* Takes "+ constant" off an address. */
static uintptr_t offset_strip(const Walk *walk, uintptr_t address, int64_t *offset)
{
    JitNode node;
    *offset = 0;
    return node_read(walk, address, &node) && is_binary(walk, &node, BINARY_ADD) &&
                   constant_read(walk, node.second, offset)
               ? node.first
               : address;
}

/* The JIT makes array + (long)index * size + header of array[index]. */
static void element_write(Walk *walk, uintptr_t address)
{
    int64_t header, scale;
    JitNode sum, node;
    uintptr_t start = offset_strip(walk, address, &header);
    if (!node_read(walk, start, &sum) || !is_binary(walk, &sum, BINARY_ADD)) {
        shape_add(walk, &header, sizeof header);
        node_write(walk, start, BINDS_TIGHTEST);
        writer_text(walk->out, "[constant]");
        return;
    }
    uintptr_t index = offset_strip(walk, sum.second, &header);
    if (node_read(walk, index, &node) &&
        (is_binary(walk, &node, BINARY_SHIFT_LEFT) || is_binary(walk, &node, BINARY_MULTIPLY)) &&
        constant_read(walk, node.second, &scale))
        index = node.first;
    if (node_read(walk, index, &node) && node.kind == walk->operators->cast)
        index = node.first;
    node_write(walk, sum.first, BINDS_TIGHTEST);
    writer_text(walk->out, "[");
    node_write(walk, index, BINDS_LOOSEST);
    writer_text(walk->out, "]");
}

static void load_write(Walk *walk, const JitNode *load)
{
    int64_t offset;
    JitNode base;
    uintptr_t start = offset_strip(walk, load->first, &offset);
    if (!node_read(walk, start, &base))
        base = (JitNode){0};
    /* Offsets from native pointers, such as a generic dictionary's slots, vary between runs. */
    if (base.type != JIT_TYPE_LONG)
        shape_add(walk, &offset, sizeof offset);

    if (base.kind == walk->operators->integer) {
        writer_text(walk->out, "static");
    } else if (base.kind == walk->operators->array_address) {
        element_write(walk, base.first);
        if (offset)
            writer_format(walk->out, ".field%" PRId64, offset);
    } else if (base.type == JIT_TYPE_REF && offset == 0) {
        node_write(walk, start, BINDS_TIGHTEST);
        writer_text(walk->out, ".GetType()");
    } else if (base.type != JIT_TYPE_LONG) {
        node_write(walk, start, BINDS_TIGHTEST);
        writer_text(walk->out, ".");
        if (base.kind != JIT_LOCAL ||
            !variable_write_field(walk->out, walk->compile, base.local, offset))
            writer_format(walk->out, "field%" PRId64, offset);
    } else {
        writer_text(walk->out, "[");
        node_write(walk, start, BINDS_LOOSEST);
        writer_format(walk->out, offset ? " + %" PRId64 "]" : "]", offset);
    }
}

static void binary_write(Walk *walk, const JitNode *node, unsigned which, int context)
{
    int binds = BINARY[which].binds;
    int64_t value;
    writer_text(walk->out, binds < context ? "(" : "");
    node_write(walk, node->first, binds);
    if (which == BINARY_ADD && constant_read(walk, node->second, &value) && value < 0 &&
        value > -SMALL_CONSTANT) {
        shape_add(walk, &value, sizeof value);
        writer_format(walk->out, " - %" PRId64, -value);
    } else {
        writer_text(walk->out, BINARY[which].symbol);
        node_write(walk, node->second, binds + 1);
    }
    writer_text(walk->out, binds < context ? ")" : "");
}

static void prefix_write(Walk *walk, const JitNode *node)
{
    if (node->kind != walk->operators->cast)
        writer_text(walk->out, node->kind == walk->operators->negate ? "-" : "~");
    else if (node->type < sizeof TYPE_NAMES / sizeof *TYPE_NAMES && TYPE_NAMES[node->type])
        writer_format(walk->out, "(%s)", TYPE_NAMES[node->type]);
    node_write(walk, node->first, BINDS_TIGHTEST);
}

static const char *operator_word(const JitOperators *operators, uint8_t kind)
{
    if (kind == operators->call)
        return "call()";
    if (kind == operators->intrinsic)
        return "simd()";
    return kind == operators->vector ? "vector constant" : "op()";
}

static void node_write(Walk *walk, uintptr_t address, int context)
{
    const JitOperators *operators = walk->operators;
    JitNode node;
    if (++walk->nodes > MAX_NODES || !node_read(walk, address, &node)) {
        writer_text(walk->out, "...");
        return;
    }
    uint8_t kind = node.kind;
    shape_add(walk, (uint8_t[]){kind, node.type}, 2);
    if (kind == JIT_LOCAL || kind == JIT_LOCAL_FIELD) {
        local_write(walk, &node, context);
        writer_text(walk->out, kind == JIT_LOCAL_FIELD ? ".field" : "");
    } else if (kind == operators->integer) {
        integer_write(walk, node.integer, node.type);
    } else if (kind == operators->real) {
        shape_add(walk, &node.real, sizeof node.real);
        writer_format(walk->out, "%g", node.real);
    } else if (kind == operators->load) {
        load_write(walk, &node);
    } else if (kind == operators->array_length) {
        node_write(walk, node.first, BINDS_TIGHTEST);
        writer_text(walk->out, ".Length");
    } else if (kind == operators->array_address) {
        writer_text(walk->out, "&");
        element_write(walk, node.first);
    } else if (kind == operators->cast || kind == operators->negate ||
               kind == operators->complement) {
        prefix_write(walk, &node);
    } else if (kind >= operators->add && kind < operators->add + sizeof BINARY / sizeof *BINARY) {
        binary_write(walk, &node, kind - operators->add, context);
    } else {
        writer_text(walk->out, operator_word(operators, kind));
    }
}

uint32_t expression_write(Writer *out, uintptr_t tree, const Compile *compile)
{
    Walk walk = {out, compile, &steer.layout->operators, STEERING_HASH_SEED};
    node_write(&walk, tree, BINDS_LOOSEST);
    return walk.hash;
}
