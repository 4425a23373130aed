/* Memory that is cleared though the program did not ask for it: a stackalloc, the locals of a
 * frame, or a large struct. The JIT calls a helper, or loops, or writes zeros in line. */
#include <inttypes.h>
#include <string.h>

#include "explain/hot_code.h"
#include "explain/kind.h"

enum {
    LEAST_BYTES = 64,
    STACKALLOC_REACH = 12, /* instructions from growing the stack to clearing it */
};

static const char *const CLEARERS[] = {"CORINFO_HELP_MEMZERO", "CORINFO_HELP_*MEMSET",
                                       "System.SpanHelpers.ClearWithoutReferences", NULL};

static bool in_prolog(const HotCode *code, int instruction)
{
    return listing_instruction(code->listing, instruction)->part == LISTING_PROLOG;
}

static bool grows_stack(const HotCode *code, int instruction)
{
    return code->transfers[instruction].kind == TRANSFER_GROW_STACK &&
           listing_instruction(code->listing, instruction)->part == LISTING_BODY;
}

/* A small stackalloc is a part of the frame, and only its line tells of it. */
static bool is_stackalloc(const HotCode *code, int instruction)
{
    const ListingLine *line =
        listing_source_line(code->listing, listing_instruction(code->listing, instruction)->line);
    bool found = line && line->text && strstr(line->text, "stackalloc");
    for (int i = instruction; i >= MAX(instruction - STACKALLOC_REACH, 0) && !found; i--)
        found = grows_stack(code, i) || (code->transfers[i].kind == TRANSFER_PUSH &&
                                         code->transfers[i].from.kind == LOCATION_CONSTANT);
    return found;
}

static Cause cause_for(const HotCode *code, int instruction, int64_t bytes)
{
    Analysis *analysis = code->analysis;
    const char *amount = bytes > 0 ? analysis_text(analysis, "%" PRId64 " bytes", bytes) : "all";
    Cause cause = {.kind = "zeroing", .certainty = CERTAINTY_CERTAIN, .least_share = 0.02};
    if (in_prolog(code, instruction)) {
        cause.key = "frame";
        cause.scope = SCOPE_METHOD;
        cause.text = "Every call begins by clearing this method's large locals, and those of the "
                     "methods inlined into it, even on paths that never use them.";
        cause.remedy = "Move rare paths that need large structs, buffers or interpolated strings "
                       "to a [MethodImpl(MethodImplOptions.NoInlining)] method. [SkipLocalsInit] "
                       "spares those without references.";
    } else if (is_stackalloc(code, instruction)) {
        cause.key = "stackalloc";
        cause.is_direct = true;
        cause.text = analysis_text(analysis, "Clears %s of the stackalloc every time.", amount);
        cause.remedy =
            "Put [SkipLocalsInit] on the method if it writes before it reads (this needs "
            "AllowUnsafeBlocks), or ask for fewer bytes.";
    } else {
        cause.key = "struct";
        cause.certainty = CERTAINTY_LIKELY;
        cause.text = analysis_text(analysis, "Clears %s of a struct or buffer every time.", amount);
        cause.remedy = "Make it smaller, clear only the part that is used, or reuse one; "
                       "Unsafe.SkipInit leaves a new struct as it is.";
    }
    return cause;
}

static bool stores_zero(const HotCode *code, int instruction)
{
    const Transfer *store = &code->transfers[instruction];
    if (store->kind == TRANSFER_PUSH)
        return location_equal(store->from, (Location){LOCATION_CONSTANT, 0});
    if (store->kind != TRANSFER_MOVE || !code->disasm->instructions[instruction].stores)
        return false;
    /* A loop that clears has its zero from the code before it. */
    int writer = instruction;
    while (writer >= 0 && !transfer_clobbers(&code->transfers[writer], store->from) &&
           (in_prolog(code, writer) || code->disasm->instructions[writer].block ==
                                           code->disasm->instructions[instruction].block))
        writer--;
    return writer >= 0 && transfer_clobbers(&code->transfers[writer], store->from) &&
           code->transfers[writer].kind == TRANSFER_MOVE &&
           location_equal(code->transfers[writer].from, (Location){LOCATION_CONSTANT, 0});
}

/* Zeros that go to the heap may be waiting for the cache, and are the program's own doing. */
static void block_search(const HotCode *code, const Block *block)
{
    int first = (int)block->first, last = first + (int)block->count - 1, blamed = LISTING_NONE;
    bool repeats = block->taken != DISASM_NONE && &code->disasm->blocks[block->taken] == block;
    int64_t bytes = 0;
    g_autofree bool *clears = g_new0(bool, block->count);
    for (int i = first; i <= last; i++) {
        clears[i - first] = stores_zero(code, i) && (code->disasm->instructions[i].on_stack ||
                                                     in_prolog(code, i) || is_stackalloc(code, i));
        bytes += clears[i - first] ? code->transfers[i].size : 0;
        blamed = blamed == LISTING_NONE && clears[i - first] ? i : blamed;
    }
    if (blamed == LISTING_NONE)
        return;
    repeats &= in_prolog(code, blamed) || code->transfers[blamed].kind == TRANSFER_PUSH;
    if (!repeats && bytes < LEAST_BYTES)
        return;
    Cause cause = cause_for(code, blamed, repeats ? 0 : bytes);
    for (int i = first; i <= last; i++)
        if (repeats || clears[i - first])
            hot_code_charge(code, &cause, repeats ? MAX(i - 1, 0) : i, blamed);
}

static void search(const HotCode *code)
{
    for (int i = 0; i < code->count; i++) {
        bool calls = hot_code_calls(code, i, CLEARERS);
        if (!calls && code->transfers[i].kind != TRANSFER_BLOCK_CLEAR)
            continue;
        int64_t bytes = calls ? MAX(hot_code_argument(code, i, 1), 0) : 0;
        bytes = calls && bytes == 0 ? hot_code_argument(code, i, 2) : bytes;
        Cause cause = cause_for(code, i, bytes);
        hot_code_charge(code, &cause, i, i);
    }
    for (uint32_t i = 0; i < code->disasm->block_count; i++) {
        const Block *block = &code->disasm->blocks[i];
        if (hot_code_heat(code, (int)block->first, (int)(block->first + block->count)) > 0)
            block_search(code, block);
    }
}

static void find(Analysis *analysis)
{
    hot_code_each(analysis, search);
}

const Kind kind_zeroing = {PRECEDENCE_HELPER, find};
