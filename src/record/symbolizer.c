/* A file is opened when a sample first falls in it, and stays open. */
#include "record/symbolizer.h"

#include "symbols/bundle.h"
#include "symbols/elf.h"
#include "symbols/readytorun/readytorun.h"

enum {
    ADDRESS_BITS = 48
};

/* All NULL for a file that cannot be read. */
typedef struct {
    ElfSymbols *native;
    ElfFrames *frames;
    Assembly *assembly;
    ReadyToRun *precompiled;
} OpenImage;

struct Symbolizer {
    Profile *profile;
    RecordSink sink;
    GHashTable *images;           /* Image -> OpenImage */
    GHashTable *kernel_addresses; /* a set */
    GHashTable *imports; /* a set of the cells that were named, each with its process above it */
};

static void open_image_free(void *pointer)
{
    OpenImage *open = pointer;
    elf_symbols_free(open->native);
    elf_frames_free(open->frames);
    readytorun_free(open->precompiled);
    assembly_free(open->assembly);
    g_free(open);
}

Symbolizer *symbolizer_new(Profile *profile, RecordSink sink)
{
    Symbolizer *symbolizer = g_new(Symbolizer, 1);
    *symbolizer =
        (Symbolizer){profile, sink, g_hash_table_new_full(NULL, NULL, NULL, open_image_free),
                     g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    g_hash_table_unref(symbolizer->images);
    g_hash_table_unref(symbolizer->kernel_addresses);
    g_hash_table_unref(symbolizer->imports);
    g_free(symbolizer);
}

/* A process in a container has other files under the same names, so ask for its own while it is
 * there. */
static char *image_local_path(const Image *image, uint32_t pid)
{
    g_autofree char *own = g_strdup_printf("/proc/%u/root%s", pid, image->path);
    g_autofree char *program = bundle_path_of(own);
    return program || g_file_test(own, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&own)
                                                               : g_strdup(image->path);
}

static const OpenImage *image_open(Symbolizer *symbolizer, Image *image, uint32_t pid)
{
    OpenImage *open = g_hash_table_lookup(symbolizer->images, image);
    if (open)
        return open;
    open = g_new0(OpenImage, 1);
    g_hash_table_insert(symbolizer->images, image, open);
    if (image->path[0] != '/')
        return open;
    g_autofree char *path = image_local_path(image, pid);
    if (image->kind != CODE_MANAGED)
        open->native = elf_symbols_open(path);
    if (open->native)
        open->frames = elf_frames_open(path);
    else
        open->assembly = assembly_open(path, NULL);
    if (open->assembly)
        open->precompiled = readytorun_open(open->assembly);
    return open;
}

static void native_send(Symbolizer *symbolizer, const Image *image, const ElfSymbols *symbols,
                        uint64_t offset)
{
    ElfFunction function;
    if (!elf_symbols_find(symbols, offset, &function))
        return;
    g_autofree char *name = function.name;
    Record record = {RECORD_SYMBOL,
                     .symbol = {image->path, function.offset, (uint32_t)function.size, name}};
    record_send(&symbolizer->sink, &record);
}

static void precompiled_send(Symbolizer *symbolizer, const Image *image, const OpenImage *open,
                             uint64_t offset)
{
    uint32_t rva;
    ReadyToRunMethod method;
    if (!assembly_rva_of_offset(open->assembly, offset, &rva))
        return;
    if (!readytorun_find(open->precompiled, rva, &method)) {
        if (readytorun_is_thunk(open->precompiled, rva))
            record_send(&symbolizer->sink,
                        &(Record){RECORD_SYMBOL,
                                  .symbol = {image->path, offset, 1, "[ReadyToRun thunks]"}});
        return;
    }
    g_autofree char *name = readytorun_method_name(open->precompiled, &method);
    g_autofree char *signature = assembly_method_parameters(open->assembly, method.token);
    g_autofree char *instantiation = readytorun_method_instantiation(open->precompiled, &method);
    Record record = {RECORD_PRECOMPILED,
                     .symbol = {.path = image->path,
                                .offset = offset - (rva - method.rva),
                                .size = method.size,
                                .name = name,
                                .mvid = assembly_mvid(open->assembly),
                                .rva = method.rva,
                                .token = method.token,
                                .instantiation = instantiation,
                                .signature = signature,
                                .bytes = readytorun_method_code(open->precompiled, &method)}};
    record_send(&symbolizer->sink, &record);
}

FilePlace symbolizer_find(Symbolizer *symbolizer, const ProcessState *process, uint64_t address,
                          uint64_t time)
{
    uint64_t offset;
    Image *image = profile_image_at(symbolizer->profile, process, address, time, &offset);
    if (!image)
        return (FilePlace){0};
    const OpenImage *open = image_open(symbolizer, image, process->process.pid);
    FilePlace place = {image, offset, range_index_find(image->symbols, offset, 0), open->frames};
    if (place.symbol)
        return place;
    if (image->kind == CODE_KERNEL)
        g_hash_table_add(symbolizer->kernel_addresses, GSIZE_TO_POINTER(address));
    else if (open->native)
        native_send(symbolizer, image, open->native, offset);
    else if (open->precompiled)
        precompiled_send(symbolizer, image, open, offset);
    place.symbol = range_index_find(image->symbols, offset, 0);
    return place;
}

/* The agent names the targets of calls in the JIT's code alone. An assembly names its own. */
static void import_send(Symbolizer *symbolizer, const ProcessState *process, FilePlace place,
                        uint64_t return_address)
{
    const ImageSymbol *caller = place.symbol;
    const OpenImage *open = g_hash_table_lookup(symbolizer->images, place.image);
    uint32_t offset = (uint32_t)(place.offset + 1 - caller->offset);
    uint64_t start = return_address - offset;
    uint64_t cell = frame_call_target((CodeBytes){caller->bytes, caller->size, start}, offset);
    uint64_t rva = cell - start + caller->rva;
    if (!cell || rva > UINT32_MAX ||
        !g_hash_table_add(
            symbolizer->imports,
            GSIZE_TO_POINTER(cell ^ (uint64_t)process->process.index << ADDRESS_BITS)))
        return;
    g_autofree char *name = readytorun_target_name(open->precompiled, (uint32_t)rva);
    Message message = {MESSAGE_SYMBOL, process->process.start_time,
                       .symbol = {cell, 0, SYMBOL_METHOD, 0, name}};
    if (name)
        record_send(&symbolizer->sink,
                    &(Record){RECORD_AGENT, process->process.pid, .agent = &message});
}

static bool place_is_precompiled(FilePlace place)
{
    return place.symbol && place.symbol->bytes;
}

void symbolizer_visit(Symbolizer *symbolizer, const Record *record)
{
    const ProcessState *process =
        profile_process_at(symbolizer->profile, record->pid, record->time);
    const SampleRecord *sample = &record->sample;
    FilePlace callee = symbolizer_find(symbolizer, process, sample->address, record->time);
    for (unsigned i = 0; i < sample->frame_count; i++) {
        FilePlace caller =
            symbolizer_find(symbolizer, process, sample->frames[i] - 1, record->time);
        if (sample->unwound && place_is_precompiled(caller) && !place_is_precompiled(callee))
            import_send(symbolizer, process, caller, sample->frames[i]);
        callee = caller;
    }
}

void symbolizer_name_kernel(Symbolizer *symbolizer)
{
    const Image *image = g_hash_table_lookup(symbolizer->profile->state->images, IMAGE_KERNEL);
    g_autoptr(ElfSymbols) symbols = image ? elf_symbols_open_kernel() : NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, symbolizer->kernel_addresses);
    for (void *address; symbols && g_hash_table_iter_next(&iterator, &address, NULL);)
        if (!range_index_find(image->symbols, GPOINTER_TO_SIZE(address), 0))
            native_send(symbolizer, image, symbols, GPOINTER_TO_SIZE(address));
}
